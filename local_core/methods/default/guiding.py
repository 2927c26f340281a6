"""Grow the user's topics from a guide, beside the topics that are found without it."""

from collections.abc import Callable

import numpy as np
from scipy import sparse

from local_core.arrays import places_in_groups
from local_core.data.vocabulary import Features
from local_core.engine.parallel import one_blas_thread
from local_core.methods.default.constraints import NEVER, Anchors, ConstrainedFit, Resemblance, products
from local_core.methods.default.mixture import one_hot, softmax
from local_core.methods.default.odds import TopicOdds, freeze

GUIDE_SWEEPS = 8
_RIDGE_PENALTY, _ANCHOR_WEIGHT, _RIDGE_STEPS, _MEMBERSHIP_WEIGHT = 5, 10, 12, 0.15
"""For the last step, a regression on the memberships; and the weight of those beside its answer."""
_START_EXAMPLES = 2000
"""The first guess is solved for at most so many rows of a guide."""
GUESS_LOG_ODDS = 2.0
"""A standard deviation of the first guess is worth these log odds."""
LEAVING_MARGIN = 2.5
"""A document leaves a found topic for a guided one at first only if the guess stands out by so many deviations."""
_NEIGHBOURS = 20
"""The documents nearest to a guided topic's rows show where it lies, and how broad it is."""
_NARROW_COHESION = 2.5
"""It is only a part of a found topic if those neighbours are so many times as alike as that topic's documents."""
_REPLACING_OVERLAP = 0.3
"""A broad one takes the place of each found topic that holds this share of them."""
_SLIGHT_OVERLAP, _LEAST_CORRELATION = 0.15, 0.03
"""Or that holds the first share, and has the second correlation with it."""
_DRIFT_RATIO = 25
"""A guided topic has drifted if fewer than one in so many of its documents have anything in common with its rows."""


def fit_guided(
    features: Features, anchors: Anchors, n_free: int | None, weight: float, unguided: Callable[[], TopicOdds]
) -> tuple[TopicOdds, int]:
    """Fit the anchors' clusters, which count from 0, and then `n_free` others; without that number, those that last.

    Returns the model, and the number of sweeps that made its memberships.
    """
    n_guided = int(anchors.clusters.max()) + 1
    found = np.zeros(len(features), np.int64) if n_free == 0 else unguided().choose(features)
    with one_blas_thread():
        resemblance = Resemblance(features, weight)
        overlaps = _overlaps(resemblance, anchors, found) if n_free != 0 else np.ones((1, n_guided))
        by_overlap = np.argsort(overlaps.max(axis=1), kind="stable")
        free = np.sort(by_overlap[: max(np.count_nonzero(overlaps.max(axis=1) < _REPLACING_OVERLAP), n_free or 0)])
        margins = np.where(found[:, None] == free, LEAVING_MARGIN, NEVER)
        guided = first_guess(resemblance, anchors, n_guided) + overlaps[found] * ~np.isin(found, free)[:, None]
        memberships = softmax(GUESS_LOG_ODDS * np.hstack([guided, margins], dtype=np.float32))
        while True:
            constrained = ConstrainedFit(features, anchors, n_guided + len(free), weight)
            memberships = (
                grow(constrained, memberships, resemblance, anchors)
                if len(free)
                else constrained.refine(memberships, GUIDE_SWEEPS)
            )
            kept = _surviving(memberships[:, n_guided:], found[:, None] == free, n_free)
            if n_free is None:
                is_correlated = (
                    constrained.sample.correlations(constrained.mixture(memberships).memberships)[n_guided:, :n_guided]
                    > _LEAST_CORRELATION
                ) & (overlaps[free] > _SLIGHT_OVERLAP)
                kept = kept[~is_correlated[kept].any(axis=1)]
            if len(kept) == len(free):
                break
            free, memberships = free[kept], memberships[:, np.append(np.arange(n_guided), n_guided + kept)]
        memberships = _corrected_by_regression(resemblance, anchors, memberships)
        k, sample = n_guided + len(free), constrained.sample
        return freeze(sample, constrained.mixture(memberships), k), sample.n_sweeps(k, GUIDE_SWEEPS)


def grow(
    constrained: ConstrainedFit,
    start: np.ndarray,
    resemblance: Resemblance,
    anchors: Anchors,
    priors: np.ndarray | None = None,
) -> np.ndarray:
    """Refine the memberships. A guided topic that drifts gets only documents that are like its rows."""
    memberships = constrained.refine(start, GUIDE_SWEEPS, priors)
    wanted = one_hot(anchors.clusters, start.shape[1])
    is_alike = (
        products(resemblance.points, [(view.T @ wanted).T for view in resemblance.points_of(anchors.features)]) > 0
    )
    has_drifted = wanted.any(axis=0) & (memberships.sum(axis=0) > _DRIFT_RATIO * (memberships * is_alike).sum(axis=0))
    if not has_drifted.any():
        return memberships
    barred = NEVER * (has_drifted & ~is_alike)
    return constrained.refine(start * (barred == 0), GUIDE_SWEEPS, barred if priors is None else barred + priors)


