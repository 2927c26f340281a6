"""What every method is: a dataclass of parameters, with a control loop that gives a frozen classifier."""

from dataclasses import dataclass, field, fields
from typing import Any, ClassVar

import numpy as np

from local_core.data.features import Features
from local_core.data.vocabulary import TermLimits, Vocabulary
from local_core.engine.stage import Engine
from local_core.errors import InputError
from local_core.methods.peaks import DecisionGraph
from local_core.model.verdict import Classifier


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
