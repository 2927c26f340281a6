"""Euclidean distances between all pairs, a stripe at a time, and density peaks on them (Rodriguez and Laio, 2014)."""

import math
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from typing import TypeVar

import numpy as np

from local_core.arrays import Matrix
from local_core.engine.machine import Machine
from local_core.engine.parallel import parallel_map
from local_core.methods import peaks
from local_core.methods.peaks import DecisionGraph

Rows = slice | np.ndarray

_Out = TypeVar("_Out")

_STRIPE_CELLS = 2**18
"""Small enough to stay in the processor's cache."""
_NARROW = 24
"""Up to this many dimensions, subtracting coordinates is about as fast as a matrix product."""
_MEDIAN_ROWS = 2000
_DIGIT_BITS = 16
_MOST_SORTED = 2**20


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


def share_of(share: float, count: int) -> int:
    """Rounded up in decimal arithmetic, in which 0.07 of 100 is 7."""
    return math.ceil(Fraction(str(share)) * count)


def cutoff_distance(pairs: Pairs, share: float) -> float:
    """The distance that a share of all pairs fall short of; the least positive one if that is 0."""
    if len(pairs) < 2:
        return 1.0
    cutoff = _ranked_distance(pairs, peaks.cutoff_rank(share, len(pairs)))
    if cutoff == 0:
        cutoff = min(pairs.to_earlier("cutoff", lambda _, table: table.min(where=table > 0, initial=np.inf)))
    return float(cutoff) if cutoff < np.inf else 1.0


def _ranked_distance(pairs: Pairs, rank: int) -> float:
    """Distances sort as their bit patterns do, so histograms fix the leading bits until few candidates are left."""
    prefix, open_bits, n_candidates = 0, 64, len(pairs) ** 2

    def candidates(_: slice, table: np.ndarray) -> np.ndarray:
        bits = table.ravel("K").view(np.int64)
        return bits if open_bits == 64 else bits[(bits >= prefix) & (bits < prefix + (1 << open_bits))]

    def count_digits(rows: slice, table: np.ndarray) -> np.ndarray:
        digits = candidates(rows, table) >> (open_bits - _DIGIT_BITS)
        digits &= 2**_DIGIT_BITS - 1
        return np.bincount(digits, minlength=2**_DIGIT_BITS)

    while n_candidates > _MOST_SORTED and open_bits:
        histogram = sum(pairs.to_earlier("cutoff", count_digits), np.zeros(2**_DIGIT_BITS, np.int64))
        from_top, rank = peaks.bin_of_rank(histogram[::-1], rank)
        digit, open_bits = len(histogram) - 1 - from_top, open_bits - _DIGIT_BITS
        prefix, n_candidates = prefix + (digit << open_bits), histogram[digit]
    if open_bits:
        prefix = np.partition(np.concatenate(list(pairs.to_earlier("cutoff", candidates))), rank - 1)[rank - 1]
    return float(np.int64(prefix).view(np.float64))


def kernel_density(pairs: Pairs, cutoff: float, kernel: str) -> np.ndarray:
    """The number of other points within the cutoff, or their sum of Gaussian weights."""

    def sums(rows: slice, table: np.ndarray) -> tuple[slice, np.ndarray, np.ndarray]:
        table = peaks.kernel_weights(table, cutoff, kernel)
        return rows, table.sum(axis=1), table.sum(axis=0)

    density = np.zeros(len(pairs))
    for rows, own, theirs in pairs.to_earlier("density", sums):
        density[rows] += own
        density[: rows.stop] += theirs
    return density


def nearest_others(table: np.ndarray, count: int) -> np.ndarray:
    """The `count` least distances in each row, ascending, without the point's own 0. Reorders `table`."""
    table.partition(count, axis=1)
    return np.sort(table[:, : count + 1], axis=1)[:, 1:]


@dataclass
class PeakTree:
    """Each point's link to its nearest denser point. The densest is its own parent."""

    log_density: np.ndarray
    """Logarithms, because a density can underflow."""
    ranks: np.ndarray
    parents: np.ndarray
    separation: np.ndarray

    @classmethod
    def grow(cls, pairs: Pairs, log_density: np.ndarray) -> "PeakTree":
        ranks = peaks.rank_by_density(log_density)
        order = np.argsort(ranks)
        found = pairs.take(order).to_earlier(
            "separation",
            lambda rows, table: peaks.nearest_denser(table, np.arange(rows.start, rows.stop), np.arange(rows.stop)),
        )
        nearest, separation = map(np.concatenate, zip(*found, strict=True))
        separation[0] = pairs.between(order[:1]).max()
        return cls(log_density, ranks, order[nearest][ranks], separation[ranks])

    def best_centres(self, n_clusters: int) -> np.ndarray:
        """The points with the largest product of density and separation."""
        centres = peaks.best_peaks(
            self.log_density + logarithm(self.separation), self.separation, self.ranks, n_clusters
        )
        peaks.require_distinct(n_clusters, len(centres))
        return centres

    def labels(self, centres: np.ndarray) -> np.ndarray:
        """Each point follows its parents up to a centre. The densest point must be one."""
        roots = self.parents.copy()
        roots[centres] = centres
        while not np.array_equal(further := roots[roots], roots):
            roots = further
        numbers = np.empty(len(roots), np.int64)
        numbers[centres] = np.arange(len(centres))
        return numbers[roots]

    def graph(self, centres: np.ndarray) -> DecisionGraph:
        density = np.exp(self.log_density)
        return DecisionGraph(density, self.separation, density * self.separation, centres)


def logarithm(values: np.ndarray) -> np.ndarray:
    """Minus infinity for 0, without a warning."""
    with np.errstate(divide="ignore"):
        return np.log(values)


def in_halo(pairs: Pairs, density: np.ndarray, labels: np.ndarray, cutoff: float) -> np.ndarray:
    """True for points less dense than the densest place on their cluster's border."""

    def borders(rows: slice, table: np.ndarray) -> np.ndarray:
        mine, theirs = np.nonzero((table <= cutoff) & (labels[rows, None] != labels[: rows.stop]))
        mine = mine + rows.start
        highest = np.zeros(labels.max() + 1)
        for side in (mine, theirs):
            np.maximum.at(highest, labels[side], (density[mine] + density[theirs]) / 2)
        return highest

    return density < np.max(list(pairs.to_earlier("halo", borders)), axis=0)[labels]
