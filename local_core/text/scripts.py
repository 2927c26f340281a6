"""Separate Han characters from other scripts, and give Traditional and Simplified Chinese one form."""

import functools
import re
import string
import unicodedata
from collections.abc import Sequence

import numpy as np
import opencc

# Radicals and compatibility ideographs come from PDF files, where they stand in for ordinary characters.
_STAND_INS = ((0x2E80, 0x2FDF), (0xF900, 0xFAFF))
_IDEOGRAPHS = ((0x3400, 0x4DBF), (0x4E00, 0x9FFF))
# The rare ideographs beyond 16 bits are in no segmenter's dictionary, and are read like letters.
_HAN_RANGES = (*_STAND_INS, *_IDEOGRAPHS)
HAN = "".join(f"{chr(first)}-{chr(last)}" for first, last in _HAN_RANGES)
"""The inside of a regular expression's character class."""

_OTHER, _SIMPLIFIED, _CONVERTIBLE = 0, 1, 2
_END = "\0"
_BEYOND_16_BITS = re.compile("[\U00010000-\U0010ffff]")
_SEPARATORS = "".join(set(string.punctuation) - set("+#'")) + "，。、；：？！（）《》“”【】"
_BLANK_SEPARATORS = str.maketrans(_SEPARATORS, " " * len(_SEPARATORS))


@functools.cache
def _converter(configuration: str) -> opencc.OpenCC:
    return opencc.OpenCC(configuration)


def _encode(text: str) -> np.ndarray:
    return np.frombuffer(text.encode("utf-32-le", "replace"), dtype="<u4")


def _decode(codes: np.ndarray) -> str:
    return codes.tobytes().decode("utf-32-le")


def _ideographs() -> np.ndarray:
    return np.concatenate([np.arange(first, last + 1, dtype="<u4") for first, last in _IDEOGRAPHS])


@functools.cache
def _character_table(configuration: str) -> np.ndarray:
    """What each code point becomes when it stands alone."""
    table, ideographs = np.arange(0x110000, dtype="<u4"), _ideographs()
    table[ideographs] = _encode(_converter(configuration).convert(" ".join(_decode(ideographs))))[::2]
    return table


@functools.cache
def _tables() -> tuple[np.ndarray, np.ndarray]:
    """For each code point: its kind, and what it becomes in the text that is not Han."""
    kinds = np.zeros(0x110000, dtype=np.uint8)
    for first, last in _HAN_RANGES:
        kinds[first : last + 1] = _CONVERTIBLE
    ideographs = _ideographs()
    kinds[ideographs[_character_table("t2s")[ideographs] == ideographs]] = _SIMPLIFIED
    folded = np.arange(0x110000, dtype="<u4")
    folded[kinds != _OTHER] = folded[_encode(_SEPARATORS)] = ord(" ")
    folded[_encode(string.ascii_uppercase)] = _encode(string.ascii_lowercase)
    return kinds, folded


def _simplify(text: str) -> str:
    """Simplified characters in place of Traditional ones."""
    return _BEYOND_16_BITS.sub(" ", _converter("tw2s").convert(unicodedata.normalize("NFKC", text)))


def traditional(text: str) -> str:
    """Character by character, which is several times faster than by phrases."""
    return _decode(_character_table("s2tw").take(_encode(text)))


def mainland_forms(words: list[str]) -> list[str]:
    """One form for words that differ by region, such as 软体 and 软件. It is to Chinese what a stem is to English."""
    forms = np.array(words, object)
    unsettled = np.arange(len(words))
    # Replacements chain: Taiwan's word for "file" is the mainland's for "archive".
    for _ in range(3):
        if len(unsettled):
            converted = _converter("tw2sp").convert(traditional("\n".join(forms[unsettled].tolist()))).split("\n")
            earlier, forms[unsettled] = forms[unsettled], converted
            unsettled = unsettled[forms[unsettled] != earlier]
    return forms.tolist()


def split_scripts(texts: Sequence[str]) -> tuple[list[str], list[str]]:
    """For each text, its runs of Han characters and all the rest, both with spaces between the pieces.

    The whole batch is handled as one array of code points, which is several times faster than a pattern.
    """
    joined = "".join([text.replace(_END, " ") + _END for text in texts])
    if joined.isascii():
        return [""] * len(texts), joined.lower().translate(_BLANK_SEPARATORS).split(_END)[:-1]
    kind_of, folded = _tables()
    codes = _encode(joined)
    kinds = kind_of.take(codes)
    is_han, is_end = kinds != _OTHER, codes == ord(_END)
    follows_han = np.roll(is_han, 1)
    han_codes = np.where(is_han | is_end, codes, np.uint32(ord(" ")))[is_han | follows_han | is_end]
    han = _decode(han_codes).split(_END)[:-1]
    # Conversion would damage some Simplified words (显著), so it is kept to the texts that need it.
    for index in np.unique(np.searchsorted(np.flatnonzero(is_end), np.flatnonzero(kinds == _CONVERTIBLE))):
        han[index] = _simplify(han[index])
    return han, _decode(folded.take(codes[~(is_han & follows_han)])).split(_END)[:-1]
