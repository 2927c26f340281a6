"""Turn texts into counts of terms. Saved models depend on every rule here."""

import functools
import itertools
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from importlib import resources

import Stemmer

from local_core.text.counting import WordCounter, WordCounts
from local_core.text.markup import strip_markup
from local_core.text.scripts import HAN, mainland_forms, split_scripts, traditional
from local_core.text.segmenters import count_segments, load_segmenter

_WORD = re.compile(r"\b(?:[a-z]\+\+|[a-z]#|[^\W_]+n['’]t\b)|(?<=\w)['’](?:s|d|m|ll|re|ve)\b|[^\W_]+")
_HAN_RUN = re.compile(f"([{HAN}]+)")
_CLAUSE_END = re.compile(r"[^\w +#'’\u0300-\u036f-]+")
_SCRIPT_OR_CLAUSE = re.compile(f"([{HAN}]+|{_CLAUSE_END.pattern})")


@dataclass(frozen=True)
class TermSettings:
    """All that decides which terms a text has."""

    function_words: tuple[str, ...]
    """The built-in stop list. It goes by spelling: by stem, "will" would take "willing" with it."""
    stop_words: tuple[str, ...] = ()
    """The user's stop list. It goes by term, so "ticket" stops "tickets" too."""
    dictionary: tuple[str, ...] = ()
    segmenter: str = "rjieba"
    longest_word: int = 40

    @classmethod
    def create(
        cls, stop_words: Iterable[str] = (), dictionary: Iterable[str] = (), segmenter: str = "rjieba"
    ) -> "TermSettings":
        """Add the user's stop words to the built-in ones. Dictionary lines may be in jieba's format."""
        entries = {re.sub(rf"\s+\d+(\s+[a-z]+)?$|(?<=[{HAN}])\s+[a-z]+$", "", line.strip()) for line in dictionary}
        words = {_spelling(entry) for entry in entries} - {""}
        built_in = _built_in_stop_words() - words
        return cls(
            tuple(sorted(built_in)), tuple(sorted({*map(_spelling, stop_words)})), tuple(sorted(words)), segmenter
        )


def _built_in_stop_words() -> set[str]:
    import stopwordsiso

    # Its English list would remove topic words such as "computer" and "web".
    english = resources.files(__package__).joinpath("english_stop_words.txt").read_text("utf-8").split()
    return {*english, *stopwordsiso.stopwords("zh")}


def _fold(text: str) -> str:
    return unicodedata.normalize("NFKC", text).lower()


def _spelling(entry: str) -> str:
    """A user's word as it would come out of a document."""
    return _HAN_RUN.sub(lambda run: split_scripts([run[0]])[0][0], _fold(" ".join(entry.split())))


def _is_han(word: str) -> bool:
    return "\u3400" <= word < "\ua000"


class Analyzer:
    """Finds words, and the term that each word counts as."""

    def __init__(self, settings: TermSettings) -> None:
        self._settings = settings
        self._stop_words = frozenset(settings.function_words)
        self._stopped_terms = frozenset(self.terms(list(settings.stop_words)))
        self._counter = WordCounter(self._words, self.terms)
        # The segmenter sees only Han characters, so entries such as "A股" are picked out before it.
        mixed = [entry for entry in settings.dictionary if not _HAN_RUN.fullmatch(entry)]
        self._phrases = {form: entry for entry in mixed for form in (traditional(entry), entry)}
        alternatives = "|".join(map(re.escape, sorted(self._phrases, key=lambda phrase: (-len(phrase), phrase))))
        edge = r"(?:(?<![a-z0-9])|(?![a-z0-9]))"
        self._phrase_pattern = re.compile(f"{edge}({alternatives}){edge}")

    @functools.cached_property
    def _segment(self) -> Callable[[str], list[str]]:
        words = [entry for entry in self._settings.dictionary if entry not in self._phrases]
        return load_segmenter(self._settings.segmenter, words)

    def count_words(self, texts: Sequence[str]) -> WordCounts:
        """Count each text's words."""
        han, others = self._split([strip_markup(text) for text in texts])
        return self._counter.count(others, *count_segments(han, self._cut))

    def terms(self, words: list[str]) -> list[str]:
        """The term of each word: an English stem or a Chinese word's mainland form."""
        is_han = list(map(_is_han, words))
        han = iter(mainland_forms(list(itertools.compress(words, is_han))))
        stem = Stemmer.Stemmer("english", 0).stemWord
        return [next(han) if flag else stem(word) for word, flag in zip(words, is_han, strict=True)]

    def word_sequences(self, texts: Sequence[str]) -> list[list[str]]:
        """Each text's words in order, with an empty string for a stop word, a number or punctuation."""
        runs = [list(self._runs(strip_markup(text))) for text in texts]
        han, others = self._split([run for text in runs for run in text])
        chunks = map(list.__add__, map(self._cut, han), others)
        words = functools.cache(lambda chunk: self._words(chunk) or [""])
        return [
            [
                word
                for run, found in zip(text, chunks, strict=False)
                for chunk in ([""] if run == "." else found)
                if chunk != " "
                for word in words(chunk)
            ]
            for text in runs
        ]

    def _runs(self, text: str) -> Iterator[str]:
        """Pieces of one script each, whose chunks therefore keep their order. A full stop ends each clause."""
        for index, piece in enumerate(self._phrase_pattern.split(_fold(text)) if self._phrases else [text]):
            if index % 2:
                yield piece
            else:
                for run in filter(None, _SCRIPT_OR_CLAUSE.split(piece)):
                    yield "." if _CLAUSE_END.match(run) else run

    def _split(self, texts: list[str]) -> tuple[list[str], Iterator[list[str]]]:
        """Each text's Han characters, and the rest cut roughly into chunks at spaces and plain punctuation."""
        phrases: list[list[str]] = [[]] * len(texts)
        if self._phrases:
            pieces = [self._phrase_pattern.split(_fold(text)) for text in texts]
            texts, phrases = [" ".join(piece[::2]) for piece in pieces], [piece[1::2] for piece in pieces]
        han, others = split_scripts(texts)
        return han, (other.split() + found for other, found in zip(others, phrases, strict=True))

    def _cut(self, han: str) -> list[str]:
        return self._segment(han) if han else []

    def _words(self, chunk: str) -> list[str]:
        """The words in a chunk that can say something about a topic."""
        words = self._content_words(chunk)
        if not self._stopped_terms:
            return words
        return [word for word, term in zip(words, self.terms(words), strict=True) if term not in self._stopped_terms]

    def _content_words(self, chunk: str) -> list[str]:
        if chunk in self._stop_words:
            return []
        if chunk in self._phrases:
            return [self._phrases[chunk]]
        if chunk.isalpha() and (chunk.isascii() or _is_han(chunk)):
            return [chunk] if len(chunk) <= self._settings.longest_word else []
        return [
            word
            for word in _WORD.findall(_fold(chunk))
            if word not in self._stop_words
            and len(word) <= self._settings.longest_word
            and not (word.isnumeric() or "'" in word or "’" in word)
        ]


@functools.lru_cache(maxsize=4)
def analyzer_for(settings: TermSettings) -> Analyzer:
    """An analyzer that is built once in each process, since a segmenter is slow to load."""
    return Analyzer(settings)
