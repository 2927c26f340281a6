"""Turn the topics' sums into a frozen model in which no topic is empty."""

from dataclasses import replace

import numpy as np

from local_core.errors import ThinInputError
from local_core.methods.default.mixture import Mixture, Sample, one_hot
from local_core.methods.default.odds import TopicOdds, signatures
from local_core.methods.default.terms import emphasis, log_lift
from local_core.methods.default.vectors import discriminant


def build_model(documents: Sample, sums: list[np.ndarray], shares: np.ndarray, n_summed: int) -> TopicOdds:
    """The model of sums over `n_summed` documents, of which `documents` are a fair draw."""
    log_shares = np.log(shares, dtype=np.float64)
    model = TopicOdds(log_shares, log_shares)
    if documents.terms is not None:
        statistics = sums[0], sums[0].sum(axis=1), shares, documents.terms.occurrence
        model.log_lift, model.emphasis = log_lift(*statistics), emphasis(*statistics)
        model.sharpness = documents.terms.sharpness
    if (view := documents.vectors) is not None:
        means = sums[-1] / (shares * n_summed)
        weights, offsets = discriminant(means, view.metric(means, shares))
        model.vector_weights = view.axes @ weights
        model.bias = log_shares + offsets - view.centre @ model.vector_weights
    return model


def log_odds_of(model: TopicOdds, documents: Sample) -> np.ndarray:
    return model.log_odds(*documents.rows)


def freeze(documents: Sample, mixture: Mixture, k: int) -> TopicOdds:
    """A model of exactly k topics, each the first choice of some document."""
    n = len(documents.features)
    model = build_model(documents, mixture.sums, mixture.shares, n)
    log_odds = log_odds_of(model, documents)
    labels = log_odds.argmax(axis=1)
    if len(np.unique(labels)) < k:
        labels = _reseed(documents, labels, model.fit_of(log_odds), k)
        mixture = documents.refine(one_hot(labels, k), sweeps=0)
        model = build_model(documents, mixture.sums, mixture.shares, n)
        log_odds = log_odds_of(model, documents)
    return settle(model, documents, log_odds, labels)


def freeze_large(documents: Sample, mixture: Mixture, least_size: float) -> TopicOdds:
    """A model without the topics that fewer than `least_size` documents choose. These go to their next best."""
    while True:
        model = build_model(documents, mixture.sums, mixture.shares, len(documents.features))
        log_odds = log_odds_of(model, documents)
        labels = log_odds.argmax(axis=1)
        sizes = np.bincount(labels, minlength=model.n_clusters)
        if sizes.min() >= least_size or len(sizes) == 1:
            return settle(model, documents, log_odds, labels)
        # The smallest go first, since their documents may lift another above the limit.
        kept = np.sort(np.argsort(-sizes, kind="stable")[: min(np.count_nonzero(sizes), len(sizes) - 1)])
        mixture = documents.refine(one_hot(log_odds[:, kept].argmax(axis=1), len(kept)), sweeps=0)


def settle(model: TopicOdds, documents: Sample, log_odds: np.ndarray, labels: np.ndarray) -> TopicOdds:
    """Fit the model's scales to its log odds. If it leaves a topic empty, pin documents by `labels`, which fill all."""
    k, pinned = model.n_clusters, None
    if len(np.unique(log_odds.argmax(axis=1))) < k:
        margins = np.where(labels[:, None] == np.arange(k), log_odds - log_odds.max(axis=1, keepdims=True), -np.inf)
        pinned = signatures(*documents.rows)[margins.argmax(axis=0)]
    return with_spread(replace(model, pinned=pinned), log_odds)


def with_spread(model: TopicOdds, log_odds: np.ndarray) -> TopicOdds:
    return replace(model, usual_spread=max(float(np.median(log_odds.std(axis=1))), 1e-3))


def _reseed(documents: Sample, labels: np.ndarray, fits: np.ndarray, k: int) -> np.ndarray:
    """Give each empty topic one of the documents that fit worst. Rows that no model can tell apart move as one."""
    _, firsts, kinds = np.unique(signatures(*documents.rows), return_index=True, return_inverse=True)
    if len(firsts) < k:
        raise ThinInputError(
            f"{k} clusters were asked for, but the documents hold only {len(firsts)} different mixes of terms or "
            f"directions of vectors. Ask for at most {len(firsts)}."
        )
    labels, sizes = labels[firsts], np.bincount(labels[firsts], minlength=k)
    empty = np.flatnonzero(sizes == 0).tolist()
    for row in np.argsort(fits[firsts], kind="stable"):
        if empty and sizes[labels[row]] > 1:
            sizes[labels[row]] -= 1
            labels[row] = empty.pop()
    return labels[kinds]
