"""Euclidean distances between all pairs of points, a stripe of rows at a time."""

import math
import time
from collections.abc import Callable, Iterator
from typing import TypeVar

import numpy as np

from local_core.arrays.rows import Matrix
from local_core.engine.machine import Machine
from local_core.engine.parallel import parallel_map

Rows = slice | np.ndarray

_Out = TypeVar("_Out")

_STRIPE_CELLS = 2**18
"""Small enough to stay in the processor's cache."""
_NARROW = 24
"""Up to this many dimensions, subtracting coordinates is about as fast as a matrix product."""
_MEDIAN_ROWS = 2000


def dense(points: Matrix) -> np.ndarray:
    return points if isinstance(points, np.ndarray) else points.toarray()


def squared_lengths(points: Matrix) -> np.ndarray:
    return (points * points).sum(axis=1)


class Pairs:
    """Equal points are at a distance of exactly 0. Stripes do not depend on the number of workers."""

    def __init__(self, points: Matrix, machine: Machine | None = None) -> None:
        self.points, self.machine = points, machine or Machine(1)
        self._by_product = not isinstance(points, np.ndarray) or points.shape[1] > _NARROW
        self.height = max(_STRIPE_CELLS // len(self), 128 if self._by_product else 16)
        if self._by_product:
            self._centred = points - np.median(points, axis=0) if isinstance(points, np.ndarray) else points
            self._lengths = squared_lengths(self._centred)
            # Rounding to this step hides the product's noise, which would break ties and part equal points.
            self._step = 2.0 ** max(math.frexp(self._lengths.max())[1] - 40, -1000)

    def __len__(self) -> int:
        return self.points.shape[0]

    def take(self, rows: np.ndarray) -> "Pairs":
        return Pairs(self.points[rows], self.machine)

    def between(self, rows: Rows, columns: Rows = slice(None)) -> np.ndarray:
        if not self._by_product:
            from scipy.spatial.distance import cdist

            return cdist(self.points[rows], self.points[columns])
        left, right = self._centred[rows], self._centred[columns]
        table = left @ right.T if isinstance(left, np.ndarray) else (right @ left.T).toarray().T
        table *= -2
        table += self._lengths[rows, None] + self._lengths[columns]
        table /= self._step
        np.abs(np.rint(table, out=table), out=table)
        table *= self._step
        return np.sqrt(table, out=table)

    def stripes(self, name: str, work: Callable[[slice], _Out], n_rows: int | None = None) -> Iterator[_Out]:
        """Do `work` for each stripe of rows, in order, and report the progress."""
        n_rows = n_rows or len(self)
        parts = [slice(start, min(start + self.height, n_rows)) for start in range(0, n_rows, self.height)]
        return self.machine.progress.track(name, parallel_map(work, parts, self.machine.workers), len(parts))

    def to_all(self, name: str, reduce: Callable[[slice, np.ndarray], np.ndarray]) -> np.ndarray:
        """Reduce each stripe's distances to all points, and join the results."""
        return np.concatenate(list(self.stripes(name, lambda rows: reduce(rows, self.between(rows)))))

    def to_earlier(self, name: str, reduce: Callable[[slice, np.ndarray], _Out]) -> Iterator[_Out]:
        """Meet each pair once. A table ends with its own rows, where all but earlier points are infinitely far."""

        def work(rows: slice) -> _Out:
            table = self.between(rows, slice(rows.stop))
            table[:, rows][~np.tri(len(table), k=-1, dtype=bool)] = np.inf
            return reduce(rows, table)

        return self.stripes(name, work)

    def median(self) -> float:
        """The median positive distance among evenly spaced rows, or 1 if there is none."""
        size = min(len(self), _MEDIAN_ROWS)
        few = self.take(np.arange(size) * len(self) // size)
        values = np.concatenate(list(few.to_earlier("scale", lambda _, table: table[(table > 0) & (table < np.inf)])))
        return float(np.median(values)) if len(values) else 1.0

    def seconds_per_sweep(self) -> float:
        """The likely time to find and sift every row's distances to all points, judged by a few stripes."""
        timings = []
        for _ in range(3):
            start = time.perf_counter()
            self.between(slice(self.height)).partition(0, axis=1)
            timings.append(time.perf_counter() - start)
        return min(timings) * math.ceil(len(self) / self.height)
