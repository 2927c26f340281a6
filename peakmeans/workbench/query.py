"""What the user types into the search box, and where a document matches it."""

import re
from dataclasses import dataclass

from local_core.errors import InputError
from local_core.text.scripts import fold
from peakmeans.workbench import words

MAX_QUERY_CHARACTERS = 500
_TERM = re.compile(r'(-?)(?:["“”＂]([^"“”＂]*)["“”＂]?|(\S+))')


@dataclass(frozen=True)
class Term:
    """A word, or words in a row."""

    typed: str
    readings: tuple[str, ...]
    """Its tokens, and those of its mainland form if that is another. Punctuation alone has none."""

    @classmethod
    def of(cls, typed: str) -> "Term":
        return cls(typed, tuple(filter(None, words.index_entry(typed))))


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
        forms = {text} if words.in_mainland_words(text) == text else {text, words.in_mainland_words_in_place(text)}
        spans: list[tuple[int, int]] = []
        for start, end in sorted(span for form in forms for span in _spans(words.levelled(form), readings)):
            if spans and start <= spans[-1][1]:
                spans[-1] = spans[-1][0], max(end, spans[-1][1])
            else:
                spans.append((start, end))
        return spans


def name_key(name: str) -> str:
    return fold(name).strip()


def _spans(text: str, readings: set[str]) -> list[tuple[int, int]]:
    spellings: dict[str, list[str]] = {}
    for word in set(words.WORD.findall(text)):
        spellings.setdefault(words.token_of(word), []).append(re.escape(word))

    def pattern_of(token: str) -> str:
        if token == words.GAP:
            return r"[\W_]+"
        if words.is_ideograph(token):
            return token
        word = "|".join(spellings.get(token, ["(?!)"]))
        return f"(?<!{words.LETTER})(?:{word})(?!{words.LETTER})" if token[0].isalnum() else f"(?:{word})"

    spans = []
    for reading in readings:
        first, *rest = tokens = reading.split()
        pattern = pattern_of(first)
        for previous, token in zip(tokens, rest, strict=False):
            are_han = all(words.is_ideograph(one) or one == words.GAP for one in (previous, token))
            pattern += ("" if are_han else r"[\W_]*") + pattern_of(token)
        spans += [found.span() for found in re.finditer(pattern, text)]
    return spans
