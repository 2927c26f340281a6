"""LSA with density-sensitive density peaks (Wu Guosheng and Zhang Yueqin), repaired; see docs/methods.md."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from local_core.methods.base import COUNT, POSITIVE, Fit, parameter
from local_core.methods.baselines.density import Pairs, PeakTree, nearest_others, share_of
from local_core.methods.baselines.euclidean import Cloud, EuclideanMethod
from local_core.methods.peaks import nearest_denser, rank_by_density

_SHORTEST_EDGE = 1e-12
"""An edge of length 0 would be no edge, and equal points must stay linked."""
_LARGEST_EXPONENT = 50
_POINTS_PER_LANDMARK = 40
_SLACK = 1 + 1e-9
_DENSITY_SHARE = 0.05
_SPREADS = 3


class Paths:
    """Each search stops at a radius that is known to hold what it looks for, which spares most of the graph."""

    def __init__(self, pairs: Pairs, alpha: float, n_neighbours: int) -> None:
        self._pairs = pairs
        edges = _neighbour_edges(pairs, min(n_neighbours, len(pairs) - 1)), _spanning_tree(pairs)
        starts, ends, lengths = map(np.concatenate, zip(*edges, strict=True))
        stretched = np.expm1(np.minimum(alpha * lengths / pairs.median(), _LARGEST_EXPONENT)).clip(min=_SHORTEST_EDGE)
        _, once = np.unique(starts * len(pairs) + ends, return_index=True)
        ends_of_edges = starts[once].astype(np.int32), ends[once].astype(np.int32)
        graph = sparse.csr_array((stretched[once], ends_of_edges), shape=(len(pairs),) * 2)
        self._graph = graph.maximum(graph.T).tocsr()

    def starting_at(self, sources: np.ndarray | int, radius: float = np.inf) -> np.ndarray:
        """Sources by points; infinite beyond the radius."""
        from scipy.sparse.csgraph import dijkstra

        return dijkstra(self._graph, indices=sources, limit=radius * _SLACK)

    def mean_to_nearest(self, count: int) -> np.ndarray:
        """Each point's mean distance to its `count` nearest others."""
        # No point's neighbours are farther than a landmark plus that landmark's neighbours.
        radii = np.full(len(self._pairs), np.inf)
        for landmark in range(0, len(radii), _POINTS_PER_LANDMARK):
            distances = self.starting_at(landmark)
            np.minimum(radii, distances + np.partition(distances, count)[count], out=radii)
        return self._search("density", radii, lambda _, table: (nearest_others(table, count).mean(axis=1),))[0]

    def peak_tree(self, log_density: np.ndarray) -> PeakTree:
        ranks = rank_by_density(log_density)
        order, edges = np.argsort(ranks), self._graph.tocoo()
        # The nearest denser point is no farther than the shortest edge to a denser point.
        radii, uphill = np.full(len(ranks), np.inf), ranks[edges.col] < ranks[edges.row]
        np.minimum.at(radii, edges.row[uphill], edges.data[uphill])
        nearest, separation = self._search(
            "separation", radii, lambda sources, table: nearest_denser(table[:, order], ranks[sources], ranks[order])
        )
        separation[order[0]] = self.starting_at(order[0]).max()
        separation[separation < _SHORTEST_EDGE * len(ranks)] = 0  # Only copies are this close.
        return PeakTree(log_density, ranks, order[nearest], separation)

    def _search(
        self, name: str, radii: np.ndarray, reduce: Callable[[np.ndarray, np.ndarray], tuple[np.ndarray, ...]]
    ) -> list[np.ndarray]:
        order = np.argsort(radii, kind="stable")

        def work(rows: slice) -> tuple[np.ndarray, ...]:
            return reduce(order[rows], self.starting_at(order[rows], radii[order[rows]].max()))

        found = zip(*self._pairs.stripes(name, work), strict=True)
        return [np.concatenate(column)[np.argsort(order)] for column in found]


