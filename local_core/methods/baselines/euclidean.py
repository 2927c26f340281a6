"""What the methods that work on Euclidean distances share."""

import importlib
import warnings
from collections.abc import Iterator
from dataclasses import KW_ONLY, dataclass, replace
from typing import ClassVar

import numpy as np
from scipy import sparse

from local_core.arrays import Matrix
from local_core.data.vocabulary import Features, row_keys
from local_core.engine.machine import Machine
from local_core.engine.parallel import one_blas_thread
from local_core.engine.progress import log
from local_core.errors import InputError, PeakMeansWarning
from local_core.methods.base import WHOLE, Corpus, Fit, Method, parameter
from local_core.methods.baselines.classifiers import FittedLabels, KeywordSum, NearestCentre, Projection
from local_core.methods.baselines.density import Pairs, PeakTree
from local_core.methods.peaks import require_distinct

LSA_DIMS = 10
_LARGEST_COORDINATE = 1e100
_SECONDS_WORTH_SAYING = 2


@dataclass
class Cloud:
    """A corpus as points."""

    sample: Features
    embedding: Projection | KeywordSum
    pairs: Pairs

    @property
    def points(self) -> Matrix:
        return self.pairs.points

    def by_centres(self, centres: np.ndarray, n_iter: int) -> Fit:
        return Fit(NearestCentre.around(self.embedding, centres, self.points), n_iter)

    def by_labels(self, labels: np.ndarray, log_merit: np.ndarray, n_iter: int = 0) -> Fit:
        return Fit(FittedLabels.of(self.sample, labels, log_merit), n_iter)

    def by_peaks(self, tree: PeakTree, centres: np.ndarray) -> Fit:
        return replace(self.by_labels(tree.labels(centres), tree.log_density), peaks=tree.graph(centres))


@dataclass(repr=False, eq=False)
class EuclideanMethod(Method):
    zero_is_a_point = True
    reduces_terms: ClassVar[bool] = True
    """Text and sparse matrices go through LSA unless `dims` says otherwise."""
    sweeps: ClassVar[float] = 0
    """The cost of a quadratic method, in passes over all pairs."""

    _: KW_ONLY
    dims: int | None = parameter(None, WHOLE, "the dimensions that text is reduced to; 0 keeps TF-IDF")

    def embed(self, corpus: Corpus) -> Projection | KeywordSum:
        is_reduced = self.reduces_terms and corpus.sample.counts is not None
        automatic = max(LSA_DIMS, (self.obeys_k and self.n_clusters) or 0) if is_reduced else 0
        return Projection.fit(corpus, automatic if self.dims is None else self.dims)

    def fit_corpus(self, corpus: Corpus) -> Fit:
        machine = corpus.engine
        assert isinstance(machine, Machine)
        if self.n_clusters is not None and not self.obeys_k:
            warn(f"{self.name} finds the number of clusters itself, so `n_clusters` has no effect.")
        if (
            corpus.vocabulary.words is None
            and abs(corpus.sample.points(corpus.vocabulary.idf)).max() > _LARGEST_COORDINATE
        ):
            raise InputError(f"Numbers beyond {_LARGEST_COORDINATE:g} are too large for distances. Scale them down.")
        # Sums depend on the number of threads, and only libraries that are already loaded can be limited.
        importlib.import_module("sklearn.cluster")
        with one_blas_thread():
            with machine.progress.stage("vectors"):
                embedding = self.embed(corpus)
                cloud = Cloud(corpus.sample, embedding, Pairs(embedding.points(corpus.sample), machine))
            if self.sweeps:
                self._announce_time(cloud.pairs)
            with machine.progress.stage("fit"):
                return self.fit_cloud(cloud)

    def fit_cloud(self, cloud: Cloud) -> Fit:
        raise NotImplementedError

    def _announce_time(self, pairs: Pairs) -> None:
        seconds = self.sweeps * pairs.seconds_per_sweep()
        if seconds >= _SECONDS_WORTH_SAYING:
            count = f"{len(pairs):,}"
            log.info("%s compares all pairs of %s documents: about %.0f s on one core.", self.name, count, seconds)


def distinct_rows(points: Matrix) -> np.ndarray:
    """The first row of each set of equal rows, ascending."""
    return np.sort(np.unique(row_keys(Features(sparse.csr_array(points))), return_index=True)[1])


def random_starts(points: Matrix, n_centres: int, n_starts: int, seed: int) -> Iterator[np.ndarray]:
    """For each start, the numbers of distinct rows, drawn uniformly."""
    candidates, generator = distinct_rows(points), np.random.default_rng(seed)
    require_distinct(n_centres, len(candidates))
    return (generator.choice(candidates, n_centres, replace=False) for _ in range(n_starts))


def number_by_first_member(labels: np.ndarray) -> np.ndarray:
    _, first, inverse = np.unique(labels, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(first))[inverse]


def warn(message: str) -> None:
    warnings.warn(message, PeakMeansWarning, stacklevel=3)
