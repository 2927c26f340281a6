"""Fit the default method to the sample."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from threadpoolctl import threadpool_limits

from local_core.errors import InputError
from local_core.topics.merging import cut_tree, merge_order
from local_core.topics.model import TopicModel, directions, term_shares
from local_core.topics.rounds import fill_empty, indicator
from local_core.topics.starts import DecisionGraph, coordinates, peak_start
from local_core.verdict import Features


@dataclass
class TopicChoice:
    """How the number of topics was chosen."""

    ks: list[int]
    """The numbers that were tried, ascending."""
    scores: list[float]
    """The merit of each; higher is better."""
    runners_up: list[int]
    """The next best numbers, best first."""
    clarity: float
    """From 0 (a tie with the first runner-up) to 1."""
    has_topics: bool


@dataclass
class SampleFit:
    model: TopicModel
    peaks: DecisionGraph
    choice: TopicChoice | None
    n_iter: int


def _model(features: Features, labels: np.ndarray, k: int) -> TopicModel:
    members = indicator(labels, k)
    return TopicModel(
        None if features.counts is None else (members @ term_shares(features.counts)).toarray(),
        None if features.vectors is None else directions(members @ directions(features.vectors)),
        np.log((members.sum(axis=1) + 1) / (len(labels) + k)),
        0.5 * len(labels) / k,
        -0.1,
    )


def _refine(features: Features, labels: np.ndarray, k: int) -> tuple[float, np.ndarray]:
    """Move each fifth of the rows in turn to the topics of the other rows."""
    fits = np.zeros(len(labels))
    for step in range(15 if len(labels) >= 20 * k else 0):
        held = np.arange(len(labels)) % 5 == step % 5
        model = _model(features[~held], labels[~held], k)
        evidence = model.evidence(features[held])
        labels[held], fits[held] = (30 * evidence + model.bias).argmax(axis=1), evidence.max(axis=1)
    return float(fits.mean()), labels


def _search(features: Features, points: np.ndarray, k: int) -> tuple[float, np.ndarray, DecisionGraph]:
    found = []
    for factor in (1, 2):
        labels, graph = peak_start(
            points[:, : None if features.counts is None else factor * k], min(factor * k, len(points))
        )
        mass = _model(features, labels, len(graph.chosen)).term_mass
        if factor == 1 or mass is not None:
            labels = labels if mass is None else cut_tree(merge_order(mass), k)[labels]
            found.append((*_refine(features, labels, k), graph))
    return max(found, key=lambda candidate: candidate[0])


def fit_sample(features: Features, n_clusters: int | None, progress: Callable[[str], None]) -> SampleFit:
    """Fit distinct, non-empty rows in content-hash order. Without `n_clusters`, choose it."""
    n = len(features)
    if n_clusters is not None and not 1 <= n_clusters <= n:
        raise InputError(f"Cannot make {n_clusters} clusters of {n} distinct documents. Ask for 1 to {n}.")
    ks = [n_clusters] if n_clusters else [k for k in (2, 3, 4, 6, 9, 14, 20) if k <= n // 3] or [1]
    with threadpool_limits(1):
        progress("Finding density peaks")
        points = features.vectors if features.counts is None else coordinates(features.counts, min(2 * ks[-1], 200))
        found = [_search(features, np.asarray(points), k) for k in ks]
    scores = [score / float(np.log(max(k, 2))) for k, (score, _, _) in zip(ks, found, strict=True)]
    best, *others = np.argsort(-np.array(scores), kind="stable")
    _, labels, graph = found[best]
    clarity = float(np.clip(1 - scores[others[0]] / (scores[best] + 1e-9), 0, 1)) if others else 1.0
    choice = None if n_clusters else TopicChoice(ks, scores, [ks[i] for i in others[:3]], clarity, ks[best] > 1)
    return SampleFit(fill_empty(_model(features, labels, ks[best]), features), graph, choice, 3)
