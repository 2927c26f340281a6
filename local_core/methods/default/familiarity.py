"""Fit the limit below which a document is unfamiliar.

A model fits its own documents better than any others. So the limit is set on documents that were left out.
"""

from dataclasses import replace

import numpy as np

from local_core.arrays.rows import with_values
from local_core.data.features import Features
from local_core.methods.default.constants import CALIBRATION_ROWS, FOLDS, LEAST_FIT, MIN_DOCUMENTS, MOST_UNFAMILIAR
from local_core.methods.default.freezing import build_model, log_odds_of
from local_core.methods.default.mixture import Sample, one_hot, size_shares
from local_core.methods.default.odds import TopicOdds
from local_core.methods.default.terms import term_shares


def calibrate(model: TopicOdds, documents: Sample) -> tuple[TopicOdds, TopicOdds]:
    """The model for new documents, and one that finds the same share of its own documents unfamiliar."""
    if model.n_clusters == 1:
        return model, model
    log_odds = log_odds_of(model, documents)
    own, left_out = (
        model.fit_of(log_odds),
        _fits_when_left_out(documents, one_hot(log_odds.argmax(1), model.n_clusters)),
    )
    if not len(left_out) or (usual := float(np.median(left_out))) <= 0:
        return model, model
    limit = min(LEAST_FIT * usual, float(np.quantile(left_out, MOST_UNFAMILIAR, method="lower")))
    own_limit = float(np.sort(own)[round(np.mean(left_out < limit) * len(own))])
    return replace(model, least_fit=limit), replace(model, least_fit=own_limit)


def _fits_when_left_out(documents: Sample, memberships: np.ndarray) -> np.ndarray:
    """Of the rows of some folds, each under the model of all other folds. Rows with no known term are passed over."""
    features, n = documents.features, len(memberships)
    totals, sizes = documents.sums(memberships), memberships.sum(axis=0)
    held_by = (
        None if features.counts is None else np.bincount(features.counts.indices, minlength=features.counts.shape[1])
    )
    step, fits = min(-(-n // (2 * FOLDS)), CALIBRATION_ROWS // 2), []
    for start in range(0, min(n, CALIBRATION_ROWS), step):
        rows = slice(start, start + step)
        part = memberships[rows]
        sums = [total - own for total, own in zip(totals, documents.sums(part, rows), strict=True)]
        if documents.terms is not None:
            np.maximum(sums[0], 0, out=sums[0])
        rest = build_model(documents, sums, size_shares(sizes - part.sum(axis=0)), max(n - len(part), 1))
        seen = features[rows] if held_by is None else _on_known_terms(features[rows], held_by)
        fits.append(rest.fit_of(rest.log_odds(None if seen.counts is None else term_shares(seen.counts), seen.vectors)))
    return np.concatenate(fits)


def _on_known_terms(features: Features, held_by: np.ndarray) -> Features:
    """Without the terms that the vocabulary has only because of these rows."""
    counts = features.counts
    assert counts is not None
    is_known = held_by - np.bincount(counts.indices, minlength=len(held_by)) >= MIN_DOCUMENTS
    known = Features(with_values(counts, counts.data * is_known[counts.indices]), features.vectors)
    return known if features.vectors is not None else known[np.flatnonzero(counts @ is_known)]
