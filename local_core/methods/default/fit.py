"""Fit the default method to the sample."""

from collections.abc import Callable

import numpy as np

from local_core.data.features import Features
from local_core.engine.parallel import one_blas_thread, side_by_side
from local_core.methods.base import Fit
from local_core.methods.default.choice import choose_k
from local_core.methods.default.constants import (
    FINAL_SWEEPS,
    FINALISTS,
    MOST_DIMENSIONS,
    ROWS_PER_TOPIC,
    SEARCH_ENTRIES,
    SEARCH_SWEEPS,
    SURVEY_DIMENSIONS,
)
from local_core.methods.default.freezing import build_model, freeze, log_odds_of
from local_core.methods.default.mixture import Mixture, Sample, softmax
from local_core.methods.default.odds import TopicOdds
from local_core.methods.default.search import merit, search
from local_core.methods.default.starts import coordinates
from local_core.methods.peaks import require_distinct


def _search_rows(features: Features, k: int) -> int:
    """Rows come in hash order, so the first ones are a fair draw."""
    n = len(features)
    affordable = n if features.counts is None else int(np.searchsorted(features.counts.indptr, SEARCH_ENTRIES))
    wanted = max(affordable, ROWS_PER_TOPIC * k, 2000)
    return wanted if wanted < 0.8 * n else n


def _finish(sample: Sample, searched: Sample, mixture: Mixture) -> Mixture:
    memberships = mixture.memberships
    if searched is not sample:
        model = build_model(searched, mixture.sums, mixture.shares, len(memberships))
        memberships = softmax(log_odds_of(model, sample).astype(np.float32))
    return sample.refine(memberships, FINAL_SWEEPS)


def fit_sample(
    features: Features, n_clusters: int | None, progress: Callable[[str], None], workers: int
) -> Fit[TopicOdds]:
    """Fit distinct, non-empty rows in content-hash order. Without `n_clusters`, choose it."""
    k, choice = n_clusters or 1, None
    require_distinct(k, len(features))
    with one_blas_thread():
        progress("Finding density peaks")
        sample, rows = Sample(features, k, workers), _search_rows(features, k)
        searched = sample if rows == len(features) else Sample(features[:rows], k, workers)
        points = coordinates(searched, min(3 * k, MOST_DIMENSIONS) if n_clusters else SURVEY_DIMENSIONS)
        if n_clusters is None:
            progress("Choosing the number of topics")
            k, choice = choose_k(searched, points)
            if 2 * k > SURVEY_DIMENSIONS:
                points = coordinates(searched, min(3 * k, MOST_DIMENSIONS))
        progress("Searching for topics")
        finalists = search(searched, points, k)[:FINALISTS]
        progress("Refining the topics")
        finished = side_by_side(lambda found: _finish(sample, searched, found.mixture), finalists, workers)
        best = int(np.argmax([merit(sample, mixture) for mixture in finished]))
        return Fit(freeze(sample, finished[best], k), SEARCH_SWEEPS + FINAL_SWEEPS, finalists[best].peaks, choice)
