"""Cut documents and queries into the same tokens: the stem of each word, and each Han character."""

import functools
import re
import unicodedata

from local_core.text.analyzer import stems
from local_core.text.scripts import HAN, fold, simplified, simplified_characters

RULES_VERSION = 1
"""Raise it when a rule here changes, so that indexes are built anew."""
GAP = "¦"
"""Stands for whatever parts two Han characters, so that 高考 is not found in 提高，考试."""
IDEOGRAPH = f"{HAN}\u3007\U00020000-\U0003ffff"
_EMOJI = "\u2600-\u27bf\U0001f300-\U0001f3fa\U0001f400-\U0001faff"
LETTER = f"[^\\W_{IDEOGRAPH}]"
_WORD = f"{LETTER}+(?:[\u0300-\u036f]+{LETTER}*)*(?:(?:\\+\\+|#)(?<!\\w\\w#)(?<!\\w\\w\\+\\+)(?!{LETTER}))?"
WORD = re.compile(f"{_WORD}|[{_EMOJI}]")
_PIECE = re.compile(f"{WORD.pattern}|[{IDEOGRAPH}]+(?:[\\W_](?<![{_EMOJI}])[{IDEOGRAPH}]*)*")
_HAN_RUN = re.compile(f"[{IDEOGRAPH}]+")
_NOT = "ŉt"
_CONTRACTED_NOT = re.compile(r"[nN](?<=\w\w)['’][tT]\b")
_STAND_IN = re.compile("[\u2e80-\u2fdf\uf900-\ufaff]")
_ACCENT = re.compile("[\u0300-\u036f]")


def is_ideograph(token: str) -> bool:
    return _HAN_RUN.match(token) is not None


def levelled(text: str) -> str:
    """In Simplified characters, and with "n't" as a word of its own. Every character keeps its place."""
    if not text.isascii():
        text = simplified_characters(_STAND_IN.sub(lambda found: fold(found[0])[0], text))
    return _CONTRACTED_NOT.sub(f" {_NOT}", text)


def in_mainland_words(text: str) -> str:
    """A Traditional text as its topic's keywords spell it, with 软件 for 軟體. Any other comes back as it is."""
    return simplified([text])[0]


def in_mainland_words_in_place(text: str) -> str:
    """Likewise, but every character keeps its place, so a run whose length would change stays."""
    return _HAN_RUN.sub(lambda run: new if len(new := in_mainland_words(run[0])) == len(run[0]) else run[0], text)


@functools.lru_cache(maxsize=2**18)
def token_of(word: str) -> str:
    if word == _NOT:
        return "not"
    return stems([unicodedata.normalize("NFC", _ACCENT.sub("", unicodedata.normalize("NFD", fold(word))))])[0]


def tokens(text: str) -> str:
    """With spaces between them."""
    return " ".join([_spaced(piece) if _HAN_RUN.match(piece) else token_of(piece) for piece in _pieces(text)])


def _pieces(text: str) -> list[str]:
    return _PIECE.findall(levelled(text))


def _spaced(han_runs: str) -> str:
    return " ".join(GAP.join(_HAN_RUN.findall(han_runs)))


def index_entry(text: str) -> tuple[str, str]:
    """A document's tokens, and those of its mainland reading if that is another."""
    written, mainland = tokens(text), in_mainland_words(text)
    return written, "" if mainland == text or (other := tokens(mainland)) == written else other