def first_guess(resemblance: Resemblance, anchors: Anchors, k: int) -> np.ndarray:
    """Documents by clusters, in standard deviations: a ridge regression from the anchors to their clusters."""
    ranks = places_in_groups(anchors.clusters, np.arange(len(anchors.clusters)))
    some = anchors.take(np.sort(np.argsort(ranks, kind="stable")[: max(_START_EXAMPLES, k)]))
    points, wanted = resemblance.points_of(some.features), one_hot(some.clusters, k)
    # Each topic has the same weight, however many rows the guide gives it.
    coefficients = np.linalg.solve(
        products(points, points) + np.eye(len(wanted)), wanted / wanted.sum(axis=0).clip(min=1) ** 0.5
    )
    guess = products(resemblance.points, [(view.T @ coefficients).T for view in points])
    guess -= guess.mean(axis=0)
    return (guess / (np.sqrt(guess.var(axis=0)[wanted.any(axis=0)].mean()) + 1e-12)).astype(np.float32)


def _corrected_by_regression(resemblance: Resemblance, anchors: Anchors, memberships: np.ndarray) -> np.ndarray:
    """Reassign doubtful documents by a ridge regression, which weighs together the terms that sweeps count singly."""
    k, usual = memberships.shape[1], memberships.mean(axis=0)
    views = zip(resemblance.points, resemblance.points_of(anchors.features), strict=True)
    points = sparse.hstack([sparse.vstack(list(map(sparse.csr_array, view))) for view in views], format="csr")
    row_weights = np.append(np.ones(len(memberships)), np.full(len(anchors.clusters), _ANCHOR_WEIGHT)).astype(
        np.float32
    )[:, None]
    wanted = points.T @ (row_weights * (np.vstack([memberships, one_hot(anchors.clusters, k)]) - usual))

    def apply(weights: np.ndarray) -> np.ndarray:
        return (points.T @ (row_weights * (points @ weights.reshape(-1, k)))).ravel() + _RIDGE_PENALTY * weights

    operator = sparse.linalg.LinearOperator((wanted.size, wanted.size), apply, dtype=np.float32)
    weights = sparse.linalg.cg(operator, wanted.ravel(), maxiter=_RIDGE_STEPS)[0].reshape(-1, k)
    return one_hot(
        ((points @ weights)[: len(memberships)] + usual + _MEMBERSHIP_WEIGHT * memberships).argmax(axis=1), k
    )


def _overlaps(resemblance: Resemblance, anchors: Anchors, found: np.ndarray) -> np.ndarray:
    """Found topics by guided ones: the share of a guided topic that lies there, or 0 if it is a narrow part."""
    k, n_guided = int(found.max()) + 1, int(anchors.clusters.max()) + 1
    overlaps, cohesion = np.zeros((k, n_guided)), [resemblance.within(np.flatnonzero(found == at)) for at in range(k)]
    for cluster in np.unique(anchors.clusters):
        closeness = resemblance.to(anchors.features[np.flatnonzero(anchors.clusters == cluster)[:_NEIGHBOURS]])
        nearest = np.argsort(-closeness, axis=0, kind="stable")[: _NEIGHBOURS // closeness.shape[1]]
        is_near = np.take_along_axis(closeness, nearest, axis=0) > 0
        neighbours = np.unique(nearest[is_near])
        # One row's neighbours are alike in any case, so with a few rows only the nearest of each is asked.
        asked = np.unique(nearest[0, is_near[0]])
        is_broad = resemblance.within(asked if len(asked) > 2 else neighbours) < _NARROW_COHESION * np.array(cohesion)
        overlaps[:, cluster] = (
            is_broad * np.bincount(found[neighbours], minlength=k) / max(len(neighbours), _NEIGHBOURS / 2)
        )
    return overlaps


def _surviving(memberships: np.ndarray, at_first: np.ndarray, n_free: int | None) -> np.ndarray:
    """The found topics that have kept most of their documents, or the `n_free` that have done best."""
    kept = (memberships * at_first).sum(axis=0)
    shares = kept / at_first.sum(axis=0).clip(min=1)
    if n_free is None:
        return np.flatnonzero(shares > 0.5)
    return np.sort(np.argsort(-kept * shares**2, kind="stable")[:n_free])
