"""Choose the number of topics: near the knee of the curve of information against ln k, where the starts agree.

Whether there are any is told by comparing the documents with some that are made at random.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import combinations, islice

import numpy as np
from scipy import sparse

from local_core.data.vocabulary import Features
from local_core.engine.parallel import side_by_side
from local_core.methods.base import TopicChoice
from local_core.methods.default.mixture import FoldedSample
from local_core.methods.default.search import MOST_DIMENSIONS, Cut, search, start
from local_core.methods.default.starts import coordinates
from local_core.text.sequences import reader_for
from local_core.text.settings import TermSettings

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
_CHANCE_ROWS = (150, 1000)
"""The test is made on so many rows, and on more if they show nothing."""
_SHUFFLES = 16
_CHANCE_DEVIATIONS = 4
_SURE_DEVIATIONS = 20
"""So far above chance, even a small margin shows topics. Random words have reached 15."""
_CHANCE_CHARACTERS = 400
_SWAP_ROUNDS = 3
_PHRASES_ABOVE_CHANCE = 1.2
_TEXTS_ABOVE_CHANCE = 1.3
"""Even random words of a text come together a little, as the parts of a compound do."""
_COUNTS_ABOVE_CHANCE = 1.03
_VECTORS_ABOVE_CHANCE = 1.15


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


@dataclass
class _Words:
    """The words of some documents, as numbers, one after another."""

    words: np.ndarray
    rows: np.ndarray
    """The document that each stands in."""

    @classmethod
    def of_texts(cls, texts: list[str], settings: TermSettings) -> "_Words":
        """Real words, since the terms that are cut from one Han word would always come together."""
        found = reader_for(settings).read([text[:_CHANCE_CHARACTERS] for text in texts])
        is_word = np.array([spelling.lstrip(" -") not in (".", "0") for spelling in found.spellings], bool)
        is_word &= [not spelling.startswith("-") for spelling in found.spellings]
        return cls(found.words[is_word].astype(np.int64), found.texts[is_word])

    @classmethod
    def of_counts(cls, counts: sparse.csr_array) -> "_Words":
        entries = counts.tocoo()
        return cls(entries.col.astype(np.int64), entries.row.astype(np.int64))

    def shared(self) -> "_Words":
        """Each document's words once, without those that no other document has."""
        width = self.words.max(initial=0) + 1
        rows, words = np.divmod(np.unique(self.rows * width + self.words), width)
        is_shared = np.bincount(words)[words] > 1
        return _Words(np.unique(words[is_shared], return_inverse=True)[1], rows[is_shared])


def _recurring_pairs(found: _Words) -> float:
    """How many different pairs of neighbouring words occur in more than one document."""
    width, n_rows = found.words.max() + 1, found.rows.max() + 1
    places = (found.words[:-1] * width + found.words[1:]) * n_rows + found.rows[1:]
    pairs = np.unique(places[found.rows[:-1] == found.rows[1:]]) // n_rows
    return len(np.unique(pairs[1:][pairs[1:] == pairs[:-1]]))


def _reordered(found: _Words) -> Iterator[_Words]:
    """The documents, each with its own words in a random order."""
    random = np.random.default_rng(0)
    while True:
        yield _Words(found.words[np.argsort(found.rows + random.random(len(found.rows)))], found.rows)


def _togetherness(found: _Words) -> float:
    """How often two documents that share a word share a second one. Rare words count for more."""
    held_by = np.bincount(found.words)
    weights = (held_by + 1.0) ** -0.8
    held = sparse.csr_array((np.sqrt(weights)[found.words], (found.rows, found.words)))
    shared = (held @ held.T).toarray()
    np.fill_diagonal(shared, 0)
    return float(np.square(shared).sum() - np.square(weights) @ (held_by * (held_by - 1)))


def _swapped(found: _Words) -> Iterator[_Words]:
    """The documents after trading words at random, such that none gets a word twice."""
    random, words, half = np.random.default_rng(0), found.words.copy(), len(found.words) // 2
    starts = found.rows * (words.max() + 1)
    while True:
        for _ in range(_SWAP_ROUNDS):
            pairs = random.permutation(len(words))[: 2 * half].reshape(2, half)
            wanted = starts[pairs] + words[pairs[::-1]]
            _, kinds, counts = np.unique(np.append(wanted, starts + words), return_inverse=True, return_counts=True)
            pairs = pairs[:, (counts[kinds[: 2 * half]] == 1).reshape(2, half).all(axis=0)]
            words[pairs] = words[pairs[::-1]]
        yield _Words(words, found.rows)


def _beats_chance(
    measure: Callable[[_Words], float], found: _Words, shuffles: Callable[[_Words], Iterator[_Words]], factor: float
) -> bool:
    if not len(found.words):
        return False
    by_chance = list(map(measure, islice(shuffles(found), 1, _SHUFFLES + 1)))
    mean, deviation = np.mean(by_chance), np.std(by_chance)
    margin = np.clip((factor - 1) * mean, _CHANCE_DEVIATIONS * deviation, _SURE_DEVIATIONS * deviation)
    return bool(measure(found) > mean + margin + 1e-9)


def _information_rate(vectors: np.ndarray) -> float:
    """The most that a few topics say about the vectors, for each nat of ln k."""
    documents, (dimensions, count) = FoldedSample(Features(None, vectors), 1), SURVEYS[-1]
    count = min(count, max(len(vectors) // 2, 1))
    ks = list(range(2, max(count * 3 // 4, 2) + 1))
    cuts = start(documents, coordinates(documents, dimensions), dimensions, count, ks)
    return max(cut.information / np.log(k) for k, cut in zip(ks, cuts, strict=True))


def _vectors_are_clustered(vectors: np.ndarray) -> bool:
    """More so than vectors from one bell curve of the same shape."""
    view = FoldedSample(Features(None, vectors), 1).vectors
    assert view is not None
    noise = np.random.default_rng(0).standard_normal(view.points.shape) * np.sqrt(view.variances)
    by_chance = _information_rate(view.centre + noise @ view.axes.T)
    return bool(_information_rate(vectors) > _VECTORS_ABOVE_CHANCE * by_chance + 0.005)


def has_topics(features: Features, texts: list[str], settings: TermSettings | None) -> bool:
    """Whether phrases recur, words occur together, or vectors are clustered, beyond chance.

    The words are taken from `texts`, a sample in hash order, or from the counts if there are none.
    """
    for n_rows in _CHANCE_ROWS:
        if texts and settings is not None:
            found, factor = _Words.of_texts(texts[:n_rows], settings), _TEXTS_ABOVE_CHANCE
            if _beats_chance(_recurring_pairs, found, _reordered, _PHRASES_ABOVE_CHANCE):
                return True
        elif features.counts is not None:
            found, factor = _Words.of_counts(features.counts[:n_rows]), _COUNTS_ABOVE_CHANCE
        else:
            break
        if _beats_chance(_togetherness, found.shared(), _swapped, factor):
            return True
    return features.vectors is not None and _vectors_are_clustered(features.vectors[: _CHANCE_ROWS[-1]])