def _neighbour_edges(pairs: Pairs, count: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """From each point to its `count` nearest others, ties going to the earlier."""

    def nearest(rows: slice) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        table = pairs.between(rows)
        np.fill_diagonal(table[:, rows], np.inf)
        starts, ends = np.nonzero(table <= np.partition(table, count - 1, axis=1)[:, [count - 1]])
        order = np.lexsort((table[starts, ends], starts))
        kept = order[np.arange(len(starts)) - np.searchsorted(starts, starts) < count]
        return starts[kept] + rows.start, ends[kept], table[starts[kept], ends[kept]]

    starts, ends, lengths = map(np.concatenate, zip(*pairs.stripes("neighbours", nearest), strict=True))
    return starts, ends, lengths


def _spanning_tree(pairs: Pairs) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Prim's minimum spanning tree, which keeps the graph in one piece."""
    gaps, links = np.full(len(pairs), np.inf), np.zeros(len(pairs), np.int64)
    is_outside, lengths, newest = np.ones(len(pairs), bool), np.zeros(len(pairs)), 0
    for _ in range(len(pairs) - 1):
        is_outside[newest], gaps[newest] = False, np.inf
        distances = pairs.between(slice(newest, newest + 1))[0]
        closer = np.flatnonzero((distances < gaps) & is_outside)
        gaps[closer], links[closer] = distances[closer], newest
        newest = int(gaps.argmin())
        lengths[newest] = gaps[newest]
    return np.arange(1, len(pairs)), links[1:], lengths[1:]


@dataclass
class Regression:
    """A straight line through separation against density. Centres stand far above it."""

    intercept: float
    slope: float
    residuals: np.ndarray
    lower_bounds: np.ndarray
    """Of each residual's 95% interval."""

    @classmethod
    def fit(cls, density: np.ndarray, separation: np.ndarray) -> "Regression":
        """Needs four points or more."""
        from scipy.special import stdtrit

        n, offsets = len(density), density - density.mean()
        # An infinite sum of squares gives the level line that a constant density calls for.
        squares = offsets @ offsets if np.ptp(density) > 0 else np.inf
        slope = offsets @ separation / squares
        residuals = separation - separation.mean() - slope * offsets
        free = 1 - 1 / n - offsets**2 / squares
        is_pinned = free < 1e-12
        free[is_pinned] = 1
        variances = ((residuals @ residuals - residuals**2 / free) / (n - 3)).clip(min=0)
        bounds = np.where(is_pinned, -np.inf, residuals - stdtrit(n - 3, 0.975) * np.sqrt(variances * free))
        return cls(separation.mean() - slope * density.mean(), slope, residuals, bounds)

    @property
    def variance(self) -> float:
        return float(self.residuals.var(ddof=1))

    def stands_out(self, spread: float) -> np.ndarray:
        return (self.lower_bounds > 0) & (self.residuals > _SPREADS * spread)


def outstanding_peaks(tree: PeakTree, spread_power: float = 0.5) -> np.ndarray:
    """The densest point and those far above the line, by rank. The spread is this power of the residuals' variance."""
    is_centre = tree.ranks == 0
    if len(is_centre) >= 4:
        line = Regression.fit(np.exp(tree.log_density), tree.separation)
        is_centre |= line.stands_out(line.variance**spread_power) & (tree.separation > 0)
    centres = np.flatnonzero(is_centre)
    return centres[np.argsort(tree.ranks[centres])]


@dataclass(repr=False, eq=False, kw_only=True)
class LsaDp(EuclideanMethod):
    name = "lsa-dp"
    chooses_k = True
    labels_new_documents = False
    most_documents = 50_000
    sweeps = 10

    alpha: float = parameter(3.0, POSITIVE, "how much long edges are stretched")
    neighbours: int = parameter(15, COUNT, "the nearest points that each is linked to")

    def fit_cloud(self, cloud: Cloud) -> Fit:
        n = len(cloud.pairs)
        if n == 1:
            return cloud.by_labels(np.zeros(1, np.int64), np.zeros(1))
        paths = Paths(cloud.pairs, self.alpha, self.neighbours)
        sparseness = paths.mean_to_nearest(min(n - 1, max(2, share_of(_DENSITY_SHARE, n))))
        tree = paths.peak_tree(-sparseness / sparseness.mean())
        return cloud.by_peaks(tree, tree.best_centres(self.n_clusters) if self.n_clusters else outstanding_peaks(tree))
