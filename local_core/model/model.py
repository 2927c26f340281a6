"""The frozen model: all that is needed to label a document."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from scipy import sparse

from local_core.data.blocks import Block
from local_core.data.vocabulary import Vocabulary
from local_core.methods.default.odds import TopicOdds
from local_core.model.verdict import Classifier, Verdict
from local_core.text.analyzer import TermSettings


@dataclass(frozen=True)
class InputForm:
    """What the model was fitted on. New documents must come in the same form."""

    terms: TermSettings | None = None
    """For text."""
    encoder: str | None = None
    dimensions: int | None = None
    """The length of dense vectors, whether they come alone or beside text."""
    sparse_columns: int | None = None


@dataclass
class Regroup:
    """Renumber clusters. Those that get the same number are merged."""

    numbers: np.ndarray

    def apply(self, verdict: Verdict, block: Block, strengths_add: bool) -> Verdict:
        order = np.argsort(self.numbers, kind="stable")
        starts = np.searchsorted(self.numbers[order], np.arange(self.numbers.max(initial=-1) + 1))
        strengths = (np.add if strengths_add else np.maximum).reduceat(verdict.strengths[:, order], starts, axis=1)
        members = np.logical_or.reduceat(verdict.members[:, order], starts, axis=1)
        labels = np.append(self.numbers, -1)[verdict.labels]
        return Verdict(labels, np.minimum(strengths, 1), members, verdict.unfamiliar)


@dataclass
class Split:
    """Divide one cluster by a model of its own. The first part keeps the number, and the others come last."""

    cluster: int
    parts: "Model"

    def apply(self, verdict: Verdict, block: Block, strengths_add: bool) -> Verdict:
        within = self.parts.judge(block)
        part = np.maximum(within.labels, 0)
        is_part = part[:, None] == np.arange(self.parts.n_clusters)
        shares = np.where((within.labels < 0)[:, None], 1 / self.parts.n_clusters, within.strengths)
        is_inside = verdict.labels == self.cluster
        joined = is_part | (within.members & is_inside[:, None])

        def divide(table: np.ndarray, factors: np.ndarray) -> np.ndarray:
            columns = table[:, [self.cluster]] * factors
            divided = np.hstack([table, columns[:, 1:]])
            divided[:, self.cluster] = columns[:, 0]
            return divided

        labels = np.where(is_inside & (part > 0), verdict.strengths.shape[1] + part - 1, verdict.labels)
        return Verdict(labels, divide(verdict.strengths, shares), divide(verdict.members, joined), verdict.unfamiliar)


@dataclass
class Profiles:
    """What each cluster holds, among the documents that it was last given."""

    sizes: np.ndarray
    distinct: np.ndarray
    """The sizes with each duplicate counted once."""
    sums: sparse.csr_array
    """Clusters by columns: the sum of the distinct documents' unit rows."""
    names: list[str]
    """The user's name for each cluster, or an empty string."""


@dataclass
class Model:
    method: str
    parameters: dict[str, Any]
    form: InputForm
    vocabulary: Vocabulary
    classifier: Classifier
    outliers: bool = False
    """Give -1 to documents that fit no cluster."""
    edits: list[Regroup | Split] = field(default_factory=list)
    """Applied in turn to the classifier's verdict."""
    profiles: Profiles | None = None

    @property
    def n_clusters(self) -> int:
        count = self.classifier.n_clusters
        for edit in self.edits:
            count = count + edit.parts.n_clusters - 1 if isinstance(edit, Split) else int(edit.numbers.max()) + 1
        return count

    @property
    def names(self) -> list[str]:
        return self.profiles.names if self.profiles else [""] * self.n_clusters

    def judge(self, block: Block) -> Verdict:
        """A verdict on every row. Rows with no term of the vocabulary get -1 and no strength."""
        usable, features = self.vocabulary.features(block)
        shape = len(block), self.classifier.n_clusters
        verdict = Verdict(np.full(len(block), -1), np.zeros(shape), np.zeros(shape, bool), block.keys != 0)
        if len(usable):
            for name, values in vars(self.classifier.classify(features)).items():
                getattr(verdict, name)[usable] = values
        for edit in self.edits:
            verdict = edit.apply(verdict, block, strengths_add=isinstance(self.classifier, TopicOdds))
        return replace(verdict, labels=np.where(verdict.unfamiliar & self.outliers, -1, verdict.labels))
