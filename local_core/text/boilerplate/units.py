"""A batch of texts as one array of units: words, Chinese characters and numbers. Saved models depend on these rules.

Case and punctuation are left out, and all numbers are alike, so a passage is recognised whatever its date or layout.
"""

import functools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from local_core.arrays import find_keys, scramble

WORD = 3
"""The weight of a word or a number. Lengths are measured in weights."""
CHARACTER = 2

Shingles = tuple[np.ndarray, np.ndarray, np.ndarray]
"""Spans of units: their starts, their stops and their hashes."""

_SPACE, _MARK, _END, _HAN, _LOWER, _UPPER, _DIGIT = range(7)
_NUMBER = np.uint64(1)
_LAST_CODE = 0xFFFF
_BASE = 0x9E3779B97F4A7C15


@functools.cache
def _kinds() -> np.ndarray:
    characters = np.arange(_LAST_CODE + 1, dtype="<u4").view("<U1")
    kinds = np.where(np.char.isalpha(characters), _LOWER, _MARK).astype(np.uint8)
    kinds[np.char.isdigit(characters)] = _DIGIT
    kinds[ord("A") : ord("Z") + 1] = _UPPER
    kinds[0x3400:0xA000] = _HAN
    kinds[[ord(" "), ord("'"), ord("’"), 0xA0]] = _SPACE
    kinds[0] = _END
    return kinds


@dataclass
class Units:
    """One entry for each unit. A border, of weight 0, stands before the first text and after each."""

    joined: str
    keys: np.ndarray
    weights: np.ndarray
    starts: np.ndarray
    """With `stops`: where it is in `joined`."""
    stops: np.ndarray
    ends_clause: np.ndarray
    is_capital: np.ndarray

    @classmethod
    def of(cls, texts: Sequence[str]) -> "Units":
        joined = "\0" + "".join([text.replace("\0", " ") + "\0" for text in texts])
        codes = np.frombuffer(joined.encode("utf-32-le", "replace"), "<u4")
        kinds = _kinds().take(codes, mode="clip")
        is_letter = kinds >= _LOWER
        # A capital starts a word, so that "my cardSent from" comes apart.
        goes_on = np.append(False, is_letter[:-1] & is_letter[1:] & ((kinds[:-1] != _LOWER) | (kinds[1:] != _UPPER)))
        starts = np.flatnonzero((kinds >= _END) & ~goes_on)
        stops = np.flatnonzero((kinds >= _END) & ~np.append(goes_on[1:], False)) + 1
        first_kinds = kinds[starts]
        keys = _SpanHasher(np.where(kinds == _UPPER, codes + 32, codes))(starts, stops)
        is_number = np.logical_or.reduceat(kinds == _DIGIT, starts)
        keys[is_number] = _NUMBER
        weights = np.select([first_kinds == _END, first_kinds == _HAN], [0, CHARACTER], WORD)
        ends_clause = np.logical_or.reduceat(kinds == _MARK, starts) | (np.roll(first_kinds, -1) == _END)
        # Chinese has no spaces within a clause.
        ends_clause |= ((first_kinds == _HAN) | (np.roll(first_kinds, -1) == _HAN)) & (np.roll(starts, -1) > stops)
        # Numbers in a row, such as the parts of a date, are one unit.
        follows = is_number & np.roll(is_number, 1)
        firsts, lasts = np.flatnonzero(~follows), np.flatnonzero(~np.roll(follows, -1))
        is_capital = first_kinds[firsts] == _UPPER
        return cls(joined, keys[firsts], weights[firsts], starts[firsts], stops[lasts], ends_clause[lasts], is_capital)

    def __len__(self) -> int:
        return len(self.keys)

    @functools.cached_property
    def is_border(self) -> np.ndarray:
        return self.weights == 0

    @functools.cached_property
    def borders(self) -> np.ndarray:
        """Text t lies between the borders t and t + 1."""
        return np.flatnonzero(self.is_border)

    @functools.cached_property
    def text_of(self) -> np.ndarray:
        return (np.cumsum(self.is_border) - 1).clip(max=len(self.borders) - 2)

    @functools.cached_property
    def is_number(self) -> np.ndarray:
        return self.keys == _NUMBER

    @functools.cached_property
    def word_weights(self) -> np.ndarray:
        """The weights, with 0 for a number."""
        return np.where(self.is_number, 0, self.weights)

    @functools.cached_property
    def weight_before(self) -> np.ndarray:
        return np.append(0, np.cumsum(self.weights))

    def shingles(self, width: int, starts: np.ndarray | None = None) -> Shingles:
        """From each unit on, or each of `starts`, the shortest span in its text that weighs `width`."""
        before, starts = self.weight_before, np.flatnonzero(~self.is_border) if starts is None else starts
        stops = np.searchsorted(before, before[starts] + width)
        fits = stops <= self.borders[self.text_of[starts] + 1]
        return starts[fits], stops[fits], self._hasher(starts[fits], stops[fits])

    @functools.cached_property
    def _hasher(self) -> "_SpanHasher":
        return _SpanHasher(self.keys)

    def mask(self, starts: np.ndarray, stops: np.ndarray) -> np.ndarray:
        """True for the units inside any of these spans."""
        size = len(self) + 1
        return np.cumsum(np.bincount(starts, minlength=size) - np.bincount(stops, minlength=size))[:-1] > 0


def runs(mask: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The starts and stops of the unbroken runs of true values."""
    edges = np.flatnonzero(np.diff(mask, prepend=False, append=False))
    return edges[::2], edges[1::2]


def is_among(hashes: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """Like `np.isin` for few and ascending `wanted`, but a table of their top bits rules most hashes out at once."""
    table = np.zeros(2**16, bool)
    table[wanted >> np.uint64(48)] = True
    found = table[(hashes >> np.uint64(48)).astype(np.intp)]
    found[found] = find_keys(hashes[found], wanted)[1]
    return found


class _SpanHasher:
    """A polynomial modulo 2^64, whose running sums give any span's value at once."""

    def __init__(self, values: np.ndarray) -> None:
        bases = _BASE, pow(_BASE, -1, 2**64)
        powers, self._inverses = (np.cumprod(np.full(len(values), base, np.uint64)) for base in bases)
        self._running = np.append(np.uint64(0), np.cumsum(values * powers))

    def __call__(self, starts: np.ndarray, stops: np.ndarray) -> np.ndarray:
        return scramble((self._running[stops] - self._running[starts]) * self._inverses[starts])
