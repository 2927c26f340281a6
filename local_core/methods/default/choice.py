"""Choose the number of topics: near the knee of the curve of information against ln k, where the starts agree."""

from itertools import combinations

import numpy as np

from local_core.engine.parallel import side_by_side
from local_core.methods.base import TopicChoice
from local_core.methods.default.mixture import FoldedSample
from local_core.methods.default.search import MOST_DIMENSIONS, Cut, search, start
from local_core.methods.default.starts import coordinates

SURVEYS = ((60, 150), (45, 75), (20, 60), (30, 50), (12, 40), (20, 30), (10, 20), (6, 12))
"""The dimensions and the number of fine topics of each start. The slowest come first, so that threads end together."""
_WIDE_SURVEYS = ((MOST_DIMENSIONS, 600), (MOST_DIMENSIONS, 400))
_CHANCE_AGREEMENT = 0.5
_GRID = [*range(2, 15), 16, 18, 20, 22, 25, *np.geomspace(28, 400, 24).round().astype(int).tolist()]
_CHORD_STEEPNESS = 1.04
"""The curve is measured from its chord, made this much steeper."""
_TOPIC_COST = 0.2
"""Each topic costs as much information as this many documents hold, which matters only in a small corpus."""
_AGREEMENT_WEIGHT = 0.2
"""Full agreement among the starts is worth this share of the greatest information."""
_AGREEMENT_ROWS = 2000
_USABLE_NUMBERS = (5, 25)
_FEW_COST = 0.45
"""Too few topics cost this share of the information that they miss, times the squared log of how many times too few."""
_MANY_COST = 0.06
_SCORE_TEMPERATURE = 0.01
"""A number whose score is this much lower has 1/e of the weight."""
_CLEAR_LEAD = 0.05


def _survey(documents: FoldedSample, scales: tuple[tuple[int, int], ...]) -> list[dict[int, Cut]]:
    """Each start's cuts, by their number of groups: all numbers for which it has a few fine topics to a group."""
    n = len(documents.features)
    points = coordinates(documents, max(dimensions for dimensions, _ in scales))

    def cuts_of(scale: tuple[int, int]) -> dict[int, Cut]:
        count = min(scale[1], max(n // 2, 1))
        ks = [k for k in _GRID if count / 10 <= k <= max(0.75 * count, 2)]
        return dict(zip(ks, start(documents, points, min(scale[0], n), count, ks), strict=True))

    return side_by_side(cuts_of, scales, documents.workers)


def _adjusted_rand(first: np.ndarray, second: np.ndarray) -> float:
    def pairs(labels: np.ndarray) -> int:
        sizes = np.bincount(labels)
        return int(sizes @ (sizes - 1))

    by_chance = pairs(first) * pairs(second) / max(len(first) * (len(first) - 1), 1)
    most = (pairs(first) + pairs(second)) / 2
    return (pairs(first * (second.max() + 1) + second) - by_chance) / max(most - by_chance, 1)


def _agreement(cuts: list[Cut]) -> float:
    """How far the starts put the same documents together. One start alone is no evidence."""
    labels = [cut.groups[cut.fine.memberships[:_AGREEMENT_ROWS].argmax(axis=1)] for cut in cuts]
    return float(np.mean([_adjusted_rand(*pair) for pair in combinations(labels, 2)] or 0))


class _Curve:
    """What the starts say about each number of topics."""

    def __init__(self, starts: list[dict[int, Cut]]) -> None:
        self.ks = np.array(sorted(set().union(*starts)))
        self.cuts = [[cuts[k] for cuts in starts if k in cuts] for k in self.ks]
        self.information = np.array([np.mean(sorted(cut.information for cut in cuts)[-3:]) for cuts in self.cuts])
        self.rates = self.information / np.log(self.ks)
        self.agreement = np.array(list(map(_agreement, self.cuts)))

    @property
    def goes_on(self) -> bool:
        """Whether there are many topics and no broad ones: the curve is straight, and the starts join at random."""
        is_straight = self.rates[-1] > 0.95 * self.rates.max()
        return is_straight and self.agreement[self.ks <= _USABLE_NUMBERS[1]].max() < _CHANCE_AGREEMENT

    def scores(self, n: int) -> np.ndarray:
        """The height of the curve above its chord, as a share of the greatest information, and the other evidence."""
        ks, (fewest, most) = self.ks, _USABLE_NUMBERS
        shares = self.information / self.information.max()
        chord = min(_CHORD_STEEPNESS * self.rates[-1], 0.97 * self.rates.max()) * np.log(ks) / self.information.max()
        costs = _TOPIC_COST * ks / n + _MANY_COST * (ks > most)
        costs += _FEW_COST * np.log(fewest / ks).clip(min=0) ** 2 * (1 - shares)
        agreement = np.convolve(np.pad(self.agreement, 1, "edge"), [0.25, 0.5, 0.25], "valid")
        return shares - chord + _AGREEMENT_WEIGHT * agreement - costs


def choose_k(documents: FoldedSample, has_topics: bool) -> tuple[list[Cut], TopicChoice]:
    """The starts' cuts into the best number of groups, which is 1 if there are no topics, and the evidence.

    All numbers are runners-up for now, since tiny topics may yet be given up.
    """
    n, starts = len(documents.features), _survey(documents, SURVEYS)
    curve = _Curve(starts)
    if has_topics and n > 3 * SURVEYS[0][1] and curve.goes_on:
        curve = _Curve(starts + _survey(documents, _WIDE_SURVEYS))
    ks, scores = curve.ks, curve.scores(n)
    # The top of the curve is flat and noisy, so take the middle of it.
    weights = np.exp((scores - scores.max()) / _SCORE_TEMPERATURE)
    best = np.abs(np.log(ks) - np.average(np.log(ks), weights=weights)).argmin()
    rivals = scores[(ks >= 1.5 * ks[best]) | (1.5 * ks <= ks[best])]
    clarity = float(np.clip((scores[best] - rivals.max(initial=-1)) / _CLEAR_LEAD, 0, 1)) if has_topics else 0.0
    runners_up = ks[np.argsort(-scores, kind="stable")].tolist()
    choice = TopicChoice(ks.tolist(), scores.tolist(), runners_up, clarity, has_topics)
    return curve.cuts[best] if has_topics else search(documents, 1), choice
