"""Find k topics: make too many from density peaks, join them in several ways, and keep the best."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
from threadpoolctl import ThreadpoolController

from local_core.engine.parallel import usable_cores
from local_core.methods.default.mixture import Mixture, Sample, one_hot
from local_core.methods.default.starts import peak_start
from local_core.methods.peaks import DecisionGraph
from local_core.model.tree import cut_tree, likeness_order

_STARTS = ((2, 3), (1, 2), (3, 3), (1.5, 4), (3, 2), (1, 3))
"""The dimensions and the number of fine topics of each start, as multiples of k."""
MOST_DIMENSIONS = 200
_WORK = 200_000_000
"""The starts, times k, times the entries of the counts, stay under this."""
_EVENNESS = (0, 0.1, 0.3, 0.6)
"""Each gives one tree of the fine topics: 0 suits a few huge topics beside tiny ones, and 0.6 equal sizes."""
_MOVES = 8
_FINE_SWEEPS = 3
_COARSE_SWEEPS = 3
SEARCH_SWEEPS = _FINE_SWEEPS + _COARSE_SWEEPS
_ENTROPY_POWER = 0.72
"""Below 1, splitting a large topic can pay; above 0, it must add information in proportion."""
_BALANCE_BONUS = 0.05
"""Topics of nearly equal size win against others that are this much better."""

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")


def side_by_side(function: Callable[[_Item], _Result], items: Iterable[_Item]) -> list[_Result]:
    """Map in threads. Items share nothing that changes, so the number of threads cannot alter a result."""
    # Some BLAS builds keep a limit for each thread. The caller's own limit restores the shared one of the others.
    libraries = ThreadpoolController()
    with ThreadPoolExecutor(min(usable_cores(), 4), initializer=lambda: libraries.limit(limits=1)) as pool:
        return list(pool.map(function, items))


@dataclass
class Candidate:
    merit: float
    mixture: Mixture
    peaks: DecisionGraph


def merit(documents: Sample, mixture: Mixture, groups: np.ndarray | None = None) -> float:
    """The information that the topics, or these groups of them, give for the entropy that they cost."""
    shares = mixture.shares if groups is None else np.bincount(groups, mixture.shares)
    entropy = max(-shares @ np.log(shares), 1e-9)
    bonus = _BALANCE_BONUS * np.exp(20 * (entropy / np.log(max(len(shares), 2)) - 1))
    # A user who asks for many topics does not want a few large ones and crumbs, so the reward for those is halved.
    entropy = max(entropy, (entropy + np.log(len(shares) / 2)) / 2)
    return float(np.log(documents.information(mixture.shares, mixture.sums, groups) / entropy**_ENTROPY_POWER) + bonus)


def fine_topics(
    documents: Sample, points: list[np.ndarray], dimensions: int, count: int
) -> tuple[Mixture, DecisionGraph]:
    """Up to `count` topics, from density peaks."""
    labels, peaks = peak_start(points, dimensions, count)
    return documents.refine(one_hot(labels, len(peaks.chosen)), _FINE_SWEEPS), peaks


def _regroup(documents: Sample, fine: Mixture, likeness: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Undo poor joins: try moving the fine topics that are nearly as close to another group as to their own."""
    join = one_hot(groups, groups.max() + 1)
    products = likeness @ join
    squares, own = (products * join).sum(axis=0), likeness.diagonal()[:, None]
    # A topic is compared with its own group without itself.
    lengths = np.sqrt(np.maximum(own * (squares + join * (own - 2 * products)), 1e-30))
    correlations = (products - join * own) / lengths
    targets = np.where(join > 0, -np.inf, correlations).argmax(axis=1)
    topics = np.arange(len(groups))
    doubts = np.where(
        join.sum(axis=0)[groups] > 1, correlations[topics, targets] - correlations[topics, groups], -np.inf
    )
    best = merit(documents, fine, groups)
    for topic in np.argsort(-doubts, kind="stable")[:_MOVES]:
        moved = np.where(topics == topic, targets[topic], groups)
        if groups[topic] in moved and (value := merit(documents, fine, moved)) > best:
            groups, best = moved, value
    return groups


def _starts(documents: Sample, k: int) -> list[tuple[int, int]]:
    """The dimensions and the number of fine topics of each start. Large problems get fewer."""
    most = min(max(300, k * 3 // 2), max(k, len(documents.features) // 3)) if k > 1 else 1
    distinct = dict.fromkeys((min(round(d * k), MOST_DIMENSIONS), min(count * k, most)) for d, count in _STARTS)
    entries = len(documents.features) if documents.terms is None else documents.terms.rows.nnz
    return list(distinct)[: max(2, _WORK // (entries * k + 1)) if k > 1 else 1]


def _without_dead(fine: Mixture, k: int) -> Mixture:
    """Drop fine topics that have lost nearly all their documents, as long as k are left."""
    alive = np.count_nonzero(fine.shares >= min(0.05 / k, 10 / len(fine.memberships)))
    kept = np.sort(np.argsort(-fine.shares, kind="stable")[: max(alive, k)])
    return Mixture(fine.memberships[:, kept], fine.shares[kept], [sums[:, kept] for sums in fine.sums])


def search(documents: Sample, points: list[np.ndarray], k: int) -> list[Candidate]:
    """A candidate of up to k topics from each start, best first."""

    def attempt(start: tuple[int, int]) -> Candidate:
        fine, peaks = fine_topics(documents, points, *start)
        fine = _without_dead(fine, k)
        likeness = documents.likeness(fine)
        cuts = np.unique([cut_tree(likeness_order(likeness, fine.shares, power), k) for power in _EVENNESS], axis=0)
        groups = _regroup(documents, fine, likeness, max(cuts, key=lambda cut: merit(documents, fine, cut)))
        mixture = documents.refine(fine.memberships @ one_hot(groups, groups.max() + 1), _COARSE_SWEEPS)
        return Candidate(merit(documents, mixture), mixture, peaks)

    return sorted(side_by_side(attempt, _starts(documents, k)), key=lambda found: -found.merit)
