"""How alike two documents are, whatever their topics."""

import numpy as np
from scipy import sparse

from local_core.arrays.rows import inverse_document_frequency, tf_idf, unit_rows
from local_core.data.features import Features
from local_core.methods.default.vectors import directions


class Resemblance:
    """The cosine of TF-IDF rows, of centred vectors, or a mean of the two in which the vectors have `weight`."""

    def __init__(self, documents: Features, weight: float = 1) -> None:
        counts, vectors = documents.counts, documents.vectors
        if counts is not None:
            self._idf = inverse_document_frequency(
                np.bincount(counts.indices, minlength=counts.shape[1]), len(documents)
            )
        if vectors is not None:
            self._centre = directions(vectors).mean(axis=0)
        self._say = np.array([counts is not None, weight * (vectors is not None)], np.float32)
        self._say /= self._say.sum()
        self.points = self.points_of(documents)

    def points_of(self, features: Features) -> list[sparse.csr_array | np.ndarray]:
        """One matrix for each view. The resemblance is the sum of their inner products."""
        found = [] if features.counts is None else [tf_idf(features.counts, self._idf) * self._say[0] ** 0.5]
        if features.vectors is not None:
            found.append(unit_rows(directions(features.vectors) - self._centre) * self._say[1] ** 0.5)
        return [points.astype(np.float32) for points in found]

    def to(self, others: Features) -> np.ndarray:
        """Documents by others."""
        return products(self.points, self.points_of(others))

    def within(self, rows: np.ndarray) -> float:
        """The mean over the pairs of these documents."""
        total = sum(np.square(points[rows].sum(axis=0)).sum() - (points[rows] ** 2).sum() for points in self.points)
        return float(total / max(len(rows) * (len(rows) - 1), 1))


def products(left: list[sparse.csr_array | np.ndarray], right: list[sparse.csr_array | np.ndarray]) -> np.ndarray:
    tables = [one @ other.T for one, other in zip(left, right, strict=True)]
    return np.sum([table if isinstance(table, np.ndarray) else table.toarray() for table in tables], axis=0)
