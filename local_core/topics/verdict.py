"""What a fitted method is given for a block of documents, and what it answers."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from local_core.data.vocabulary import Features


@dataclass
class Verdict:
    """Where each document belongs. A row's values never depend on the other rows."""

    labels: np.ndarray
    """The primary cluster of each document."""
    strengths: np.ndarray
    """Documents by clusters, at most 1. The entry of the primary cluster is the document's score."""
    members: np.ndarray
    """Documents by clusters: true for the primary cluster and for each real second topic."""
    unfamiliar: np.ndarray
    """True for a document that fits no cluster."""

    @property
    def scores(self) -> np.ndarray:
        return np.where(self.labels < 0, 0.0, self.strengths[np.arange(len(self.labels)), self.labels])

    def other_clusters(self) -> list[list[int]]:
        """Each document's clusters after its primary one, strongest first."""
        others: list[list[int]] = [[] for _ in self.labels]
        rows, clusters = np.nonzero(self.members & (self.labels >= 0)[:, None])
        second = clusters != self.labels[rows]
        rows, clusters = rows[second], clusters[second]
        order = np.argsort(-self.strengths[rows, clusters], kind="stable")
        for row, cluster in zip(rows[order].tolist(), clusters[order].tolist(), strict=True):
            others[row].append(cluster)
        return others


@dataclass
class Judgement(Verdict):
    """A whole model's verdict."""

    subtopics: np.ndarray | None = None
    """None if the model has none. Otherwise -1 exactly where the label is."""

    @property
    def parts(self) -> np.ndarray:
        """The finest level that the model has."""
        return self.labels if self.subtopics is None else self.subtopics

    def relabel(self, rows: np.ndarray, labels: np.ndarray) -> None:
        """Where that changes a row's label, it has no second topic."""
        changed = rows[self.labels[rows] != labels]
        self.labels[rows] = labels
        self.members[changed] = self.labels[changed, None] == np.arange(self.members.shape[1])

    def fix(self, rows: np.ndarray, labels: np.ndarray) -> None:
        """Put these rows into these topics beyond doubt."""
        is_own = labels[:, None] == np.arange(self.members.shape[1])
        self.labels[rows], self.strengths[rows], self.members[rows], self.unfamiliar[rows] = (
            labels,
            is_own,
            is_own,
            False,
        )


class Classifier(Protocol):
    """A frozen method: a dataclass of arrays and plain values, so that it can be saved and sent to workers."""

    @property
    def n_clusters(self) -> int: ...

    def classify(self, features: Features) -> Verdict:
        """Judge rows, none of which is empty."""
