"""Divide each topic into subtopics, by the same search on that topic's documents alone."""

import numpy as np

from local_core.data.features import Features
from local_core.engine.parallel import one_blas_thread, side_by_side
from local_core.methods.default.constants import (
    LOOK_ALIKE,
    MIN_DOCUMENTS,
    SMALL_SUBTOPIC,
    SUBTOPIC_ENTRIES,
    SUBTOPIC_FOLDS,
    SUBTOPIC_ROWS,
    SUBTOPIC_STARTS,
    SUBTOPIC_TERMS,
    SUBTOPICS_PER_ROOT,
)
from local_core.methods.default.fit import finish, first_rows
from local_core.methods.default.freezing import build_model, freeze_large
from local_core.methods.default.mixture import Mixture, Sample, one_hot, size_shares
from local_core.methods.default.odds import TopicOdds
from local_core.methods.default.search import search
from local_core.model.tree import cut_tree, likeness_order


def _on_own_terms(features: Features) -> tuple[np.ndarray, Features]:
    """The columns of the terms that recur most in these rows, and the rows on those columns."""
    if features.counts is None:
        return np.arange(0), features
    held_by = np.bincount(features.counts.indices, minlength=features.counts.shape[1])
    commonest = np.argsort(-held_by, kind="stable")[:SUBTOPIC_TERMS]
    columns = np.sort(commonest[: max(np.count_nonzero(held_by >= MIN_DOCUMENTS), 1)])
    return columns, Features(features.counts[:, columns], features.vectors)


def _without_look_alikes(sample: Sample, mixture: Mixture) -> Mixture:
    """Join the parts of an intent that was divided only because it is larger than most."""
    joins = likeness_order(sample.likeness(mixture), mixture.shares, 0)
    n_joins = int(np.count_nonzero(np.maximum.accumulate(joins[:, 2]) < 1 - LOOK_ALIKE))
    if not n_joins:
        return mixture
    return sample.refine(mixture.memberships @ one_hot(cut_tree(joins, len(mixture.shares) - n_joins)), sweeps=1)


def relearn_subtopics(features: Features, labels: np.ndarray, weight: float) -> tuple[np.ndarray, TopicOdds]:
    """Some columns, and a model over them that gives one topic's rows these labels, which count from 0."""
    columns, inside = _on_own_terms(features)
    sample, memberships = Sample(inside, 1, folds=1, weight=weight), one_hot(labels)
    return columns, build_model(sample, sample.sums(memberships), size_shares(memberships.sum(axis=0)), len(labels))


def divide_topic(
    features: Features, n_all: int, least_size: float, weight: float, k: int | None = None
) -> tuple[np.ndarray, TopicOdds]:
    """Some columns, and a model over them that divides these of `n_all` rows into parts of `least_size` up."""
    columns, inside = _on_own_terms(features)
    usual_size = max(np.sqrt(n_all) / SUBTOPICS_PER_ROOT, SMALL_SUBTOPIC, 1.5 * least_size)
    k = k or max(round(len(inside) / usual_size), 1)
    sample = Sample(inside, k, folds=SUBTOPIC_FOLDS, weight=weight)
    searched = first_rows(sample, SUBTOPIC_ENTRIES * len(inside) / n_all, SUBTOPIC_ROWS * k)
    mixture = finish(sample, searched, search(searched, k, SUBTOPIC_STARTS))
    return columns, freeze_large(sample, _without_look_alikes(sample, mixture), least_size)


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
