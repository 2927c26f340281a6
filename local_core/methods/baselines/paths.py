"""Density-sensitive distances: shortest paths in a graph whose long edges are stretched."""

from collections.abc import Callable

import numpy as np
from scipy import sparse

from local_core.methods.baselines.density import PeakTree, nearest_others
from local_core.methods.baselines.pairs import Pairs
from local_core.methods.peaks import nearest_denser, rank_by_density

_SHORTEST_EDGE = 1e-12
"""An edge of length 0 would be no edge, and equal points must stay linked."""
_LARGEST_EXPONENT = 50
_POINTS_PER_LANDMARK = 40
_SLACK = 1 + 1e-9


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
