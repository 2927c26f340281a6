"""Tell documents with topics from noise, by comparing them with documents that are made at random."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np
from scipy import sparse

from local_core.data.vocabulary import Features
from local_core.methods.default.choice import SURVEYS
from local_core.methods.default.mixture import FoldedSample
from local_core.methods.default.search import start
from local_core.methods.default.starts import coordinates
from local_core.text.sequences import reader_for
from local_core.text.settings import TermSettings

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
