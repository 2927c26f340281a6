"""The frozen model, and how it judges a document."""

import functools
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from local_core.verdict import Features, Verdict


def term_shares(counts: sparse.csr_array) -> sparse.csr_array:
    """Damped counts, scaled so that each row sums to 1."""
    shares = sparse.csr_array((np.log1p(counts.data, dtype=np.float32), counts.indices, counts.indptr), counts.shape)
    totals = shares @ np.ones(counts.shape[1], np.float32)
    shares.data /= np.repeat(np.maximum(totals, 1e-30), np.diff(counts.indptr))
    return shares


def directions(vectors: np.ndarray) -> np.ndarray:
    lengths = np.sqrt(np.square(vectors, dtype=np.float64).sum(axis=1, keepdims=True))
    return (vectors / np.maximum(lengths, 1e-300)).astype(np.float32)


def softmax(logits: np.ndarray) -> np.ndarray:
    odds = np.exp(logits - logits.max(axis=1, keepdims=True))
    return odds / odds.sum(axis=1, keepdims=True)


@dataclass
class TopicModel:
    """A mixture of topics."""

    term_mass: np.ndarray | None
    """Topics by terms: how much of each term the topic's documents hold."""
    centres: np.ndarray | None
    """Topics by dimensions."""
    bias: np.ndarray
    smoothing: float
    least_fit: float

    @property
    def n_clusters(self) -> int:
        return len(self.bias)

    @functools.cached_property
    def _lift(self) -> np.ndarray:
        mass = np.asarray(self.term_mass) + 1e-9
        background = mass.sum(axis=0) / mass.sum()
        lift = (mass / background + self.smoothing) / (mass.sum(axis=1, keepdims=True) + self.smoothing)
        return np.ascontiguousarray(np.log(lift).T, np.float32)

    def evidence(self, features: Features) -> np.ndarray:
        fit = np.zeros((len(features), self.n_clusters))
        if self.term_mass is not None and features.counts is not None:
            fit += term_shares(features.counts) @ self._lift
        if self.centres is not None and features.vectors is not None:
            fit += sparse.csr_array(directions(features.vectors)) @ self.centres.T
        return fit

    def classify(self, features: Features) -> Verdict:
        """Judge rows, none of which is empty."""
        fit = self.evidence(features)
        logits = 30 * fit + self.bias
        labels = logits.argmax(axis=1)
        strengths = softmax(logits / 5)
        members = strengths >= 0.3
        members[np.arange(len(labels)), labels] = True
        return Verdict(labels, strengths, members, fit.max(axis=1) < self.least_fit)
