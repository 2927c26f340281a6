"""Rounds over all documents, as sums that give the same bits for any split."""

import dataclasses

import numpy as np
from scipy import sparse

from local_core.errors import InputError
from local_core.topics.model import TopicModel, directions, term_shares
from local_core.verdict import Features

_ONE = 2.0**24


def indicator(labels: np.ndarray, k: int, dtype: type = np.float32) -> sparse.csr_array:
    """Clusters by documents."""
    return sparse.csr_array((np.ones(len(labels), dtype), (labels, np.arange(len(labels)))), (k, len(labels)))


def tally(model: TopicModel, features: Features) -> dict[str, np.ndarray]:
    """One block's fixed-point sums for each topic. Blocks merge by addition."""
    members = indicator(model.classify(features).labels, model.n_clusters, np.int64)
    totals = {"sizes": members.sum(axis=1)}
    if features.counts is not None:
        totals["terms"] = (members @ (term_shares(features.counts) * _ONE).rint().astype(np.int64)).toarray()
    if features.vectors is not None:
        totals["vectors"] = members @ np.rint(directions(features.vectors) * _ONE).astype(np.int64)
    return totals


def update(model: TopicModel, totals: dict[str, np.ndarray], sample: Features) -> TopicModel:
    """The model of the merged tallies, or the previous one if that would leave a topic empty on the sample."""
    sizes = totals["sizes"] + 1
    updated = dataclasses.replace(
        model,
        term_mass=totals["terms"] / _ONE if "terms" in totals else None,
        centres=directions(totals["vectors"]) if "vectors" in totals else None,
        bias=np.log(sizes / sizes.sum()),
    )
    return updated if len(np.unique(updated.classify(sample).labels)) == model.n_clusters else model


def fill_empty(model: TopicModel, sample: Features) -> TopicModel:
    """Raise the bias of empty topics until each has a document."""
    logits = 30 * model.evidence(sample)
    bias = model.bias.copy()
    for _ in range(20 * model.n_clusters):
        biased = logits + bias
        empty = np.flatnonzero(np.bincount(biased.argmax(axis=1), minlength=len(bias)) == 0)
        if not len(empty):
            return dataclasses.replace(model, bias=bias)
        bias[empty[0]] += (biased.max(axis=1) - biased[:, empty[0]]).min() + 1e-3
    raise InputError(f"The documents are too alike to fill {len(bias)} clusters. Ask for fewer.")
