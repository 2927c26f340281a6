"""What a document's vector says about its topic: directions scatter around each topic's mean in one shared shape."""

import numpy as np

from local_core.weights import unit_rows

_AXES = 128
_RIDGE = 1.0
_KAPPA = 0.5


def directions(vectors: np.ndarray) -> np.ndarray:
    return unit_rows(np.ascontiguousarray(vectors, np.float64)).astype(np.float32)


def precision(variances: np.ndarray, means: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """The inverse of the scatter within topics, drawn towards a sphere."""
    within = np.diag(variances) - (means.astype(np.float64) * shares) @ means.T
    ridge = _RIDGE * max(within.trace(), 0) / len(within) + 1e-4 * variances[0] + 1e-12
    return (_KAPPA * np.linalg.inv(within + ridge * np.eye(len(within)))).astype(np.float32)


def discriminant(means: np.ndarray, metric: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Weights and offsets that give a point's log odds for each topic."""
    weights = metric @ means
    return weights, -0.5 * (weights * means).sum(axis=0)


def principal_axes(vectors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    points = directions(vectors)
    centre = points.mean(axis=0)
    points -= centre
    return centre, np.linalg.eigh(points.T @ points)[1][:, ::-1][:, :_AXES].copy()


class VectorView:
    """The sample's directions, on their principal axes. A topic's sums are those of its points."""

    def __init__(self, vectors: np.ndarray, folds: list[slice]) -> None:
        self.centre, self.axes = principal_axes(vectors)
        self.points = (directions(vectors) - self.centre) @ self.axes
        self.variances = np.square(self.points).mean(axis=0, dtype=np.float64)
        self.folds = [self.points[rows] for rows in folds]

    def tracker(self, memberships: list[np.ndarray]) -> "VectorTracker":
        return VectorTracker(self, memberships)

    def likeness(self, sums: np.ndarray, shares: np.ndarray) -> np.ndarray:
        return sums.T @ sums

    def information(self, sums: np.ndarray, shares: np.ndarray) -> float:
        n = len(self.points)
        explained = (np.square(sums / n).sum(axis=0) / shares).sum() / (self.variances.sum() + 1e-30)
        return float(-np.log(max(1 - explained, 1e-6) * (n - 1) / max(n - len(shares), 0.5) + 1e-12))


class VectorTracker:
    """The topics' sums while folds are taken out and put back."""

    def __init__(self, view: VectorView, memberships: list[np.ndarray]) -> None:
        self._view = view
        self._parts = [fold.T @ part for fold, part in zip(view.folds, memberships, strict=True)]
        self.sums = np.sum(self._parts, axis=0)

    def reweigh(self, shares: np.ndarray, emphasise: bool) -> None:
        self._metric = precision(self._view.variances, self.sums / (shares * len(self._view.points)), shares)

    def take_out(self, index: int, shares: np.ndarray) -> np.ndarray:
        fold = self._view.folds[index]
        self.sums -= self._parts[index]
        weights, offsets = discriminant(self.sums / (shares * max(len(self._view.points) - len(fold), 1)), self._metric)
        return fold @ weights + offsets

    def put_back(self, index: int, memberships: np.ndarray) -> None:
        self._parts[index] = self._view.folds[index].T @ memberships
        self.sums += self._parts[index]
