"""Fit the default method to the sample."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from threadpoolctl import threadpool_limits

from local_core.data.features import Features
from local_core.methods.default.choice import SURVEY_DIMENSIONS, TopicChoice, choose_k
from local_core.methods.default.freezing import build_model, freeze, log_odds_of
from local_core.methods.default.mixture import Mixture, Sample, softmax
from local_core.methods.default.odds import TopicOdds
from local_core.methods.default.search import MOST_DIMENSIONS, SEARCH_SWEEPS, merit, search, side_by_side
from local_core.methods.default.starts import coordinates
from local_core.methods.peaks import DecisionGraph, require_distinct

_SEARCH_ENTRIES = 1_000_000
"""The search reads only about this many entries of the counts."""
_ROWS_PER_TOPIC = 100
_FINALISTS = 2
_FINAL_SWEEPS = 4


@dataclass
class SampleFit:
    model: TopicOdds
    peaks: DecisionGraph
    """Of the start that won. Entry i belongs to row i of the sample, of which only the first take part."""
    choice: TopicChoice | None
    """None if the number of topics was given."""
    n_iter: int
    """The sweeps that the winning topics went through."""


def _search_rows(features: Features, k: int) -> int:
    """Rows come in hash order, so the first ones are a fair draw."""
    n = len(features)
    affordable = n if features.counts is None else int(np.searchsorted(features.counts.indptr, _SEARCH_ENTRIES))
    wanted = max(affordable, _ROWS_PER_TOPIC * k, 2000)
    return wanted if wanted < 0.8 * n else n


def _finish(sample: Sample, searched: Sample, mixture: Mixture) -> Mixture:
    memberships = mixture.memberships
    if searched is not sample:
        model = build_model(searched, mixture.sums, mixture.shares, len(memberships))
        memberships = softmax(log_odds_of(model, sample).astype(np.float32))
    return sample.refine(memberships, _FINAL_SWEEPS)


def fit_sample(features: Features, n_clusters: int | None, progress: Callable[[str], None]) -> SampleFit:
    """Fit distinct, non-empty rows in content-hash order. Without `n_clusters`, choose it."""
    k, choice = n_clusters or 1, None
    require_distinct(k, len(features))
    with threadpool_limits(1):
        progress("Finding density peaks")
        sample, rows = Sample(features, k), _search_rows(features, k)
        searched = sample if rows == len(features) else Sample(features[:rows], k)
        points = coordinates(searched, min(3 * k, MOST_DIMENSIONS) if n_clusters else SURVEY_DIMENSIONS)
        if n_clusters is None:
            progress("Choosing the number of topics")
            k, choice = choose_k(searched, points)
            if 2 * k > SURVEY_DIMENSIONS:
                points = coordinates(searched, min(3 * k, MOST_DIMENSIONS))
        progress("Searching for topics")
        finalists = search(searched, points, k)[:_FINALISTS]
        progress("Refining the topics")
        finished = side_by_side(lambda found: _finish(sample, searched, found.mixture), finalists)
        best = int(np.argmax([merit(sample, mixture) for mixture in finished]))
        return SampleFit(
            freeze(sample, finished[best], k), finalists[best].peaks, choice, SEARCH_SWEEPS + _FINAL_SWEEPS
        )
