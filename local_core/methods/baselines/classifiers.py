"""The frozen forms of the Euclidean methods, and the ways in which a document becomes a point."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from local_core.arrays import Matrix, find_keys, one_way, unit_rows, with_values
from local_core.data.vocabulary import Features, row_keys
from local_core.methods.base import Corpus
from local_core.methods.baselines.density import squared_lengths
from local_core.topics.rules import Verdict

_NEGLIGIBLE = 1e-18


@dataclass
class Projection:
    """TF-IDF rows or the user's own numbers; with a basis, their unit rows in latent semantic analysis (LSA)."""

    idf: np.ndarray | None
    basis: np.ndarray | None = None

    @classmethod
    def fit(cls, corpus: Corpus, dims: int) -> "Projection":
        """`dims` is 0 for no LSA."""
        idf = corpus.vocabulary.idf
        return cls(idf, lsa_basis(corpus.sample.points(idf), dims) if dims else None)

    def points(self, features: Features) -> Matrix:
        rows = features.points(self.idf)
        if self.basis is None:
            return rows
        projected = sparse.csr_array(rows) @ self.basis
        # A row outside the subspace leaves only rounding noise, which must not pass for a direction.
        projected[squared_lengths(projected) < _NEGLIGIBLE * squared_lengths(rows)] = 0
        return unit_rows(projected)

    def on_terms(self, columns: np.ndarray) -> "Projection":
        return Projection(*(None if by_term is None else by_term[columns] for by_term in (self.idf, self.basis)))


def lsa_basis(rows: Matrix, dims: int) -> np.ndarray:
    """Columns by dimensions: the leading right singular vectors, without centring."""
    from sklearn.utils.extmath import randomized_svd

    _, _, basis = randomized_svd(rows, min(dims, *rows.shape), n_oversamples=20, n_iter=7, random_state=0)
    return np.ascontiguousarray(basis.T)


@dataclass
class KeywordSum:
    """The sum of the vectors of a document's weightiest terms."""

    vectors: np.ndarray
    weights: np.ndarray
    """What one use of each term counts for."""
    precedence: np.ndarray
    """Among terms of equal weight, the lower one wins."""
    n_words: int

    def sums(self, counts: sparse.csr_array) -> np.ndarray:
        rows = np.repeat(np.arange(counts.shape[0]), np.diff(counts.indptr))
        has_vector = np.count_nonzero(self.vectors, axis=1) > 0
        scores = np.where(has_vector[counts.indices], counts.data * self.weights[counts.indices], -np.inf)
        order = np.lexsort((self.precedence[counts.indices], -scores, rows))
        chosen = np.empty(counts.nnz)
        chosen[order] = np.arange(counts.nnz) - counts.indptr[rows] < self.n_words
        return with_values(counts, chosen) @ self.vectors

    def points(self, features: Features) -> np.ndarray:
        return unit_rows(self.sums(features.counts))

    def on_terms(self, columns: np.ndarray) -> "KeywordSum":
        return KeywordSum(self.vectors[columns], self.weights[columns], self.precedence[columns], self.n_words)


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

    def on_terms(self, columns: np.ndarray) -> "NearestCentre":
        is_by_term = isinstance(self.embedding, Projection) and self.embedding.basis is None
        centres = self.centres[:, columns] if is_by_term else self.centres
        return replace(self, embedding=self.embedding.on_terms(columns), centres=centres)


@dataclass
class FittedLabels:
    """For methods with no rule for new documents: the fitted ones, looked up by their content."""

    digests: np.ndarray
    labels: np.ndarray
    scores: np.ndarray
    n_clusters: int

    @classmethod
    def of(cls, sample: Features, labels: np.ndarray, log_merit: np.ndarray) -> "FittedLabels":
        """A point's score is its merit, such as its density, as a share of the best in its cluster."""
        best = np.full(labels.max() + 2, -np.inf)
        np.maximum.at(best, labels, log_merit)
        gaps = np.subtract(log_merit, best[labels], out=np.zeros(len(labels)), where=log_merit < best[labels])
        digests, first = np.unique(one_way(row_keys(sample)), return_index=True)
        return cls(digests, labels[first], np.exp(gaps[first]), int(labels.max()) + 1)

    def classify(self, features: Features) -> Verdict:
        at, is_fitted = find_keys(one_way(row_keys(features)), self.digests)
        labels = np.where(is_fitted, np.append(self.labels, -1)[at], -1)
        members = labels[:, None] == np.arange(self.n_clusters)
        return Verdict(labels, members * np.append(self.scores, 0)[at, None], members, labels < 0)

    def on_terms(self, columns: np.ndarray) -> "FittedLabels":
        """No document can be looked up on other terms. Pins then keep each where it is."""
        return FittedLabels(self.digests[:0], self.labels[:0], self.scores[:0], self.n_clusters)
