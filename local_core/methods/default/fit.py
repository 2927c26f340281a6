"""Fit the default method to the sample, and divide each topic into subtopics by the same search."""

from collections.abc import Callable

import numpy as np

from local_core.arrays import count_holders
from local_core.data.vocabulary import Features
from local_core.engine.parallel import one_blas_thread, side_by_side
from local_core.methods.base import Fit
from local_core.methods.default.choice import choose_k
from local_core.methods.default.mixture import FoldedSample, Mixture, one_hot, size_shares, softmax
from local_core.methods.default.odds import TopicOdds, build_model, freeze, freeze_large, log_odds_of
from local_core.methods.default.search import Cut, consensus, search
from local_core.methods.peaks import require_distinct
from local_core.topics.hierarchy import cut_tree, likeness_order

_VOTE_STEEPNESS = 250
"""With k given, a start's vote is weighted by e to the power of this times its merit."""
SEARCH_ENTRIES = 1_000_000
"""The search reads only about this many entries of the counts."""
_ROWS_PER_TOPIC = 100
_FINAL_SWEEPS = 3
_LEAST_RELATIVE_SIZE = 0.1
"""A topic is given up if it has less than this share of the mean size."""
MIN_DOCUMENTS = 2
"""A term must occur in this many distinct documents."""
_SUBTOPICS_PER_ROOT = 1.5
"""There are about this many subtopics, times the square root of the number of documents."""
_SMALL_SUBTOPIC = 6
"""But their mean size is at least this."""
_JOINING_CORRELATION = 0.3
"""Subtopics of one topic are joined if their correlation is higher."""
_SUBTOPIC_TERMS = 4000
_SUBTOPIC_STARTS = 3
_SUBTOPIC_FOLDS = 8
_SUBTOPIC_ENTRIES = 600_000
_SUBTOPIC_ROWS = 30
"""The searches read about this many entries of the counts in all, but at least this many rows for each subtopic."""


def first_rows(sample: FoldedSample, entries: float, least: int) -> FoldedSample:
    """The first rows, for a search that cannot afford all. They come in hash order, and so are a fair draw."""
    features = sample.features
    n = len(features)
    affordable = n if features.counts is None else int(np.searchsorted(features.counts.indptr, entries))
    wanted = max(affordable, least)
    return FoldedSample(features[:wanted], 1, sample.workers, weight=sample.weight) if wanted < 0.8 * n else sample


def finish(sample: FoldedSample, searched: FoldedSample, cuts: list[Cut], steepness: float = 0) -> Mixture:
    """Refine, on the whole sample, the topics that the cuts of its first rows agree on."""
    memberships = consensus(searched, cuts, steepness)
    if searched is not sample:
        mixture = searched.refine(memberships, sweeps=0)
        model = build_model(searched, mixture.sums, mixture.shares, len(memberships))
        memberships = softmax(log_odds_of(model, sample).astype(np.float32))
    mixture = sample.refine(memberships, _FINAL_SWEEPS)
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
        sample = FoldedSample(features, k, workers, weight=weight)
        searched = first_rows(sample, SEARCH_ENTRIES, max(_ROWS_PER_TOPIC * k, 2000))
        if n_clusters is None:
            progress("Choosing the number of topics")
            cuts, choice = choose_k(searched, has_topics)
        else:
            progress("Searching for topics")
            cuts = search(searched, k)
        progress("Refining the topics")
        mixture = finish(sample, searched, cuts, _VOTE_STEEPNESS if n_clusters else 0)
        if choice is not None:
            model = freeze_large(
                sample, mixture, max(least_size, _LEAST_RELATIVE_SIZE * len(features) / len(mixture.shares))
            )
            choice.runners_up = [other for other in choice.runners_up if other != model.n_clusters][:3]
        else:
            model = freeze(sample, mixture, k)
    peaks = max(cuts, key=lambda cut: cut.merit).peaks
    return Fit(model, sample.n_sweeps(len(mixture.shares), _FINAL_SWEEPS), peaks, choice)


def _on_own_terms(features: Features) -> tuple[np.ndarray, Features]:
    """The columns of the terms that recur most in these rows, and the rows on those columns."""
    if features.counts is None:
        return np.arange(0), features
    held_by = count_holders(features.counts)
    commonest = np.argsort(-held_by, kind="stable")[:_SUBTOPIC_TERMS]
    columns = np.sort(commonest[: max(np.count_nonzero(held_by >= MIN_DOCUMENTS), 1)])
    return columns, Features(features.counts[:, columns], features.vectors)


def _with_correlated_joined(sample: FoldedSample, mixture: Mixture) -> Mixture:
    """Join the parts of an intent that was divided only because it is larger than most."""
    joins = likeness_order(sample.likeness(mixture), mixture.shares, 0)
    n_joins = int(np.count_nonzero(np.maximum.accumulate(joins[:, 2]) < 1 - _JOINING_CORRELATION))
    if not n_joins:
        return mixture
    return sample.refine(mixture.memberships @ one_hot(cut_tree(joins, len(mixture.shares) - n_joins)), sweeps=1)


def relearn_subtopics(features: Features, labels: np.ndarray, weight: float) -> tuple[np.ndarray, TopicOdds]:
    """Some columns, and a model over them that gives one topic's rows these labels, which count from 0."""
    columns, inside = _on_own_terms(features)
    sample, memberships = FoldedSample(inside, 1, folds=1, weight=weight), one_hot(labels)
    return columns, build_model(sample, sample.sums(memberships), size_shares(memberships.sum(axis=0)), len(labels))


def divide_topic(
    features: Features, n_all: int, least_size: float, weight: float, k: int | None = None
) -> tuple[np.ndarray, TopicOdds]:
    """Some columns, and a model over them that divides these of `n_all` rows into parts of `least_size` up."""
    columns, inside = _on_own_terms(features)
    usual_size = max(np.sqrt(n_all) / _SUBTOPICS_PER_ROOT, _SMALL_SUBTOPIC, 1.5 * least_size)
    k = k or max(round(len(inside) / usual_size), 1)
    sample = FoldedSample(inside, k, folds=_SUBTOPIC_FOLDS, weight=weight)
    searched = first_rows(sample, _SUBTOPIC_ENTRIES * len(inside) / n_all, _SUBTOPIC_ROWS * k)
    mixture = finish(sample, searched, search(searched, k, _SUBTOPIC_STARTS))
    return columns, freeze_large(sample, _with_correlated_joined(sample, mixture), least_size)


def find_subtopics(
    features: Features, model: TopicOdds, least_size: float, weight: float, workers: int
) -> list[tuple[np.ndarray, TopicOdds]]:
    labels = model.choose(features)

    def divide(topic: int) -> tuple[np.ndarray, TopicOdds]:
        rows = np.flatnonzero(labels == topic)
        inside = features[rows] if len(rows) else features[:1]  # A guided topic may be empty.
        return divide_topic(inside, len(features), least_size, weight)

    with one_blas_thread():
        return side_by_side(divide, range(model.n_clusters), workers, cost=labels.tolist().count)
