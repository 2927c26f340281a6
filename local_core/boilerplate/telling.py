"""Whether a passage tells anything about the rest of the texts that hold it."""

import numpy as np
from scipy import sparse

from local_core.boilerplate.units import CHARACTER, WORD, Units

_SHUFFLES = 30
_LEAST_DEVIATIONS = 3.0
_LEAST_ODDS = 1.5
_LEAST_LIFT = 1.25
_RARE_WORDS = 0.3
"""In natural text at least this share of the distinct words is used only once."""


class Words:
    """Which texts hold which words, for any choice of the units. A Chinese word is two characters in a row."""

    def __init__(self, units: Units) -> None:
        self._units, self.n_texts = units, len(units.borders) - 1
        weights, keys = units.word_weights, units.keys
        is_character = weights == CHARACTER
        self._is_pair = is_character & np.roll(is_character, -1) & ~units.ends_clause
        self._is_word = self._is_pair | (weights == WORD)
        words = np.where(self._is_pair, keys * np.uint64(3) + np.roll(keys, -1), keys)
        self._columns = np.unique(words, return_inverse=True)[1]

    def of_span(self, start: int, stop: int) -> np.ndarray:
        return self._columns[start:stop][self._is_word[start:stop]]

    def table(self, chosen: np.ndarray) -> sparse.csr_array:
        """Texts by words, with 1 where the word is among the text's chosen units."""
        places = np.flatnonzero(chosen & self._is_word & (np.roll(chosen, -1) | ~self._is_pair))
        entries = np.ones(len(places), bool), (self._units.text_of[places], self._columns[places])
        return sparse.csr_array(entries, shape=(self.n_texts, self._columns.max() + 1)).astype(np.float64)

    def could_have_topics(self, chosen: np.ndarray) -> bool:
        """False for a few words in random order: none is rare, and one half of a text tells nothing of the other."""
        units = self._units
        if np.mean(np.unique(units.keys[chosen], return_counts=True)[1] == 1) >= _RARE_WORDS:
            return True
        before = np.cumsum(chosen)
        middles = (before[units.borders[:-1]] + before[units.borders[1:]]) // 2
        # A Chinese word must not reach into both halves.
        offsets, gap = before - middles[units.text_of], units.weights == CHARACTER
        first, second = self.table(chosen & (offsets + gap <= 0)).T.tocsr(), self.table(chosen & (offsets > 0))
        rows = np.flatnonzero(np.diff(second.indptr))
        tables = ((first[:, rows] @ second[np.roll(rows, shift)]).data for shift in _shifts(len(rows)))
        pairs = np.array([counts @ (counts - 1) for counts in tables])
        return len(pairs) > 1 and bool(pairs[0] > _LEAST_LIFT * pairs[1:].mean() + 2 * pairs[1:].std())


def _shifts(n_texts: int) -> np.ndarray:
    """0, and then the shifts that pair texts at random, since the sample is in a random order."""
    return np.unique(np.linspace(0, n_texts, _SHUFFLES + 1, endpoint=False).astype(int))


def tells(rests: sparse.csr_array, holders: np.ndarray, own_words: np.ndarray) -> bool:
    """Whether the rests of the `holders` share more words, with one another or with the passage, than others do.

    Take a word of a holder's rest, and go to another text that has it. For a footer, that is a holder no more often
    than for any texts chosen at random.
    """
    n_texts, n_holders = rests.shape[0], len(holders)
    if n_texts - n_holders < 4:
        return False
    shifts = _shifts(n_texts)
    groups = np.zeros((len(shifts), n_texts))
    groups[np.arange(len(shifts))[:, None], (holders + shifts[:, None]) % n_texts] = 1
    held_by = rests.sum(axis=0)
    shared = np.flatnonzero(held_by >= 2)
    inside, held_by, is_own = groups @ rests[:, shared], held_by[shared], np.isin(shared, own_words)
    rarity = np.log(n_texts / held_by)
    steps = inside * rarity
    among = (steps * (inside - 1) / (held_by - 1)).sum(axis=1) / (steps.sum(axis=1) + 1e-9)
    to_own = steps[:, is_own].sum(axis=1) / (held_by[is_own] @ rarity[is_own] + 1e-9)
    # Holders that are longer than other texts have more of every word.
    expected = max(n_holders / n_texts, steps[0].sum() / (held_by @ rarity + 1e-9))
    return any(
        rates[0] - expected > _LEAST_DEVIATIONS * rates[1:].std() and _odds(rates[0]) > _LEAST_ODDS * _odds(expected)
        for rates in (among, to_own)
    )


def _odds(share: float) -> float:
    return share / max(1 - share, 1e-9)
