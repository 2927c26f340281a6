"""The leading right singular vectors of a matrix, by subspace iteration."""

import numpy as np

from local_core.arrays.rows import Matrix
from local_core.methods.default.constants import POWER_STEPS, SPARE_AXES


def _exact_axes(matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The right singular vectors and values of a narrow matrix, greatest first, without the null ones."""
    squares, axes = np.linalg.eigh((matrix.T @ matrix).astype(np.float64))
    kept = np.flatnonzero(squares > 1e-6 * squares.max(initial=0))[::-1]
    return axes[:, kept].astype(np.float32), np.sqrt(squares[kept]).astype(np.float32)


def _waves(n: int, count: int) -> np.ndarray:
    """A start that is as good as random on rows in hash order, but hardly changes when a few rows come or go."""
    places = (np.arange(n, dtype=np.float32) + 0.5) * np.float32(np.pi / n)
    return np.cos(np.outer(places, np.arange(count, dtype=np.float32)))


def leading_axes(matrix: Matrix, count: int) -> np.ndarray:
    """Columns by a few more than `count` orthonormal axes, or as many as the matrix has. There is at least one."""
    n, m = matrix.shape
    if isinstance(matrix, np.ndarray) and m <= min(n, 4 * count):
        axes = _exact_axes(matrix)[0][:, : count + SPARE_AXES]
    else:
        basis = _waves(n, min(count + SPARE_AXES, n))
        for _ in range(POWER_STEPS):
            basis = matrix @ (matrix.T @ basis)
            rotation, values = _exact_axes(basis)
            basis = basis @ (rotation / values)
        loadings = matrix.T @ basis
        rotation, values = _exact_axes(loadings)
        axes = loadings @ (rotation / values)
    return axes if axes.size else np.eye(m, 1, dtype=np.float32)
