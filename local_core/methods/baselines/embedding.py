"""The ways in which a document becomes a point. A row's point never depends on the other rows."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from local_core.arrays.rows import Matrix, unit_rows, with_values
from local_core.data.features import Features
from local_core.methods.base import Corpus
from local_core.methods.baselines.pairs import squared_lengths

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
