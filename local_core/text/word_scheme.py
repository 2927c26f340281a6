"""The terms of the published methods, and of format 1 models: a segmenter's words and stems, less function words."""

import functools
import itertools
import re
from collections.abc import Callable, Iterator, Sequence

from local_core.text.analyzer import Analyzer, stems
from local_core.text.counting import WordCounts
from local_core.text.markup import strip_markup
from local_core.text.negation import Role
from local_core.text.scripts import HAN, fold, is_han, mainland_forms, split_scripts
from local_core.text.segmenters import count_segments, load_segmenter

_WORD = re.compile(r"\b(?:[a-z]\+\+|[a-z]#|[^\W_]+n['’]t\b)|(?<=\w)['’](?:s|d|m|ll|re|ve)\b|[^\W_]+")
_CLAUSE_END = re.compile(r"[^\w +#'’\u0300-\u036f-]+")
_SCRIPT_OR_CLAUSE = re.compile(f"([{HAN}]+|{_CLAUSE_END.pattern})")


class WordAnalyzer(Analyzer):
    def count_words(self, texts: Sequence[str]) -> WordCounts:
        han, others = self._split([strip_markup(text) for text in texts])
        segments, han_chunks = count_segments(han, self._cut)
        with self._table.in_use():
            # Each distinct Han chunk is read as a row of its own, below those of the texts.
            words, bounds = self._table.read_chunks(itertools.chain(others, zip(han_chunks)))
            rows = self._table.matrix(words, bounds, self._table.roles.take(words) == Role.CONTENT)
            counts = rows[: len(texts)]
            return self._table.describe(counts + segments @ rows[len(texts) :] if han_chunks else counts)

    def word_sequences(self, texts: Sequence[str]) -> list[list[str]]:
        """Each text's words in order."""
        runs = [list(self._runs(strip_markup(text))) for text in texts]
        han, others = self._split([run for text in runs for run in text])
        chunks = map(list.__add__, map(self._cut, han), others)
        words = functools.cache(self._words_not_stopped)
        return [
            [word for found in itertools.islice(chunks, len(text)) for chunk in found for word in words(chunk)]
            for text in runs
        ]

    def terms(self, words: list[str]) -> list[str]:
        """An English stem, or a Chinese word's mainland form."""
        flags = list(map(is_han, words))
        han = iter(mainland_forms(list(itertools.compress(words, flags))))
        others = iter(stems([word for word, flag in zip(words, flags, strict=True) if not flag]))
        return [next(han if flag else others) for flag in flags]

    @functools.cached_property
    def _segment(self) -> Callable[[str], list[str]]:
        return load_segmenter(self._settings.segmenter, self._han_entries)

    def _runs(self, text: str) -> Iterator[str]:
        """Pieces of one script each, whose chunks therefore keep their order."""
        for index, piece in enumerate(self._phrase_pattern.split(fold(text)) if self._phrases else [text]):
            if index % 2:
                yield piece
            else:
                yield from (run for run in _SCRIPT_OR_CLAUSE.split(piece) if run and not _CLAUSE_END.match(run))

    def _split(self, texts: list[str]) -> tuple[list[str], Iterator[list[str]]]:
        """Each text's Han characters, and the rest cut roughly into chunks at spaces and plain punctuation."""
        phrases: list[list[str]] = [[]] * len(texts)
        if self._phrases:
            pieces = [self._phrase_pattern.split(fold(text)) for text in texts]
            texts, phrases = [" ".join(piece[::2]) for piece in pieces], [piece[1::2] for piece in pieces]
        han, others = split_scripts(texts)
        return han, (other.split() + found for other, found in zip(others, phrases, strict=True))

    def _cut(self, han: str) -> list[str]:
        return self._segment(han) if han else []

    def _words_not_stopped(self, chunk: str) -> list[str]:
        words = self._words(chunk)
        if not self._stopped_terms:
            return words
        return [word for word, term in zip(words, self.terms(words), strict=True) if term not in self._stopped_terms]

    def _words(self, chunk: str) -> list[str]:
        longest = self._settings.longest_word
        if chunk in self._function_words:
            return []
        if chunk in self._phrases:
            return [self._phrases[chunk]]
        if chunk.isalpha() and (chunk.isascii() or is_han(chunk)):
            return [chunk] if len(chunk) <= longest else []
        return [
            word
            for word in _WORD.findall(fold(chunk))
            if word not in self._function_words
            and len(word) <= longest
            and not (word.isnumeric() or "'" in word or "’" in word)
        ]
