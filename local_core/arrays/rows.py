"""Work on the rows of a matrix: sums, lengths and term weights."""

from typing import TypeAlias

import numpy as np
from scipy import sparse

Matrix: TypeAlias = sparse.csr_array | np.ndarray


def with_values(matrix: sparse.csr_array, values: np.ndarray) -> sparse.csr_array:
    """The same entries with other values."""
    return sparse.csr_array((values, matrix.indices, matrix.indptr), shape=matrix.shape)


def without_empty_columns(matrix: sparse.csr_array) -> tuple[sparse.csr_array, np.ndarray]:
    """The columns that have an entry, and their numbers."""
    is_used = np.zeros(matrix.shape[1], bool)
    is_used[matrix.indices] = True
    used, places = np.flatnonzero(is_used), np.cumsum(is_used, dtype=matrix.indices.dtype) - 1
    return sparse.csr_array(
        (matrix.data, places.take(matrix.indices), matrix.indptr), (matrix.shape[0], len(used))
    ), used


def put_rows(table: np.ndarray, places: np.ndarray, rows: np.ndarray) -> None:
    """`table[places] = rows`, in half the time: numpy is shown each row as one item."""
    whole_row = np.dtype((np.void, table.shape[1] * table.itemsize))
    table.view(whole_row).put(places, np.ascontiguousarray(rows, table.dtype).view(whole_row))


def raise_to(least: float, values: np.ndarray) -> np.ndarray:
    """`np.maximum` in place, in a quarter of its time with a single number."""
    return values.clip(least, np.inf, out=values)


def row_sums(matrix: sparse.csr_array, values: np.ndarray) -> np.ndarray:
    """Add one value for each entry along its row, from left to right."""
    return with_values(matrix, values) @ np.ones(matrix.shape[1], values.dtype)


def scale_rows(matrix: sparse.csr_array, factors: np.ndarray) -> sparse.csr_array:
    return with_values(matrix, matrix.data * np.repeat(factors, np.diff(matrix.indptr)))


def unit_rows(matrix: Matrix) -> Matrix:
    """Scale each row to length 1. A row of zeros stays as it is."""
    if isinstance(matrix, np.ndarray):
        return matrix / _lengths(np.square(matrix).sum(axis=1))[:, None]
    return scale_rows(matrix, 1 / _lengths(row_sums(matrix, np.square(matrix.data))))


def _lengths(squares: np.ndarray) -> np.ndarray:
    return np.sqrt(np.where(squares == 0, 1, squares))


def inverse_document_frequency(frequencies: np.ndarray, n_documents: int) -> np.ndarray:
    return 1 + np.log((1 + n_documents) / (1 + frequencies))


def tf_idf(counts: sparse.csr_array, idf: np.ndarray) -> sparse.csr_array:
    """Unit rows of (1 + ln tf)·idf."""
    weights = np.log(counts.data, dtype=np.float64)
    weights += 1
    weights *= idf.take(counts.indices)
    return unit_rows(with_values(counts, weights))


def unit_points(points: Matrix) -> sparse.csr_array:
    return unit_rows(sparse.csr_array(points, dtype=np.float64))
