"""Rounds over all documents, as sums that give the same bits for any split."""

import numpy as np

from local_core.arrays.sums import FIXED_POINT, sum_by_cluster, to_fixed_point
from local_core.data.features import Features
from local_core.engine.parallel import one_blas_thread
from local_core.methods.default.freezing import build_model, log_odds_of, settle
from local_core.methods.default.mixture import Sample, size_shares
from local_core.methods.default.odds import TopicOdds
from local_core.methods.default.terms import term_shares
from local_core.methods.default.vectors import directions


def tally(model: TopicOdds, features: Features) -> dict[str, np.ndarray]:
    """One block's fixed-point sums for each topic. Blocks merge by addition."""
    shares = None if features.counts is None else term_shares(features.counts)
    labels = model.log_odds(shares, features.vectors).argmax(axis=1)
    members = labels[:, None] == np.arange(model.n_clusters)
    totals = {"sizes": members.sum(axis=0, dtype=np.int64)}
    if shares is not None:
        totals["terms"] = sum_by_cluster(shares, members).toarray()
    if features.vectors is not None:
        points = to_fixed_point(directions(features.vectors))
        totals["vectors"] = np.array([points[rows].sum(axis=0) for rows in members.T])
    return totals


def update(model: TopicOdds, totals: dict[str, np.ndarray], sample: Features, weight: float) -> TopicOdds:
    """The model of the merged tallies. No topic is empty on the sample."""
    sizes = totals["sizes"]
    with one_blas_thread():
        documents = Sample(sample, model.n_clusters, weight=weight)
        sums = [] if documents.terms is None else [totals["terms"].T / FIXED_POINT]
        if (view := documents.vectors) is not None:
            sums.append(view.axes.T @ (totals["vectors"].T / FIXED_POINT - np.outer(view.centre, sizes)))
        sums = [np.ascontiguousarray(part, np.float32) for part in sums]
        updated = build_model(documents, sums, size_shares(sizes), int(sizes.sum()))
    return settle(updated, documents, log_odds_of(updated, documents), log_odds_of(model, documents).argmax(axis=1))
