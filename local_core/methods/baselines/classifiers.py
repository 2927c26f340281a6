"""The frozen forms of the Euclidean methods."""

from dataclasses import dataclass

import numpy as np

from local_core.arrays.rows import Matrix
from local_core.data.features import Features, row_keys
from local_core.methods.baselines.embedding import KeywordSum, Projection
from local_core.methods.baselines.pairs import squared_lengths
from local_core.model.verdict import Verdict


def squared_distances(points: Matrix, centres: np.ndarray) -> np.ndarray:
    """Matrix by centres, without BLAS, whose rounding depends on the other rows."""
    if isinstance(points, np.ndarray):
        points = np.ascontiguousarray(points)
        return np.stack([squared_lengths(points - centre) for centre in centres], axis=1)
    return (squared_lengths(points)[:, None] + squared_lengths(centres) - 2 * (points @ centres.T)).clip(min=0)


@dataclass
class NearestCentre:
    embedding: Projection | KeywordSum
    centres: np.ndarray
    variance: float
    """The fitted points' mean squared distance to their centres. It sets the scale of the scores."""
    unfamiliar_radii: float = 3

    @classmethod
    def around(cls, embedding: Projection | KeywordSum, centres: np.ndarray, points: Matrix) -> "NearestCentre":
        return cls(embedding, centres, float(squared_distances(points, centres).min(axis=1).mean()) or 1.0)

    @property
    def n_clusters(self) -> int:
        return len(self.centres)

    def classify(self, features: Features) -> Verdict:
        squares = squared_distances(self.embedding.points(features), self.centres)
        labels = squares.argmin(axis=1)
        is_far = squares.min(axis=1) > self.unfamiliar_radii**2 * self.variance
        members = labels[:, None] == np.arange(self.n_clusters)
        return Verdict(labels, np.exp(-squares / (2 * self.variance)), members, is_far)


@dataclass
class FittedLabels:
    """For methods with no rule for new documents: the fitted ones, looked up by their content."""

    keys: np.ndarray
    labels: np.ndarray
    scores: np.ndarray
    n_clusters: int

    @classmethod
    def of(cls, sample: Features, labels: np.ndarray, log_merit: np.ndarray) -> "FittedLabels":
        """A point's score is its merit, such as its density, as a share of the best in its cluster."""
        best = np.full(labels.max() + 2, -np.inf)
        np.maximum.at(best, labels, log_merit)
        gaps = np.subtract(log_merit, best[labels], out=np.zeros(len(labels)), where=log_merit < best[labels])
        keys, first = np.unique(row_keys(sample), return_index=True)
        return cls(keys, labels[first], np.exp(gaps[first]), int(labels.max()) + 1)

    def classify(self, features: Features) -> Verdict:
        keys = row_keys(features)
        at = np.searchsorted(self.keys, keys).clip(max=len(self.keys) - 1)
        labels = np.where(self.keys[at] == keys, self.labels[at], -1)
        members = labels[:, None] == np.arange(self.n_clusters)
        return Verdict(labels, members * self.scores[at, None], members, labels < 0)
