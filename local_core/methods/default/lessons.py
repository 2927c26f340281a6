"""Fit topics to documents beside anchors: rows that the user has put into a topic, and that stay there."""

from dataclasses import dataclass

import numpy as np

from local_core.data.features import Features
from local_core.data.vocabulary import Vocabulary
from local_core.methods.default.constants import GUIDE_WEIGHT, MOVE_WEIGHT
from local_core.methods.default.freezing import build_model, log_odds_of, with_spread
from local_core.methods.default.mixture import Mixture, Sample, one_hot, size_shares
from local_core.methods.default.odds import TopicOdds
from local_core.methods.default.resemblance import Resemblance
from local_core.methods.guide import has_a_match
from local_core.model.examples import Examples

NEVER = np.float32(-1e4)
"""Log odds that no evidence can make up for."""


@dataclass
class Anchors:
    features: Features
    clusters: np.ndarray
    copies: np.ndarray
    """How many documents each counts as."""

    @classmethod
    def none(cls, documents: Features) -> "Anchors":
        return cls(documents[:0], np.empty(0, np.int64), np.empty(0, np.int64))

    @classmethod
    def of(cls, examples: Examples, vocabulary: Vocabulary, documents: Features) -> "Anchors":
        """Those that have something in common with the documents. Their clusters are the examples' topics."""
        block = examples.rows.block
        matching = np.flatnonzero(~examples.is_guide | has_a_match(block, vocabulary))
        usable, features = vocabulary.features(block.take(matching))
        usable = matching[usable]
        if documents.vectors is not None:
            features, kept = _with_borrowed_vectors(features, documents)
            usable = usable[kept]
        topics, is_guide = examples.topics[usable], examples.is_guide[usable]
        kinds = np.unique(topics, return_inverse=True)[1]
        n_rows = np.bincount(kinds, is_guide).clip(min=1)[kinds]
        return cls(features, topics, np.where(is_guide, np.ceil(GUIDE_WEIGHT / n_rows), MOVE_WEIGHT).astype(np.int64))

    def take(self, rows: np.ndarray) -> "Anchors":
        return Anchors(self.features[rows], self.clusters[rows], self.copies[rows])


def _with_borrowed_vectors(features: Features, documents: Features) -> tuple[Features, np.ndarray]:
    """Beside the user's own vectors, a guide's row gets those of the documents whose words are most like its own."""
    assert features.vectors is not None and documents.vectors is not None
    vectors = features.vectors.copy()
    bare = np.flatnonzero(~vectors.any(axis=1))
    if features.counts is not None and len(bare):
        by_terms = Resemblance(Features(documents.counts))
        for row in bare:
            vectors[row] = by_terms.to(Features(features.counts[[row]]))[:, 0] ** 4 @ documents.vectors
    kept = np.flatnonzero(vectors.any(axis=1))
    return Features(features.counts, vectors)[kept], kept


class Lesson:
    """Documents with the anchors' copies spread evenly among them, so that every fold sees each anchor."""

    def __init__(self, documents: Features, anchors: Anchors, k: int, weight: float) -> None:
        n, rounds = len(documents), range(anchors.copies.max(initial=0))
        copies = np.concatenate([np.arange(0), *(np.flatnonzero(anchors.copies > number) for number in rounds)])
        self._order = np.argsort(np.append(np.arange(n), np.linspace(0, n, len(copies))), kind="stable")
        self._own, self._anchored = np.flatnonzero(self._order < n), one_hot(anchors.clusters[copies], k)
        self.sample = Sample(Features.stacked([documents, anchors.features[copies]])[self._order], k, weight=weight)

    def refine(self, memberships: np.ndarray, sweeps: int, leanings: np.ndarray | None = None) -> np.ndarray:
        """The documents' memberships after some sweeps."""
        leanings = np.zeros_like(memberships) if leanings is None else leanings
        joined = self._joined(memberships, self._anchored), self._joined(leanings, NEVER * (1 - self._anchored))
        return self.sample.refine(joined[0], sweeps, joined[1]).memberships[self._own]

    def mixture(self, memberships: np.ndarray) -> Mixture:
        joined = self._joined(memberships, self._anchored)
        return Mixture(joined, size_shares(joined.sum(axis=0)), self.sample.sums(joined))

    def model(self, memberships: np.ndarray) -> TopicOdds:
        mixture = self.mixture(memberships)
        model = build_model(self.sample, mixture.sums, mixture.shares, len(self._order))
        return with_spread(model, log_odds_of(model, self.sample))

    def _joined(self, of_documents: np.ndarray, of_anchors: np.ndarray) -> np.ndarray:
        return np.vstack([of_documents, of_anchors], dtype=np.float32)[self._order]
