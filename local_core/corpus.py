"""What a method is given to fit, and what it gives back."""

from dataclasses import dataclass, field, fields
from typing import Any, ClassVar

import numpy as np
from scipy import sparse

from local_core.blocks import Block
from local_core.census import Census
from local_core.engine import Engine
from local_core.errors import InputError
from local_core.hashing import hash_matrices
from local_core.peaks import DecisionGraph, require_distinct
from local_core.verdict import Classifier, Features
from local_core.vocabulary import TermLimits, Vocabulary

_TINY_CORPUS = 20
"""Up to this many documents, too few words recur for any term to be spared."""


@dataclass
class Corpus:
    """The documents, as an engine's data set, with their vocabulary and a sample."""

    engine: Engine
    data: Any
    vocabulary: Vocabulary
    n_documents: int
    n_distinct: int
    sample: Features
    """Usable rows in the order of their content hashes."""
    sample_is_complete: bool
    sequences: list[str] | None = None
    """The sample's words in order, between tabs, if the method asked for them."""


@dataclass
class Fit:
    """A fitted method."""

    classifier: Classifier
    n_iter: int = 0
    peaks: DecisionGraph | None = None
    choice: Any = None
    """The evidence for the number of clusters, where the default method chose it."""
    details: dict[str, Any] = field(default_factory=dict)
    """Single numbers worth recording, such as the cutoff."""


@dataclass(repr=False, eq=False)
class Method:
    """A clustering method. Its fields are its parameters, on the command line and in its estimator alike."""

    name: ClassVar[str]
    term_limits: ClassVar[TermLimits] = TermLimits(min_documents=2, max_share=0.5)
    chooses_k: ClassVar[bool] = False
    obeys_k: ClassVar[bool] = True
    """False if the number of clusters is always the method's own choice."""
    runs_on_cluster: ClassVar[bool] = False
    """It reaches the documents only through the engine and a sample of bounded size."""
    fits_duplicates_once: ClassVar[bool] = False
    needs_counts: ClassVar[bool] = False
    """It reads a sparse matrix as counts of terms, not as coordinates."""
    needs_word_order: ClassVar[bool] = False
    zero_is_a_point: ClassVar[bool] = False
    """A dense row of zeros is the origin, not an empty document."""
    joins_vectors: ClassVar[bool] = False
    labels_new_documents: ClassVar[bool] = True
    most_documents: ClassVar[int | None] = None

    n_clusters: int | None = None

    def parameters(self) -> dict[str, Any]:
        """The method's own fields, without those that its estimator adds."""
        method = next(cls for cls in type(self).__mro__ if "name" in vars(cls))
        return {field.name: getattr(self, field.name) for field in fields(method)}

    def validate(self) -> None:
        """Refuse parameters that are out of range, before any work is done."""
        if self.n_clusters is None and not self.chooses_k:
            raise InputError(f"{self.name} cannot choose the number of clusters. Give it with -k (n_clusters).")
        if self.n_clusters is not None:
            self.require_count("n_clusters")
        if hasattr(self, "random_state"):
            self.require_count("random_state", least=0)

    def require(self, parameter: str, holds: bool, expected: str) -> None:
        if not holds:
            raise InputError(f"{parameter} must be {expected}, not {getattr(self, parameter)!r}.")

    def require_count(self, parameter: str, least: int = 1) -> None:
        value = getattr(self, parameter)
        self.require(
            parameter, isinstance(value, int | np.integer) and int(value) >= least, f"an integer from {least} up"
        )

    def require_counts_if_given(self, *parameters: str, least: int = 1) -> None:
        for parameter in parameters:
            if getattr(self, parameter) is not None:
                self.require_count(parameter, least)

    @classmethod
    def check_size(cls, n_documents: int) -> None:
        """Called while one machine reads the input, so that the refusal is quick."""
        if cls.most_documents is not None and n_documents > cls.most_documents:
            raise InputError(
                f"{cls.name} takes time in the square of the input's size, and is limited to "
                f"{cls.most_documents:,} documents. Give it a sample, or use the default method."
            )

    def sample_limit(self) -> int | None:
        """How many rows `fit_corpus` needs in memory; None for all."""
        return None

    def fit_corpus(self, corpus: Corpus) -> Fit:
        raise NotImplementedError


def gather_corpus(engine: Engine, data: Any, method: Method) -> Corpus:
    """Take the census, choose the vocabulary, and make sure that there is enough to cluster."""
    census = Census(method.sample_limit(), method.fits_duplicates_once)
    found = engine.fold("census", census, data)
    n_documents, n_counted, n_distinct = map(int, found.get("totals", (0, 0, 0)))
    if not n_counted:
        raise InputError(
            f"None of the {n_documents:,} documents has a usable word: all are empty or hold only stop words, "
            "numbers and punctuation. Check the text column."
        )
    pieces = census.trim(found["sample"])
    spellings = found.get("spellings") or None
    are_terms = spellings is not None or method.needs_counts
    relaxed = TermLimits(max_terms=method.term_limits.max_terms if are_terms else None)
    # The limits give way if they leave too few distinct rows.
    can_spare_terms = are_terms and (n_counted > _TINY_CORPUS or pieces[0].vectors is not None)
    for limits in [method.term_limits, relaxed] if can_spare_terms else [relaxed]:
        vocabulary = Vocabulary.choose(found["frequencies"], spellings, n_counted, limits)
        sample, sequences = _ordered_sample(pieces, vocabulary)
        n_usable = _count_distinct(sample, method.n_clusters or 1)
        if n_usable >= (method.n_clusters or 1):
            break
    require_distinct(method.n_clusters or 1, n_usable)
    complete = sum(map(len, pieces)) == n_counted
    return Corpus(engine, data, vocabulary, n_documents, n_distinct, sample, complete, sequences)


def _ordered_sample(pieces: list[Block], vocabulary: Vocabulary) -> tuple[Features, list[str] | None]:
    usable, parts = zip(*map(vocabulary.features, pieces), strict=True)
    ids = np.concatenate([piece.ids[rows] for piece, rows in zip(pieces, usable, strict=True)])
    order = np.argsort(ids, kind="stable")
    sample = Features(
        None if parts[0].counts is None else sparse.vstack([part.counts for part in parts], format="csr"),
        None if parts[0].vectors is None else np.concatenate([part.vectors for part in parts]),
    )
    if pieces[0].sequences is None:
        return sample[order], None
    # Copies may differ in word order, so their texts settle which comes first.
    texts = sorted(
        (int(piece.keys[row]), (piece.sequences or [])[row])
        for piece, rows in zip(pieces, usable, strict=True)
        for row in rows
    )
    return sample[order], [text for _, text in texts]


def row_keys(features: Features) -> np.ndarray:
    """A hash of each row as a method sees it."""
    return hash_matrices(features.counts, features.vectors)


def _count_distinct(sample: Features, enough: int) -> int:
    """The number of distinct rows, or any number from `enough` up."""
    n_distinct = len(np.unique(row_keys(sample[: 10 * enough])))
    return n_distinct if n_distinct >= enough else len(np.unique(row_keys(sample)))
