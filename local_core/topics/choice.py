"""Choose the number of topics: where further ones start to add little information."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from local_core.topics.merging import cut_tree, likeness_order
from local_core.topics.mixture import Documents
from local_core.topics.search import fine_topics, side_by_side
from local_core.topics.starts import coordinates
from local_core.verdict import Features

_SCALES = ((6, 12), (20, 40), (60, 150))
"""The dimensions and the number of fine topics of each survey."""
_WIDEST = (200, 600)
"""One more survey, for when information is still growing at the end of the others."""
_CHORD = 1.05
_TOLERANCE = 0.01
"""Scores within about this share of the greatest information count as equal."""
_ABOVE_CHANCE = 1.2
_GRID = np.unique([*range(2, 13), *np.geomspace(12.5, 400, 31).round()]).astype(int)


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
    """From 0, when a number half as large again or a third smaller does as well, to 1."""
    has_topics: bool


def _survey(documents: Documents, points: list[np.ndarray], scale: tuple[int, int]) -> dict[int, float]:
    """The information at several cuts through trees of fine topics."""
    n = len(documents.features)
    count = min(scale[1], max(n // 3, min(n // 2, 6)))
    fine, _ = fine_topics(documents, points, min(scale[0], count), count)
    likeness, count = documents.likeness(fine), len(fine.shares)
    trees = [likeness_order(likeness, fine.shares, evenness) for evenness in (0.1, 0.3)]
    ks = [k for k in _GRID.tolist() if count / 12 <= k <= 0.75 * count]
    return {k: max(documents.information(fine.shares, fine.sums, cut_tree(tree, k)) for tree in trees) for k in ks}


def _shuffled(documents: Documents) -> Features:
    """Documents like these but for the topics: terms dealt out at random, and vectors from one bell curve."""
    random, counts, vectors = np.random.default_rng(0), documents.features.counts, None
    if counts is not None:
        order = random.permutation(counts.nnz)
        counts = sparse.csr_array((counts.data[order], counts.indices[order], counts.indptr.copy()), counts.shape)
        counts.sum_duplicates()
    if (view := documents.vectors) is not None:
        vectors = view.centre + (random.standard_normal(view.points.shape) * np.sqrt(view.variances)) @ view.axes.T
    return Features(counts, vectors)


def _best_of(surveys: list[dict[int, float]]) -> tuple[np.ndarray, np.ndarray]:
    ks = sorted({k for survey in surveys for k in survey})
    return np.array(ks), np.array([max(survey.get(k, 0) for survey in surveys) for k in ks])


def choose_k(documents: Documents, points: list[np.ndarray]) -> tuple[int, TopicChoice]:
    """`points` are the documents' coordinates in `SURVEY_DIMENSIONS` dimensions."""
    n = len(documents.features)

    def survey(scale: tuple[int, int] | None) -> dict[int, float]:
        if scale is not None:
            return _survey(documents, points, scale)
        by_chance = Documents(_shuffled(documents), 1)
        return _survey(by_chance, coordinates(by_chance, _SCALES[0][0]), _SCALES[0])

    if n < 6:
        return 1, TopicChoice([1], [0.0], [], 0.0, has_topics=False)
    *surveys, chance = side_by_side(survey, [*_SCALES[::-1], None])
    ks, information = _best_of(surveys)
    if not len(ks):
        return 1, TopicChoice([1], [0.0], [], 0.0, has_topics=False)
    has_topics = sum(surveys[-1].values()) > _ABOVE_CHANCE * sum(chance.values()) + 0.005 * len(chance)
    rates = information / np.log(ks)
    if has_topics and rates[-1] > 0.95 * rates.max() and n > 3 * _SCALES[-1][1]:
        ks, information = _best_of([*surveys, _survey(documents, coordinates(documents, _WIDEST[0]), _WIDEST)])
        rates = information / np.log(ks)
    scores = (information - min(_CHORD * rates[-1], 0.97 * rates.max()) * np.log(ks)) / information.max()
    # The top of the curve is flat and noisy, so take the middle of it.
    weights = np.exp((scores - scores.max()) / _TOLERANCE)
    near_top = np.flatnonzero(scores >= scores.max() - _TOLERANCE)
    best = near_top[np.abs(np.log(ks[near_top]) - np.average(np.log(ks), weights=weights)).argmin()]
    rivals = scores[np.abs(np.log(ks / ks[best])) >= np.log(1.5) - 1e-9]
    clarity = float(np.clip((scores[best] - rivals.max(initial=-1)) / (5 * _TOLERANCE), 0, 1))
    k = int(ks[best]) if has_topics else 1
    runners_up = [other for other in ks[np.argsort(-scores, kind="stable")].tolist() if other != k][:3]
    return k, TopicChoice(ks.tolist(), scores.tolist(), runners_up, clarity * has_topics, has_topics)


SURVEY_DIMENSIONS = _SCALES[-1][0]
