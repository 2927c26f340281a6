"""Turn the topics' sums into a frozen model in which no topic is empty."""

from dataclasses import replace

import numpy as np

from local_core.errors import InputError
from local_core.topics.mixture import Documents, Mixture, one_hot
from local_core.topics.model import TopicModel
from local_core.topics.terms import emphasis, log_lift
from local_core.topics.vectors import discriminant, precision

_LEAST_FIT = 0.25
"""A document is unfamiliar if it fits less than this share as well as the median one."""


def build_model(documents: Documents, sums: list[np.ndarray], shares: np.ndarray, n_summed: float) -> TopicModel:
    """The model of sums over `n_summed` documents, which the views of `documents` describe."""
    log_shares = np.log(shares, dtype=np.float64)
    model = TopicModel(log_shares, log_shares)
    if documents.terms is not None:
        statistics = sums[0], sums[0].sum(axis=1), shares, documents.terms.occurrence
        model.log_lift, model.emphasis = log_lift(*statistics), emphasis(*statistics)
    if (view := documents.vectors) is not None:
        means = sums[-1] / (shares * n_summed)
        weights, offsets = discriminant(means, precision(view.variances, means, shares))
        model.vector_weights = view.axes @ weights
        model.bias = log_shares + offsets - view.centre @ model.vector_weights
    return model


def log_odds_of(model: TopicModel, documents: Documents) -> np.ndarray:
    return model.log_odds(documents.terms and documents.terms.rows, documents.features.vectors)


def calibrate(model: TopicModel, log_odds: np.ndarray) -> TopicModel:
    """Fit the scales of scores and of unfamiliarity to the sample's log odds."""
    usual_fit = float(np.median(model.fit_of(log_odds)))
    return replace(
        model,
        usual_spread=max(float(np.median(log_odds.std(axis=1))), 1e-6),
        least_fit=_LEAST_FIT * usual_fit if model.n_clusters > 1 and usual_fit > 0 else None,
    )


def empty_topics(log_odds: np.ndarray) -> np.ndarray:
    return np.flatnonzero(np.bincount(log_odds.argmax(axis=1), minlength=log_odds.shape[1]) == 0)


def freeze(documents: Documents, mixture: Mixture, k: int) -> TopicModel:
    """A model of exactly k topics, each the first choice of some document."""
    n = len(documents.features)
    model = build_model(documents, mixture.sums, mixture.shares, n)
    log_odds = log_odds_of(model, documents)
    if model.n_clusters < k or len(empty_topics(log_odds)):
        labels = _reseed(documents, log_odds.argmax(axis=1), model.fit_of(log_odds), k)
        mixture = documents.refine(one_hot(labels, k), sweeps=0)
        model = build_model(documents, mixture.sums, mixture.shares, n)
        model = _favour_empty(model, documents)
        log_odds = log_odds_of(model, documents)
    return calibrate(model, log_odds)


def _reseed(documents: Documents, labels: np.ndarray, fits: np.ndarray, k: int) -> np.ndarray:
    """Give each empty topic one of the documents that fit worst. Of rows that are alike, only one is taken."""
    _, firsts, kinds = np.unique(documents.signatures(), return_index=True, return_inverse=True)
    if len(firsts) < k:
        raise InputError(
            f"{k} clusters were asked for, but only {len(firsts)} of the documents differ in the proportions of what "
            f"they hold. Ask for at most {len(firsts)}."
        )
    labels, sizes = labels[firsts], np.bincount(labels[firsts], minlength=k)
    empty = np.flatnonzero(sizes == 0).tolist()
    for row in np.argsort(fits[firsts], kind="stable"):
        if empty and sizes[labels[row]] > 1:
            sizes[labels[row]] -= 1
            labels[row] = empty.pop()
    return labels[kinds]


def _favour_empty(model: TopicModel, documents: Documents) -> TopicModel:
    """An auction: an empty topic raises its bias until it wins the document that is easiest to win."""
    log_odds, raised = log_odds_of(model, documents), np.zeros(model.n_clusters)
    labels, best = log_odds.argmax(axis=1), log_odds.max(axis=1)
    for _ in range(200 * model.n_clusters):
        empty = np.flatnonzero(np.bincount(labels, minlength=model.n_clusters) == 0)
        if not len(empty):
            return replace(model, bias=model.bias + raised, log_shares=model.log_shares + raised)
        topic = empty[0]
        gaps = best - log_odds[:, topic]
        nearest = gaps.min()
        beyond = gaps[gaps > nearest + 1e-7]
        raised[topic] = nearest + (0.9 * (beyond.min() - nearest) if len(beyond) else 1e-7)
        won = gaps < raised[topic]
        labels[won], best[won] = topic, log_odds[won, topic] + raised[topic]
    raise InputError(f"The documents are too alike to fill {model.n_clusters} clusters. Ask for fewer.")
