"""Find k topics: make too many from density peaks, join them in several ways, and keep the best."""

from dataclasses import dataclass

import numpy as np

from local_core.engine.parallel import side_by_side
from local_core.methods.default.constants import (
    BALANCE_BONUS,
    COARSE_SWEEPS,
    ENTROPY_POWER,
    EVENNESS,
    FINE_SWEEPS,
    MOST_DIMENSIONS,
    MOVES,
    STARTS,
    WORK,
)
from local_core.methods.default.mixture import Mixture, Sample, one_hot
from local_core.methods.default.starts import peak_start
from local_core.methods.peaks import DecisionGraph
from local_core.model.tree import cut_tree, likeness_order


@dataclass
class Candidate:
    merit: float
    mixture: Mixture
    peaks: DecisionGraph


def merit(documents: Sample, mixture: Mixture, groups: np.ndarray | None = None) -> float:
    """The information that the topics, or these groups of them, give for the entropy that they cost."""
    shares = mixture.shares if groups is None else np.bincount(groups, mixture.shares)
    entropy = max(-shares @ np.log(shares), 1e-9)
    bonus = BALANCE_BONUS * np.exp(20 * (entropy / np.log(max(len(shares), 2)) - 1))
    # A user who asks for many topics does not want a few large ones and crumbs, so the reward for those is halved.
    entropy = max(entropy, (entropy + np.log(len(shares) / 2)) / 2)
    return float(np.log(documents.information(mixture.shares, mixture.sums, groups) / entropy**ENTROPY_POWER) + bonus)


def fine_topics(
    documents: Sample, points: list[np.ndarray], dimensions: int, count: int
) -> tuple[Mixture, DecisionGraph]:
    """Up to `count` topics, from density peaks."""
    labels, peaks = peak_start(points, dimensions, count)
    return documents.refine(one_hot(labels, len(peaks.chosen)), FINE_SWEEPS), peaks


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
    for topic in np.argsort(-doubts, kind="stable")[:MOVES]:
        moved = np.where(topics == topic, targets[topic], groups)
        if groups[topic] in moved and (value := merit(documents, fine, moved)) > best:
            groups, best = moved, value
    return groups


def _starts(documents: Sample, k: int) -> list[tuple[int, int]]:
    """The dimensions and the number of fine topics of each start. Large problems get fewer."""
    most = min(max(300, k * 3 // 2), max(k, len(documents.features) // 3)) if k > 1 else 1
    distinct = dict.fromkeys((min(round(d * k), MOST_DIMENSIONS), min(count * k, most)) for d, count in STARTS)
    entries = len(documents.features) if documents.terms is None else documents.terms.rows.nnz
    return list(distinct)[: max(2, WORK // (entries * k + 1)) if k > 1 else 1]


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
        cuts = np.unique([cut_tree(likeness_order(likeness, fine.shares, power), k) for power in EVENNESS], axis=0)
        groups = _regroup(documents, fine, likeness, max(cuts, key=lambda cut: merit(documents, fine, cut)))
        mixture = documents.refine(fine.memberships @ one_hot(groups, groups.max() + 1), COARSE_SWEEPS)
        return Candidate(merit(documents, mixture), mixture, peaks)

    return sorted(side_by_side(attempt, _starts(documents, k), documents.workers), key=lambda found: -found.merit)
