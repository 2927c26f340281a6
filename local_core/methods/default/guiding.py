"""Grow the user's topics from a guide, beside the topics that are found without it."""

from collections.abc import Callable

import numpy as np
from scipy import sparse

from local_core.data.vocabulary import Features
from local_core.engine.parallel import one_blas_thread
from local_core.methods.default.constraints import NEVER, Anchors, ConstrainedFit, Resemblance, products
from local_core.methods.default.mixture import one_hot, softmax
from local_core.methods.default.odds import TopicOdds, freeze
from local_core.topics.memory import places_in_groups

GUIDE_SWEEPS = 8
RIDGE_PENALTY, ANCHOR_WEIGHT, RIDGE_STEPS, MEMBERSHIP_WEIGHT = 5, 10, 12, 0.15
"""For the last step, a regression on the memberships; and the weight of those beside its answer."""
START_EXAMPLES = 2000
"""The first guess is solved for at most so many rows of a guide."""
TRUST = 2.0
"""A standard deviation of that guess is worth these log odds."""
STAYING = 2.5
"""A document leaves a found topic for a guided one at first only if the guess stands out by so many deviations."""
WITNESSES = 20
"""The documents nearest to a guided topic's rows show where it lies, and how broad it is."""
NARROW = 2.5
"""It is only a corner of a found topic if they are so many times as alike as that topic's documents."""
CLAIM = 0.3
"""A broad one takes the place of each found topic that holds this share of them."""
SLIGHT_CLAIM, KINSHIP = 0.15, 0.03
"""Or that holds the first share, and has the second correlation with it."""
REACH = 25
"""A guided topic has strayed if fewer than one in so many of its documents have anything in common with its rows."""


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
        claims = _claims(resemblance, anchors, found) if n_free != 0 else np.ones((1, n_guided))
        by_claim = np.argsort(claims.max(axis=1), kind="stable")
        free = np.sort(by_claim[: max(np.count_nonzero(claims.max(axis=1) < CLAIM), n_free or 0)])
        staying = np.where(found[:, None] == free, STAYING, NEVER)
        guided = first_guess(resemblance, anchors, n_guided) + claims[found] * ~np.isin(found, free)[:, None]
        memberships = softmax(TRUST * np.hstack([guided, staying], dtype=np.float32))
        while True:
            constrained = ConstrainedFit(features, anchors, n_guided + len(free), weight)
            memberships = (
                grow(constrained, memberships, resemblance, anchors)
                if len(free)
                else constrained.refine(memberships, GUIDE_SWEEPS)
            )
            kept = _holding_out(memberships[:, n_guided:], found[:, None] == free, n_free)
            if n_free is None:
                is_kin = (
                    constrained.sample.correlations(constrained.mixture(memberships).memberships)[n_guided:, :n_guided]
                    > KINSHIP
                ) & (claims[free] > SLIGHT_CLAIM)
                kept = kept[~is_kin[kept].any(axis=1)]
            if len(kept) == len(free):
                break
            free, memberships = free[kept], memberships[:, np.append(np.arange(n_guided), n_guided + kept)]
        memberships = _second_opinion(resemblance, anchors, memberships)
        k, sample = n_guided + len(free), constrained.sample
        return freeze(sample, constrained.mixture(memberships), k), sample.n_sweeps(k, GUIDE_SWEEPS)


def grow(
    constrained: ConstrainedFit,
    start: np.ndarray,
    resemblance: Resemblance,
    anchors: Anchors,
    priors: np.ndarray | None = None,
) -> np.ndarray:
    """The memberships after the sweeps. A guided topic that strays gets only documents that are like its rows."""
    memberships = constrained.refine(start, GUIDE_SWEEPS, priors)
    wanted = one_hot(anchors.clusters, start.shape[1])
    is_alike = (
        products(resemblance.points, [(view.T @ wanted).T for view in resemblance.points_of(anchors.features)]) > 0
    )
    has_strayed = wanted.any(axis=0) & (memberships.sum(axis=0) > REACH * (memberships * is_alike).sum(axis=0))
    if not has_strayed.any():
        return memberships
    barred = NEVER * (has_strayed & ~is_alike)
    return constrained.refine(start * (barred == 0), GUIDE_SWEEPS, barred if priors is None else barred + priors)


