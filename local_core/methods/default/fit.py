"""Fit the default method to the sample."""

from collections.abc import Callable

import numpy as np

from local_core.data.features import Features
from local_core.engine.parallel import one_blas_thread
from local_core.methods.base import Fit
from local_core.methods.default.choice import choose_k
from local_core.methods.default.constants import (
    COARSE_SWEEPS,
    CRUMB,
    FINAL_SWEEPS,
    FINE_SWEEPS,
    ROWS_PER_TOPIC,
    SEARCH_ENTRIES,
    VOTE_STEEPNESS,
)
from local_core.methods.default.freezing import build_model, freeze, freeze_large, log_odds_of
from local_core.methods.default.mixture import Mixture, Sample, softmax
from local_core.methods.default.odds import TopicOdds
from local_core.methods.default.search import Cut, consensus, search
from local_core.methods.peaks import require_distinct


def first_rows(sample: Sample, entries: float, least: int) -> Sample:
    """Rows come in hash order, so the first ones are a fair draw for a search that cannot afford all."""
    features = sample.features
    n = len(features)
    affordable = n if features.counts is None else int(np.searchsorted(features.counts.indptr, entries))
    wanted = max(affordable, least)
    return Sample(features[:wanted], 1, sample.workers, weight=sample.weight) if wanted < 0.8 * n else sample


def finish(sample: Sample, searched: Sample, cuts: list[Cut], steepness: float = 0) -> Mixture:
    """Refine, on the whole sample, the topics that the cuts of its first rows agree on."""
    memberships = consensus(searched, cuts, steepness)
    if searched is not sample:
        mixture = searched.refine(memberships, sweeps=0)
        model = build_model(searched, mixture.sums, mixture.shares, len(memberships))
        memberships = softmax(log_odds_of(model, sample).astype(np.float32))
    mixture = sample.refine(memberships, FINAL_SWEEPS)
    # In the order of their first rows, so that topics of equal size are numbered alike whichever start found them.
    return mixture.only(np.argsort((mixture.memberships > 0.5).argmax(axis=0), kind="stable"))


def fit_sample(
    features: Features,
    n_clusters: int | None,
    least_size: float,
    weight: float,
    progress: Callable[[str], None],
    workers: int,
    has_topics: bool = True,
) -> Fit[TopicOdds]:
    """Fit distinct, non-empty rows in content-hash order. `weight` is that of their vectors.

    Without `n_clusters`, choose it, and make no topic of fewer than `least_size` rows. It is 1 unless `has_topics`.
    """
    k, choice = n_clusters or 1, None
    require_distinct(k, len(features))
    with one_blas_thread():
        sample = Sample(features, k, workers, weight=weight)
        searched = first_rows(sample, SEARCH_ENTRIES, max(ROWS_PER_TOPIC * k, 2000))
        if n_clusters is None:
            progress("Choosing the number of topics")
            cuts, choice = choose_k(searched, has_topics)
        else:
            progress("Searching for topics")
            cuts = search(searched, k)
        progress("Refining the topics")
        mixture = finish(sample, searched, cuts, VOTE_STEEPNESS if n_clusters else 0)
        if choice is not None:
            model = freeze_large(sample, mixture, max(least_size, CRUMB * len(features) / len(mixture.shares)))
            choice.runners_up = [other for other in choice.runners_up if other != model.n_clusters][:3]
        else:
            model = freeze(sample, mixture, k)
    peaks = max(cuts, key=lambda cut: cut.merit).peaks
    return Fit(model, FINE_SWEEPS + COARSE_SWEEPS + FINAL_SWEEPS, peaks, choice)
