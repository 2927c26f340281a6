"""Documents as a method sees them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from local_core.arrays.hashing import hash_matrices
from local_core.arrays.rows import Matrix, tf_idf


@dataclass
class Features:
    """Rows as a method sees them. At least one of the two parts is present."""

    counts: sparse.csr_array | None
    """Documents by vocabulary terms: non-negative, with sorted indices."""
    vectors: np.ndarray | None = None
    """Documents by dimensions: embeddings, or the user's own numbers."""

    def __len__(self) -> int:
        return (self.vectors if self.counts is None else self.counts).shape[0]  # type: ignore[union-attr]

    def __getitem__(self, rows: np.ndarray | slice) -> "Features":
        return Features(*(None if part is None else part[rows] for part in (self.counts, self.vectors)))

    @classmethod
    def stacked(cls, parts: Sequence["Features"]) -> "Features":
        counts = None if parts[0].counts is None else sparse.vstack([part.counts for part in parts], format="csr")
        return cls(counts, None if parts[0].vectors is None else np.concatenate([part.vectors for part in parts]))

    def without(self, is_left_out: np.ndarray) -> "Features":
        """Without some columns of the counts."""
        return (
            Features(self.counts[:, ~is_left_out], self.vectors)
            if self.counts is not None and is_left_out.any()
            else self
        )

    def points(self, idf: np.ndarray | None) -> Matrix:
        """Rows as points in space: unit TF-IDF rows for text, and a user's own numbers as they are."""
        if self.counts is None:
            return self.vectors
        return self.counts if idf is None else tf_idf(self.counts, idf)


def row_keys(features: Features) -> np.ndarray:
    """A hash of each row as a method sees it."""
    return hash_matrices(features.counts, features.vectors)