def first_guess(resemblance: Resemblance, anchors: Anchors, k: int) -> np.ndarray:
    """Documents by clusters, in standard deviations: a ridge regression from the anchors to their clusters."""
    ranks = places_in_groups(anchors.clusters, np.arange(len(anchors.clusters)))
    some = anchors.take(np.sort(np.argsort(ranks, kind="stable")[: max(START_EXAMPLES, k)]))
    points, wanted = resemblance.points_of(some.features), one_hot(some.clusters, k)
    # Each topic has the same say, however many rows the guide gives it.
    say = np.linalg.solve(
        products(points, points) + np.eye(len(wanted)), wanted / wanted.sum(axis=0).clip(min=1) ** 0.5
    )
    guess = products(resemblance.points, [(view.T @ say).T for view in points])
    guess -= guess.mean(axis=0)
    return (guess / (np.sqrt(guess.var(axis=0)[wanted.any(axis=0)].mean()) + 1e-12)).astype(np.float32)


def _second_opinion(resemblance: Resemblance, anchors: Anchors, memberships: np.ndarray) -> np.ndarray:
    """The sweeps count each term by itself. A regression weighs terms together, and mends some doubtful documents."""
    k, usual = memberships.shape[1], memberships.mean(axis=0)
    views = zip(resemblance.points, resemblance.points_of(anchors.features), strict=True)
    points = sparse.hstack([sparse.vstack(list(map(sparse.csr_array, view))) for view in views], format="csr")
    say = np.append(np.ones(len(memberships)), np.full(len(anchors.clusters), ANCHOR_WEIGHT)).astype(np.float32)[
        :, None
    ]
    wanted = points.T @ (say * (np.vstack([memberships, one_hot(anchors.clusters, k)]) - usual))

    def apply(weights: np.ndarray) -> np.ndarray:
        return (points.T @ (say * (points @ weights.reshape(-1, k)))).ravel() + RIDGE_PENALTY * weights

    operator = sparse.linalg.LinearOperator((wanted.size, wanted.size), apply, dtype=np.float32)
    weights = sparse.linalg.cg(operator, wanted.ravel(), maxiter=RIDGE_STEPS)[0].reshape(-1, k)
    return one_hot(((points @ weights)[: len(memberships)] + usual + MEMBERSHIP_WEIGHT * memberships).argmax(axis=1), k)


def _claims(resemblance: Resemblance, anchors: Anchors, found: np.ndarray) -> np.ndarray:
    """Found topics by guided ones: the share of a guided topic that lies there, or 0 if it is only a corner of it."""
    k, n_guided = int(found.max()) + 1, int(anchors.clusters.max()) + 1
    claims, cohesion = np.zeros((k, n_guided)), [resemblance.within(np.flatnonzero(found == at)) for at in range(k)]
    for cluster in np.unique(anchors.clusters):
        closeness = resemblance.to(anchors.features[np.flatnonzero(anchors.clusters == cluster)[:WITNESSES]])
        nearest = np.argsort(-closeness, axis=0, kind="stable")[: WITNESSES // closeness.shape[1]]
        is_near = np.take_along_axis(closeness, nearest, axis=0) > 0
        witnesses = np.unique(nearest[is_near])
        # One row's neighbours are alike in any case, so with a few rows only the nearest of each is asked.
        asked = np.unique(nearest[0, is_near[0]])
        is_broad = resemblance.within(asked if len(asked) > 2 else witnesses) < NARROW * np.array(cohesion)
        claims[:, cluster] = is_broad * np.bincount(found[witnesses], minlength=k) / max(len(witnesses), WITNESSES / 2)
    return claims


def _holding_out(memberships: np.ndarray, at_first: np.ndarray, n_free: int | None) -> np.ndarray:
    """The found topics that have kept most of their documents, or the `n_free` that have done best."""
    kept = (memberships * at_first).sum(axis=0)
    shares = kept / at_first.sum(axis=0).clip(min=1)
    if n_free is None:
        return np.flatnonzero(shares > 0.5)
    return np.sort(np.argsort(-kept * shares**2, kind="stable")[:n_free])
