"""What a document's vector says about its topic: directions scatter around each topic's mean in one shared shape."""

import numpy as np

from local_core.arrays import Matrix, unit_rows

_POWER_STEPS = 3
_SPARE_AXES = 8
_AXES = 64
_VARIANCE_POWER = 1.0
"""In comparing partitions, the power of its variance by which an axis is weighted: broad topics differ on the first."""
_RIDGE = 0.5
"""The scatter within topics gains this share of its mean variance in every direction."""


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
        axes = _exact_axes(matrix)[0][:, : count + _SPARE_AXES]
    else:
        basis = _waves(n, min(count + _SPARE_AXES, n))
        for _ in range(_POWER_STEPS):
            basis = matrix @ (matrix.T @ basis)
            rotation, values = _exact_axes(basis)
            basis = basis @ (rotation / values)
        loadings = matrix.T @ basis
        rotation, values = _exact_axes(loadings)
        axes = loadings @ (rotation / values)
    return axes if axes.size else np.eye(m, 1, dtype=np.float32)


def directions(vectors: np.ndarray) -> np.ndarray:
    return unit_rows(np.ascontiguousarray(vectors, np.float64)).astype(np.float32)


def discriminant(means: np.ndarray, metric: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Weights and offsets that give a point's log odds for each topic."""
    weights = metric @ means
    return weights, -0.5 * (weights * means).sum(axis=0)


class VectorView:
    """The documents' directions, centred and on their principal axes. A topic's sums are those of its points."""

    def __init__(self, vectors: np.ndarray, folds: list[slice], sharpness: float) -> None:
        points = directions(vectors)
        self.centre = points.mean(axis=0, dtype=np.float64).astype(np.float32)
        points -= self.centre
        self.axes = leading_axes(points, _AXES)
        self.points = points @ self.axes
        self.variances = np.square(self.points).mean(axis=0, dtype=np.float64)
        self.folds = [self.points[rows] for rows in folds]
        self._sharpness = sharpness

    def tracker(self, memberships: list[np.ndarray]) -> "VectorTracker":
        return VectorTracker(self, memberships)

    def metric(self, means: np.ndarray, shares: np.ndarray) -> np.ndarray:
        """The inverse of the scatter within topics, drawn towards a sphere, times the sharpness."""
        values, axes = np.linalg.eigh(np.diag(self.variances) - (means * shares).astype(np.float64) @ means.T)
        values = np.maximum(values, 0)
        # With few documents for the dimensions, the scatter's shape is mostly chance. They also span few of the
        # dimensions, whereas a document that is left out scatters in all of them.
        data_weight = 1 / (1 + 10 * len(values) / len(self.points) / (1 + _RIDGE))
        sphere = values.sum() / max(len(values), min(len(self.centre), _AXES))
        scatter = data_weight * values + (1 - data_weight + _RIDGE) * sphere + 1e-4 * self.variances.sum() + 1e-12
        return ((axes * (self._sharpness / scatter)) @ axes.T).astype(np.float32)

    def likeness(self, sums: np.ndarray, shares: np.ndarray) -> np.ndarray:
        """Topics by topics: the inner products of their sums."""
        return sums.T @ sums

    def gains(self, sums: np.ndarray, shares: np.ndarray) -> np.ndarray:
        """The share of the variance that each topic explains."""
        weights = self.variances**_VARIANCE_POWER
        return weights @ np.square(sums / len(self.points)) / shares / (weights @ self.variances + 1e-60)

    def information(self, gains: np.ndarray) -> float:
        """About the share of the variance that topics explain beyond chance, and up to 2.3 as that nears 1."""
        n = len(self.points)
        left = max(1 - gains.sum(), 0) * (n - 1) / max(n - len(gains), 0.5)
        return float(-np.log(0.1 + 0.9 * left))


class VectorTracker:
    """The topics' sums while folds are taken out and put back."""

    def __init__(self, view: VectorView, memberships: list[np.ndarray]) -> None:
        self._view = view
        self._parts = [fold.T @ part for fold, part in zip(view.folds, memberships, strict=True)]
        self.sums = np.sum(self._parts, axis=0)

    def reweigh(self, shares: np.ndarray) -> None:
        self._metric = self._view.metric(self.sums / (shares * len(self._view.points)), shares)

    def take_out(self, index: int, shares: np.ndarray) -> np.ndarray:
        """The log odds of a fold's documents under topics made of all other folds."""
        fold = self._view.folds[index]
        self.sums -= self._parts[index]
        weights, offsets = discriminant(self.sums / (shares * (len(self._view.points) - len(fold))), self._metric)
        return fold @ weights + offsets

    def put_back(self, index: int, memberships: np.ndarray) -> None:
        self._parts[index] = self._view.folds[index].T @ memberships
        self.sums += self._parts[index]
