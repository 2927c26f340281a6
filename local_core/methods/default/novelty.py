"""Find what a batch has and the earlier documents lacked.

The batch is divided into candidates. The earlier documents may then join those, and a candidate is new if too few
of them do for that to be chance.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from local_core.data.features import Features
from local_core.methods.default.constants import (
    AT_HOME,
    CANDIDATES,
    CORNER,
    FALSE_ALARMS,
    FEWEST_NEW,
    FINE_SWEEPS,
    MOST_CANDIDATES,
    MOST_DIMENSIONS,
    NOVELTY_SWEEPS,
    OLD_RATE,
    SAME_NEWS,
)
from local_core.methods.default.mixture import Sample, one_hot
from local_core.methods.default.starts import coordinates, peak_start
from local_core.model.tree import cut_tree, likeness_order


@dataclass
class Novelty:
    pieces: list[np.ndarray]
    """The rows of the batch in each of its parts."""
    inside: int | None
    """The old cluster of which it is only a small corner, if there is one."""


def find_novelties(
    features: Features, is_old: np.ndarray, clusters: np.ndarray, parts: np.ndarray, weight: float
) -> list[Novelty]:
    """`clusters` and `parts` are the coarse and the fine level at which the old model puts each row, or -1."""
    n_batch, k = int(np.count_nonzero(~is_old)), int(clusters.max(initial=0)) + 1
    if n_batch < FEWEST_NEW or not is_old.any():
        return []
    batch, documents = Sample(features[np.flatnonzero(~is_old)], k, weight=weight), Sample(features, k, weight=weight)
    counts = sorted({max(min(times * (k + 1), MOST_CANDIDATES, n_batch // FEWEST_NEW), 1) for times in CANDIDATES})
    points = coordinates(batch, min(counts[-1], MOST_DIMENSIONS))
    pieces = np.full(len(features), -1)
    for count in counts:
        labels = _compete(documents, is_old, clusters, _candidates(batch, points, count))
        for label in np.flatnonzero(_are_new(labels, is_old, parts)):
            rows = (labels == label) & ~is_old
            if np.count_nonzero(rows & (pieces < 0)) >= (FEWEST_NEW if (pieces[rows] < 0).mean() > 0.5 else 1):
                taken = pieces[rows][pieces[rows] >= 0]
                pieces[rows & (pieces < 0)] = (
                    np.bincount(taken).argmax() if 2 * len(taken) >= rows.sum() else pieces.max() + 1
                )
    return _grouped(documents, is_old, clusters, pieces) if pieces.max() >= 0 else []


def _candidates(batch: Sample, points: list[np.ndarray], count: int) -> np.ndarray:
    labels = peak_start(points, min(count, MOST_DIMENSIONS), count, batch.weights)[0]
    return batch.refine(one_hot(labels), FINE_SWEEPS).memberships


def _compete(documents: Sample, is_old: np.ndarray, clusters: np.ndarray, candidates: np.ndarray) -> np.ndarray:
    """Each row's candidate, or a higher number if it prefers an old cluster."""
    count = candidates.shape[1]
    memberships = one_hot(np.where(is_old & (clusters >= 0), count + clusters, -1), count + clusters.max() + 1)
    memberships[~is_old, :count] = candidates
    return documents.refine(memberships, NOVELTY_SWEEPS).memberships.argmax(axis=1)


def _are_new(labels: np.ndarray, is_old: np.ndarray, parts: np.ndarray) -> np.ndarray:
    n_old, n_new = (np.bincount(labels[rows], minlength=labels.max() + 1) for rows in (is_old, ~is_old))
    odds = is_old.sum() / (~is_old).sum()
    is_new = (n_new >= FEWEST_NEW) & (n_old <= n_new * min(OLD_RATE * odds, 1))
    is_new &= special.bdtr(n_old, n_old + n_new, odds / (2 + odds)) < FALSE_ALARMS / len(n_new)
    # What holds most of an old part's documents is that part, grown.
    is_placed = is_old & (parts >= 0)
    kinds = np.unique(parts[is_placed], return_inverse=True)[1]
    for label in np.flatnonzero(is_new):
        taken = np.bincount(kinds, labels[is_placed] == label)
        is_new[label] = not (2 * taken > np.bincount(kinds)).any()
    return is_new


def _grouped(documents: Sample, is_old: np.ndarray, clusters: np.ndarray, pieces: np.ndarray) -> list[Novelty]:
    """Join the pieces that belong together, the largest group first."""
    count = int(pieces.max()) + 1
    mixture = documents.refine(one_hot(pieces), sweeps=0)
    shares = (np.bincount(pieces[pieces >= 0]) / len(pieces)).astype(np.float32)
    joins = likeness_order(documents.likeness(replace(mixture, shares=shares)), shares, 0)
    groups = cut_tree(joins, count - int(np.count_nonzero(np.maximum.accumulate(joins[:, 2]) < 1 - SAME_NEWS)))
    usual_size = np.count_nonzero(~is_old) / (clusters.max() + 1)
    found = []
    for group in range(groups.max() + 1):
        members = [np.flatnonzero(pieces == piece) for piece in np.flatnonzero(groups == group)]
        rows = np.concatenate(members)
        homes = np.bincount(clusters[rows] + 1)
        home = int(homes.argmax()) - 1
        is_corner = home >= 0 and homes.max() >= AT_HOME * len(rows) and len(rows) < CORNER * usual_size
        found.append(Novelty(members, home if is_corner else None))
    return sorted(found, key=lambda novelty: -sum(map(len, novelty.pieces)))
