"""Choose the number of topics: the knee of the curve of information against ln k."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from local_core.data.features import Features
from local_core.engine.parallel import side_by_side
from local_core.methods.base import TopicChoice
from local_core.methods.default.constants import (
    ABOVE_CHANCE,
    CHORD,
    CLEAR_LEAD,
    GRID,
    MIDDLE,
    NARROW,
    SHORTLIST,
    TIE,
    TOPIC_COST,
    WIDE,
    WIDEST,
)
from local_core.methods.default.mixture import Mixture, Sample, one_hot
from local_core.methods.default.search import fine_topics
from local_core.methods.default.starts import coordinates
from local_core.model.tree import cut_tree, likeness_order


@dataclass
class _Cut:
    """Fine topics in k groups."""

    information: float
    fine: Mixture
    groups: np.ndarray


def _survey(documents: Sample, points: list[np.ndarray], scale: tuple[int, int]) -> list[tuple[int, _Cut]]:
    """Cuts through two trees of fine topics."""
    n = len(documents.features)
    count = min(scale[1], max(n // 3, min(n // 2, 6), 1))
    fine, _ = fine_topics(documents, points, min(scale[0], count), count)
    likeness, count = documents.likeness(fine), len(fine.shares)
    trees = [likeness_order(likeness, fine.shares, evenness) for evenness in (0.1, 0.3)]
    cuts = [(k, cut_tree(tree, k)) for k in GRID if count / 12 <= k <= max(0.75 * count, 2) for tree in trees]
    return [(k, _Cut(documents.information(fine.shares, fine.sums, groups), fine, groups)) for k, groups in cuts]


def _without_topics(documents: Sample) -> Sample:
    """Documents like these, but with their terms dealt out at random and their vectors from one bell curve."""
    random, counts, vectors = np.random.default_rng(0), documents.features.counts, None
    if counts is not None:
        order = random.permutation(counts.nnz)
        counts = sparse.csr_array((counts.data[order], counts.indices[order], counts.indptr.copy()), counts.shape)
        counts.sum_duplicates()
    if (view := documents.vectors) is not None:
        vectors = view.centre + (random.standard_normal(view.points.shape) * np.sqrt(view.variances)) @ view.axes.T
    return Sample(Features(counts, vectors), 1)


def _best_rate(survey: list[tuple[int, _Cut]]) -> float:
    return float(max(cut.information / np.log(k) for k, cut in survey))


def _curve(found: list[tuple[int, _Cut]]) -> tuple[np.ndarray, list[_Cut], np.ndarray]:
    """Each k, its best cut, and that cut's information for each nat of ln k."""
    best = dict(sorted(found, key=lambda pair: (pair[0], pair[1].information)))
    return np.array(list(best)), list(best.values()), np.array([cut.information / np.log(k) for k, cut in best.items()])


def _scores(documents: Sample, ks: np.ndarray, cuts: list[_Cut], rates: np.ndarray) -> np.ndarray:
    """The height of the curve above its chord, as a share of the greatest information."""

    def refined(cut: _Cut) -> float:
        mixture = documents.refine(cut.fine.memberships @ one_hot(cut.groups, cut.groups.max() + 1), sweeps=2)
        return documents.information(mixture.shares, mixture.sums)

    information = rates * np.log(ks)
    chord = min(CHORD * rates[-1], 0.97 * rates.max()) * np.log(ks)
    chord += TOPIC_COST * information.max() * ks / len(documents.features)
    shortlist = np.argsort(chord - information, kind="stable")[:SHORTLIST]
    information[shortlist] = np.maximum(
        information[shortlist], side_by_side(refined, [cuts[i] for i in shortlist], documents.workers)
    )
    return (information - chord) / information.max()


def choose_k(documents: Sample, points: list[np.ndarray]) -> tuple[int, TopicChoice]:
    """The number of topics, 1 if there are none. `points` are the coordinates in `SURVEY_DIMENSIONS` dimensions."""

    def survey(scale: tuple[int, int] | None) -> list[tuple[int, _Cut]]:
        if scale is not None:
            return _survey(documents, points, scale)
        shuffled = _without_topics(documents)
        return _survey(shuffled, coordinates(shuffled, NARROW[0]), NARROW)

    wide, by_chance, middle, narrow = side_by_side(survey, [WIDE, None, MIDDLE, NARROW], documents.workers)
    has_topics = _best_rate(narrow) > ABOVE_CHANCE * _best_rate(by_chance) + 0.005
    found = narrow + middle + wide
    ks, cuts, rates = _curve(found)
    if has_topics and rates[-1] > 0.95 * rates.max() and len(documents.features) > 3 * WIDE[1]:
        ks, cuts, rates = _curve(found + _survey(documents, coordinates(documents, WIDEST[0]), WIDEST))
    scores = _scores(documents, ks, cuts, rates)
    # The top of the curve is flat and noisy, so take the middle of it.
    top = np.flatnonzero(scores >= scores.max() - TIE)
    best = top[(len(top) - 1) // 2]
    rivals = scores[(ks >= 1.5 * ks[best]) | (1.5 * ks <= ks[best])]
    clarity = float(np.clip((scores[best] - rivals.max(initial=-1)) / CLEAR_LEAD, 0, 1)) if has_topics else 0.0
    k = int(ks[best]) if has_topics else 1
    runners_up = [other for other in ks[np.argsort(-scores, kind="stable")].tolist() if other != k][:3]
    return k, TopicChoice(ks.tolist(), scores.tolist(), runners_up, clarity, has_topics)
