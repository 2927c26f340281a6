"""The default method: fit on a sample, then refine over all documents."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass, replace

import numpy as np
from scipy import sparse

from local_core.data.blocks import Block
from local_core.data.vocabulary import TermLimits, Vocabulary
from local_core.engine.parallel import one_blas_thread
from local_core.engine.stage import Partial
from local_core.engine.sums import Sums, as_matrices, by_cluster
from local_core.errors import InputError
from local_core.methods.base import Corpus, Fit, Method
from local_core.methods.default.chance import has_topics
from local_core.methods.default.constants import GUIDE_SWEEPS, LARGE_SAMPLE, LEAST_SIZES, MAX_TERMS, MIN_DOCUMENTS
from local_core.methods.default.familiarity import calibrate
from local_core.methods.default.fit import fit_sample
from local_core.methods.default.guiding import fit_guided
from local_core.methods.default.lessons import Anchors
from local_core.methods.default.mixture import Sample
from local_core.methods.default.odds import TopicOdds
from local_core.methods.default.rounds import tally, update
from local_core.methods.default.subtopics import find_subtopics
from local_core.methods.default.weighing import vector_weight
from local_core.methods.parameters import COUNT, parameter
from local_core.text.settings import MEANING


@dataclass
class TopicRound(Sums):
    """One round over the distinct documents."""

    vocabulary: Vocabulary
    model: TopicOdds

    def map(self, block: Block) -> Partial:
        usable, features = self.vocabulary.features(block)
        is_first = block.copies[usable] == 0
        if not is_first.any():
            return {}
        partial: Partial = {}
        for name, sums in tally(self.model, features if is_first.all() else features[is_first]).items():
            partial |= by_cluster(name, sparse.csr_array(sums)) if sums.ndim == 2 else {name: sums}
        return partial


@dataclass(repr=False, eq=False)
class Default(Method):
    name = "peakmeans"
    term_limits = TermLimits(MIN_DOCUMENTS, max_terms=MAX_TERMS)
    term_scheme = MEANING
    chooses_k = runs_on_cluster = fits_duplicates_once = needs_counts = joins_vectors = strengths_add = True
    learns = True

    _: KW_ONLY
    sample_size: int = parameter(50_000, COUNT, "the distinct documents that are fitted before all are used")
    subtopics: bool = parameter(False, None, "divide the topics into subtopics even though their number is given")
    min_topic_size: int | None = parameter(
        None, COUNT, "the fewest distinct documents in a subtopic, and in a topic unless their number is given"
    )
    keep_boilerplate: bool = parameter(False, None, "count footers, signatures and the like as any other text")

    @property
    def ignores_boilerplate(self) -> bool:
        return not self.keep_boilerplate

    @property
    def needs_excerpts(self) -> bool:
        return self.n_clusters is None

    def validate(self) -> None:
        super().validate()
        if self.sample_size < (self.n_clusters or 1):
            raise InputError(f"sample_size must be an integer from {self.n_clusters} up, not {self.sample_size}.")

    def sample_limit(self) -> int:
        return self.sample_size

    def fit_corpus(self, corpus: Corpus) -> Fit:
        engine, least_size = corpus.engine, self._least_size(corpus)
        with engine.progress.stage("sample"), one_blas_thread():
            weight = vector_weight(corpus.sample)
            divides = self.n_clusters is not None or has_topics(corpus.sample, corpus.excerpts, corpus.settings)

            def unguided(k: int | None) -> Fit[TopicOdds]:
                return fit_sample(corpus.sample, k, least_size, weight, engine.progress.report, engine.workers, divides)

            fit = unguided(self.n_clusters) if corpus.guide is None else self._guided(corpus, weight, unguided)
        rounds = 0 if corpus.sample_is_complete else 1 if len(corpus.sample) >= LARGE_SAMPLE else 2
        if corpus.was_read_twice:
            rounds = min(rounds, 1)  # The run stays within seven jobs.
        if corpus.guide is not None:
            rounds = 0  # The documents would outvote the guide.
        model = fit.classifier
        for number in range(1, rounds + 1):
            totals = engine.fold(f"round-{number}", TopicRound(corpus.vocabulary, model), corpus.data)
            model = update(model, as_matrices(totals, model.n_clusters), corpus.sample, weight)
        with one_blas_thread():
            model, for_fitted = calibrate(model, Sample(corpus.sample, 1, folds=1, weight=weight))
        fit = replace(fit, classifier=model, for_fitted=for_fitted, n_iter=fit.n_iter + rounds)
        if self.subtopics or self.n_clusters is None:
            least_size = least_size if divides else len(corpus.sample)
            with engine.progress.stage("subtopics"):
                fit.subtopics = find_subtopics(corpus.sample, model, least_size, weight, engine.workers)
        return fit

    def _guided(
        self, corpus: Corpus, weight: float, unguided: Callable[[int | None], Fit[TopicOdds]]
    ) -> Fit[TopicOdds]:
        assert corpus.guide is not None
        k, n_guided = self.n_clusters, len(corpus.guide.names)
        anchors = Anchors.of(corpus.guide.examples(), corpus.vocabulary, corpus.sample)
        matched, anchors.clusters = np.unique(anchors.clusters, return_inverse=True)
        if not len(matched):
            raise InputError("No row of the guide has a word that the documents use. Check its text and its language.")
        n_free = None if k is None else k - n_guided
        model = fit_guided(
            corpus.sample, anchors, n_free, weight, lambda: unguided(k and k - n_guided + len(matched)).classifier
        )
        targets = np.append(matched, n_guided + np.arange(model.n_clusters - len(matched)))
        return Fit(model, GUIDE_SWEEPS, targets=targets, n_guided=n_guided)

    def _least_size(self, corpus: Corpus) -> float:
        """In rows of the sample."""
        n = len(corpus.sample)
        if self.min_topic_size is None:
            return float(np.clip(np.sqrt(n) / 5, *LEAST_SIZES))
        return self.min_topic_size if corpus.sample_is_complete else self.min_topic_size * n / corpus.n_distinct
