"""What a model learns from a batch: new words, new topics and new subtopics."""

from dataclasses import replace

import numpy as np

from local_core.data.blocks import concatenate_blocks
from local_core.engine.stage import Partial
from local_core.methods.default.constraints import NEVER
from local_core.methods.default.fit import divide_topic
from local_core.methods.default.novelty import FEWEST_NEW, Comparison, Novelty
from local_core.methods.repeats import NOTHING, set_apart
from local_core.steering.growth import boilerplate_terms, grown_vocabulary
from local_core.steering.relearning import Relearning
from local_core.topics.batches import Batch
from local_core.topics.memory import Rows
from local_core.topics.model import Model
from local_core.topics.numbering import ASIDE
from local_core.topics.repeats import REPEATED, Repeats
from local_core.topics.rule import Divider
from local_core.topics.table import NEW

RECENT_SHARE = 0.15
"""The latest small batches are judged together, up to this share of all documents, so that a trickle is found too."""
UPDATE_SWEEPS = 2


def learn(model: Model, memory: Rows, census: Partial, n_earlier: int) -> Model:
    """The model with the batch's words, and with its new topics and subtopics."""
    sample = [Rows.of(piece).block for piece in census["sample"]]
    both = concatenate_blocks([memory.block, *sample])
    both = both.take(np.unique(both.keys, return_index=True)[1])
    ignored = boilerplate_terms(model, census)
    apart = set_apart(census, None, model.filed.keys) if census["excerpts"] else NOTHING
    vocabulary = grown_vocabulary(model, n_earlier, census, ignored, apart.terms)
    model = _with_repeats(model, apart.repeats)
    known = Relearning(model, both, vocabulary)
    is_old = np.isin(known.block.keys, memory.keys)

    def refined(stays: np.ndarray) -> np.ndarray:
        memberships = known.memberships
        priors = NEVER * (1 - memberships) * (stays & (known.clusters >= 0))[:, None]
        return known.constrained().refine(memberships, UPDATE_SWEEPS, priors)

    # A guided topic may have waited for this batch, and its documents are then no novelty.
    is_waiting = np.bincount(known.clusters[known.clusters >= 0], minlength=len(known.targets)) == 0
    if is_waiting.any():
        chosen = refined(is_old).argmax(axis=1)
        known.clusters = np.where(is_waiting[chosen], chosen, known.clusters)
    rows = np.flatnonzero(~np.append(is_waiting, False)[known.clusters])
    telling = known.features.without(np.isin(vocabulary.terms, ignored))
    is_past = is_old & (
        model.filed.batches_of(known.block.keys) < _first_recent(model.batches, int(census["totals"][0]))
    )
    comparison = Comparison(telling[rows], is_past[rows], known.clusters[rows], known.parts[rows], known.weight)
    is_new = np.zeros(len(is_old), bool)
    for novelty in comparison.novelties():
        # Earlier batches stay as they were filed, so this one must have some of it.
        if np.count_nonzero(~is_old[core := rows[novelty.core]]) > 1:
            model, is_new[core] = _with_novelty(model, known, replace(novelty, rows=rows[novelty.rows])), True
    return known.taught(model, known.constrained(), refined(is_old | is_new))


def _first_recent(batches: list[Batch], n_added: int) -> int:
    """The number of the earliest batch that is judged together with the one that is being added."""
    room, first = RECENT_SHARE * sum(batch.size for batch in batches) - n_added, len(batches)
    while first > 1 and not batches[first - 1].had_news and (room := room - batches[first - 1].size) >= 0:
        first -= 1
    return first


def _with_novelty(model: Model, known: Relearning, novelty: Novelty) -> Model:
    """The model with rows for it. `known` gets its documents' new places."""
    rows, home = novelty.rows, novelty.home
    if novelty.grown is not None:
        known.clusters[rows] = home
        known.parts[rows] = novelty.grown if novelty.grown >= 0 else known.parts[rows]
    elif model.subtopics and novelty.is_corner and home >= 0 and known.targets[home] != ASIDE:
        model = _with_subtopics(model, known, rows, home, np.zeros(len(rows), np.int64))
    elif novelty.is_large:
        # Several new things may be alike only in being unlike the old, as in another language.
        usual_size = len(known.features) / (len(known.targets) + 1)
        topics = _divided(model, known, rows, max(int(len(rows) / usual_size), 1))
        for topic in np.argsort(-np.bincount(topics), kind="stable"):
            model = _with_topic(model, known, rows[topics == topic])
    return model


def _with_topic(model: Model, known: Relearning, rows: np.ndarray) -> Model:
    cluster, known.targets = len(known.targets), np.append(known.targets, model.n_clusters)
    known.clusters[rows] = cluster
    model = replace(model, topics=model.topics.with_rows([""], NEW))
    return _with_subtopics(model, known, rows, cluster, _divided(model, known, rows)) if model.subtopics else model


def _with_subtopics(model: Model, known: Relearning, rows: np.ndarray, cluster: int, labels: np.ndarray) -> Model:
    assert model.subtopics is not None
    known.clusters[rows], known.parts[rows], count = cluster, len(model.subtopics) + labels, labels.max() + 1
    return replace(model, subtopics=model.subtopics.with_rows([""] * count, NEW, known.targets[[cluster] * count]))


def _divided(model: Model, known: Relearning, rows: np.ndarray, k: int | None = None) -> np.ndarray:
    """A label for each row: up to k parts, or else subtopics of the usual size."""
    inside, least = known.features[rows], model.parameters.get("min_topic_size") or FEWEST_NEW
    columns, classifier = divide_topic(inside, len(known.features), least, known.weight, k)
    return Divider(columns, classifier, np.arange(classifier.n_clusters)).subtopics(inside)


def _with_repeats(model: Model, messages: Repeats) -> Model:
    """Each much-repeated message that the model has not met is a topic of its own."""
    old, keys = model.repeats, np.setdiff1d(messages.keys, model.repeats.keys)
    topics, order = model.n_clusters + np.arange(len(keys)), np.argsort(np.append(old.keys, keys))
    repeats = Repeats(np.append(old.keys, keys)[order], np.append(old.targets, topics)[order])
    if model.subtopics is not None and old.subtopics is not None:
        repeats.subtopics = np.append(old.subtopics, len(model.subtopics) + np.arange(len(keys)))[order]
        model = replace(model, subtopics=model.subtopics.with_rows([""] * len(keys), REPEATED, topics))
    return replace(model, repeats=repeats, topics=model.topics.with_rows([""] * len(keys), REPEATED))
