"""Whether a passage tells anything about the rest of the texts that hold it."""

import numpy as np
from scipy import sparse

from local_core.boilerplate.units import CHARACTER, WORD, Units

_SHUFFLES = 30
_LEAST_DEVIATIONS = 3.0
_LEAST_ODDS = 1.5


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


def tells(rests: sparse.csr_array, holders: np.ndarray, own_words: np.ndarray) -> bool:
    """Whether the rests of the `holders` share more words, with one another or with the passage, than others do.

    Take a word of a holder's rest, and go to another text that has it. For a footer, that is a holder no more often
    than for any texts chosen at random. Such choices are made by shifting the holders along the sample's random order.
    """
    n_texts, n_holders = rests.shape[0], len(holders)
    if n_texts - n_holders < 4:
        return False
    shifts = np.unique(np.linspace(0, n_texts, _SHUFFLES + 1, endpoint=False).astype(int))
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
