"""A rule sends a document to a topic, and then to a subtopic inside it."""

from dataclasses import dataclass, field, replace
from typing import Protocol

import numpy as np

from local_core.data.blocks import Block
from local_core.data.vocabulary import Features, Vocabulary
from local_core.topics.verdict import Classifier, Verdict


class Chooser(Protocol):
    @property
    def n_clusters(self) -> int: ...

    def choose(self, features: Features) -> np.ndarray:
        """The best cluster of each row, even of an empty one."""


@dataclass
class Divider:
    """Divides one cluster of a rule into subtopics."""

    columns: np.ndarray
    """Those of the rule's vocabulary that it looks at."""
    classifier: Chooser
    targets: np.ndarray
    """The subtopic's number for each of its own clusters."""

    def subtopics(self, features: Features) -> np.ndarray:
        counts = None if features.counts is None else features.counts[:, self.columns]
        return self.targets[self.classifier.choose(Features(counts, features.vectors))]


@dataclass
class Rule:
    """A classifier, and where each of its clusters leads. Clusters that lead to one place have been merged."""

    vocabulary: Vocabulary
    classifier: Classifier
    targets: np.ndarray
    """For each cluster: a topic's number, `ASIDE`, or -r if the later rule r divides its documents further."""
    fallback: int = -1
    """The cluster of a document that has no term of the vocabulary; -1 for none."""
    dividers: list[Divider | None] = field(default_factory=list)
    """If the model has subtopics, one for each cluster that leads to a topic."""

    def without_spellings(self) -> "Rule":
        """A rare term may be somebody's name or password, so a finished model does not know how any is spelled."""
        return replace(self, vocabulary=replace(self.vocabulary, words=[]))

    def judge(self, block: Block, usable: np.ndarray, features: Features) -> Verdict:
        shape = len(block), self.classifier.n_clusters
        strengths = np.full(shape, 0.0 if self.fallback < 0 else 1 / shape[1])
        members = np.tile(np.arange(shape[1]) == self.fallback, (len(block), 1))
        verdict = Verdict(np.full(len(block), self.fallback), strengths, members, block.keys != 0)
        if len(usable):
            for name, values in vars(self.classifier.classify(features)).items():
                getattr(verdict, name)[usable] = values
        return verdict

    def subtopics(self, clusters: np.ndarray, usable: np.ndarray, features: Features) -> np.ndarray:
        """The subtopic of each row, given its cluster; -1 if that leads to no topic."""
        found = np.full(len(clusters), -1)
        for cluster in np.unique(clusters[clusters >= 0]):
            if divider := self.dividers[cluster]:
                found[clusters == cluster] = divider.targets.min()  # for the rows with no known term
                rows = np.flatnonzero(clusters[usable] == cluster)
                found[usable[rows]] = divider.subtopics(features[rows])
        return found
