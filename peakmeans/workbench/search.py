"""Cut documents and queries into the same tokens, and mark where a document matches a query."""

import functools
import itertools
import re
import unicodedata
from dataclasses import dataclass

from local_core.errors import InputError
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
MAX_QUERY_CHARACTERS = 500
_TERM = re.compile(r'(-?)(?:["“”＂]([^"“”＂]*)["“”＂]?|(\S+))')
_EXCERPT_BYTES = 520
"""In UTF-8, so that an excerpt in Chinese says about as much as one in English."""
_PARAGRAPH_GAP = re.compile(r"[^\S\n]*+(?:\n[^\S\n]*+){2,}")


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
    pieces = _PIECE.findall(levelled(text))
    return " ".join([" ".join(GAP.join(han)) if (han := _HAN_RUN.findall(one)) else token_of(one) for one in pieces])


def index_entry(text: str) -> tuple[str, str]:
    """A document's tokens, and those of its mainland reading if that is another."""
    written, mainland = tokens(text), in_mainland_words(text)
    return written, "" if mainland == text or (other := tokens(mainland)) == written else other


@dataclass(frozen=True)
class Term:
    """A word, or words in a row."""

    typed: str
    readings: tuple[str, ...]
    """Its tokens, and those of its mainland form if that is another. Punctuation alone has none."""

    @classmethod
    def of(cls, typed: str) -> "Term":
        return cls(typed, tuple(filter(None, index_entry(typed))))


@dataclass(frozen=True)
class Query:
    typed: str
    wanted: tuple[tuple[Term, ...], ...]
    """A document must match one term of each."""
    unwanted: tuple[Term, ...]

    @classmethod
    def of(cls, typed: str) -> "Query":
        """All words must occur. Quotes keep a phrase together, OR gives a choice, and a minus excludes."""
        if len(typed) > MAX_QUERY_CHARACTERS:
            raise InputError(f"A search may have {MAX_QUERY_CHARACTERS} characters at most. Shorten it.")
        wanted: list[tuple[Term, ...]] = []
        unwanted, is_choice = [], False
        found = [parts for parts in _TERM.findall(typed) if parts[1].strip() or parts[2]]
        for place, (minus, phrase, word) in enumerate(found, 1):
            if word == "OR" and wanted and place < len(found):
                is_choice = True
            elif minus:
                unwanted.append(Term.of(phrase or word))
            else:
                wanted.append((*(wanted.pop() if is_choice else ()), Term.of(phrase or word)))
                is_choice = False
        # A stray dash or comma among words asks for nothing.
        meaningful = [terms for terms in wanted if any(term.readings for term in terms)]
        return cls(typed.strip(), tuple(meaningful or wanted), tuple(unwanted))

    def names(self, name: str) -> bool:
        """Whether it asks for this id or row."""
        typed = [self.typed, *(term.typed for terms in self.wanted for term in terms)]
        return bool(name) and name_key(name) in map(name_key, typed)

    def matches(self, text: str) -> list[tuple[int, int]]:
        """The start and the end of each match, in order and without overlap."""
        readings = {reading for terms in self.wanted for term in terms for reading in term.readings}
        if not readings:
            return []
        forms = {text} if in_mainland_words(text) == text else {text, in_mainland_words_in_place(text)}
        spans: list[tuple[int, int]] = []
        for start, end in sorted(span for form in forms for span in _spans(levelled(form), readings)):
            if spans and start <= spans[-1][1]:
                spans[-1] = spans[-1][0], max(end, spans[-1][1])
            else:
                spans.append((start, end))
        return spans


def name_key(name: str) -> str:
    return fold(name.encode(errors="replace").decode()).strip()


def _spans(text: str, readings: set[str]) -> list[tuple[int, int]]:
    spellings: dict[str, list[str]] = {}
    for word in set(WORD.findall(text)):
        spellings.setdefault(token_of(word), []).append(re.escape(word))

    def pattern_of(token: str) -> str:
        if token == GAP:
            return r"[\W_]+"
        if _HAN_RUN.match(token):
            return token
        word = "|".join(spellings.get(token, ["(?!)"]))
        return f"(?<!{LETTER})(?:{word})(?!{LETTER})" if token[0].isalnum() else f"(?:{word})"

    spans = []
    for reading in readings:
        first, *rest = tokens = reading.split()
        pattern = pattern_of(first)
        for previous, token in zip(tokens, rest, strict=False):
            are_han = all(_HAN_RUN.match(one) or one == GAP for one in (previous, token))
            pattern += ("" if are_han else r"[\W_]*") + pattern_of(token)
        spans += [found.span() for found in re.finditer(pattern, text)]
    return spans


def whole(text: str, query: Query) -> list[str]:
    text = _PARAGRAPH_GAP.sub("\n\n", text.replace("\r\n", "\n").strip())
    return _marked(text, query.matches(text))


def excerpt(text: str, query: Query) -> tuple[list[str], bool]:
    """The start, or the part around the first match; and whether anything was left out."""
    text = " ".join(text.split())
    length = len(text[:_EXCERPT_BYTES].encode()[:_EXCERPT_BYTES].decode(errors="ignore"))
    spans = query.matches(text)
    if len(text) <= 1.2 * length:
        return _marked(text, spans), False
    start = 0 if not spans or spans[0][1] <= length else min(spans[0][0] - length // 4, len(text) - length)
    start, end = _after_space(text, max(start, 0)), _after_space(text, start + length)
    inside = [(max(first, start) - start, last - start) for first, last in spans if first < end and last > start]
    pieces = _marked(text[start:end].rstrip(), inside)
    pieces[0] = ("… " if start else "") + pieces[0]
    pieces[-1] += " …" if end < len(text) else ""
    return pieces, True


def _after_space(text: str, place: int) -> int:
    """The start of a word nearby, if there is one."""
    space = text.rfind(" ", max(place - 15, 0), place)
    return place if space < 0 or place >= len(text) else space + 1


def _marked(text: str, spans: list[tuple[int, int]]) -> list[str]:
    cuts = [0, *(cut for span in spans for cut in span), len(text)]
    return [text[start:end] for start, end in itertools.pairwise(cuts)]
