"""Cut Han text into two-character pieces by table look-ups, at a fraction of a segmenter's cost.

搅拌站 gives 搅拌 and 拌站. Such pieces tell topics apart as well as words do, and no choice between cuts can go wrong.
"""

import functools
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from scipy import sparse

from local_core.arrays import run_bounds, scramble
from local_core.text.negation import MARK
from local_core.text.scripts import is_han
from local_core.text.settings import TermSettings

_FIRST_HAN = 0x3400
_UNITS = 2**16
_UNITS_IN_CACHE = 2**15
_NEGATED = np.uint64(2**32)
_ROW_BITS = np.uint64(31)


def _units(text: str) -> np.ndarray:
    """Each of the characters that concern us is one unit of UTF-16."""
    return np.frombuffer(text.encode("utf-16-le", "replace"), "<u2")


class _PairSet:
    """A set of pairs of characters, as a table of bits that is small enough for the processor's cache."""

    def __init__(self, first: np.ndarray, second: np.ndarray) -> None:
        uses = np.bincount(np.concatenate([first, second]), minlength=_UNITS)
        # With the common characters first, most look-ups fall into one corner of the table. 0 stands for any other.
        used = np.argsort(-uses, kind="stable")[: np.count_nonzero(uses)]
        self._ranks, self._width = np.zeros(_UNITS, np.int32), np.int32(len(used) + 1)
        self._ranks[used] = np.arange(1, self._width)
        places = self._ranks[first] * self._width + self._ranks[second]
        self._bits = np.zeros(int(self._width) ** 2 // 8 + 1, np.uint8)
        np.bitwise_or.at(self._bits, places >> 3, (1 << (places & 7)).astype(np.uint8))

    def starts_in(self, units: np.ndarray) -> np.ndarray:
        """Whether a pair of the set starts at each place."""
        found = np.zeros(len(units), bool)
        for start in range(0, len(units), _UNITS_IN_CACHE):
            ranks = self._ranks.take(units[start : start + _UNITS_IN_CACHE + 1], mode="wrap")
            places = ranks[:-1] * self._width + ranks[1:]
            found[start : start + len(places)] = self._bits.take(places >> 3) >> (places.astype(np.uint8) & 7) & 1
        return found


def _pairs_in(text: str) -> _PairSet:
    units = _units(text)
    starts = np.flatnonzero((units[:-1] >= _FIRST_HAN) & (units[1:] >= _FIRST_HAN))
    return _PairSet(units[starts], units[starts + 1])


def _character_set(words: tuple[str, ...]) -> np.ndarray:
    """Whether each unit is one of the words."""
    is_member = np.zeros(_UNITS, bool)
    is_member[_units("".join(word for word in words if len(word) == 1))] = True
    return is_member


@functools.cache
def _known_pairs() -> _PairSet:
    """The pairs that occur inside the words of jieba's dictionary. Importing jieba would take longer than this."""
    package = find_spec("jieba")
    assert package is not None and package.origin is not None
    return _pairs_in(Path(package.origin).with_name("dict.txt").read_bytes().decode())


def function_pieces(settings: TermSettings) -> np.ndarray:
    """The keys of the function words of one or two characters."""
    words = "".join(word.ljust(2, "\0") for word in settings.function_words if len(word) <= 2 and is_han(word))
    return scramble(_units(words).view("<u4").astype(np.uint64))


def character_keys() -> np.ndarray:
    """The keys of the pieces of one character."""
    return scramble(np.arange(_FIRST_HAN, _UNITS, dtype=np.uint64))


class PieceCounter:
    """Counts the pieces of texts that hold only Han characters, gaps and the marks of negation."""

    def __init__(self, settings: TermSettings) -> None:
        self._is_function, self._is_stopped = map(_character_set, (settings.function_words, settings.stop_words))
        self._function_pairs = _pairs_in(" ".join(word for word in settings.function_words if len(word) == 2))
        self._opening = settings.opening

    def count(self, texts: list[str]) -> tuple[sparse.csc_array, np.ndarray]:
        """Texts by pieces, and the key of each piece. It is made from the characters' codes, with no string between."""
        units, lengths = _units(" ".join([*texts, ""])), np.array([len(text) + 1 for text in texts])
        rows = np.repeat(np.arange(len(texts), dtype=np.uint32), lengths)
        openings = np.column_stack([lengths.clip(max=self._opening), (lengths - self._opening).clip(min=0)])
        is_opening = np.repeat(np.tile([True, False], len(texts)), openings.ravel())
        is_negated = _after(units == ord(MARK))
        is_pair, is_single = self._cut(units, is_negated, is_opening)
        # Both characters of a negated pair are negated, or 不好吃 would still say 吃.
        is_negated_alone = is_negated | _after(is_negated & is_pair)
        pairs, singles = np.flatnonzero(is_pair), np.flatnonzero(is_single)
        singles = singles[~self._is_stopped.take(units.take(singles))]
        # Two units that stand side by side, read as one number.
        pair_codes = np.ndarray(len(units) - 1, "<u4", units, strides=2)[pairs]
        codes = np.concatenate([pair_codes, units.take(singles)], dtype=np.uint64)
        codes[np.flatnonzero(np.concatenate([is_negated.take(pairs), is_negated_alone.take(singles)]))] |= _NEGATED
        return _tabulate(codes, np.concatenate([rows.take(pairs), rows.take(singles)]), len(texts))

    def _cut(self, units: np.ndarray, is_negated: np.ndarray, is_opening: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Whether a pair that counts starts at each place, and whether its character counts alone."""
        in_han, is_known = units >= _FIRST_HAN, _known_pairs().starts_in(units)
        is_content = in_han & ~self._is_function.take(units)
        # A character that fits no known word may be part of a new one, such as a name.
        is_loose = is_content & ~(is_known | _after(is_known))
        is_new = (is_loose & _before(is_content)) | (is_content & _before(is_loose))
        is_set_apart = in_han & _before(in_han) & ~_after(in_han) & ~_before(_before(in_han))
        is_small = self._function_pairs.starts_in(units) & ~is_negated
        is_pair = (is_small & is_opening) | (~is_small & (is_known | ((is_new | is_set_apart) & ~is_negated)))
        is_alone = ~is_pair & (is_negated | (is_loose & ~_after(is_pair)))
        return is_pair, is_alone | (in_han & is_opening)


def _after(flags: np.ndarray) -> np.ndarray:
    """Whether each place comes just after a flagged one."""
    return np.concatenate([[False], flags[:-1]])


def _before(flags: np.ndarray) -> np.ndarray:
    return np.concatenate([flags[1:], [False]])


def _tabulate(codes: np.ndarray, rows: np.ndarray, n_rows: int) -> tuple[sparse.csc_array, np.ndarray]:
    """One sort of plain numbers orders the entries by piece and then by text, far faster than an indirect sort."""
    codes <<= _ROW_BITS
    codes |= rows
    codes.sort()
    entry_bounds = run_bounds(codes)
    entries = codes.take(entry_bounds[:-1])
    codes, rows = entries >> _ROW_BITS, entries.astype(np.int32) & (2**31 - 1)
    bounds, times = run_bounds(codes), np.diff(entry_bounds.astype(np.int32))
    counts = sparse.csc_array((times, rows, bounds.astype(np.int32)), shape=(n_rows, len(bounds) - 1))
    return counts, scramble(codes.take(bounds[:-1]))
