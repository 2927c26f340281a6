"""Turn texts into counts of terms: what the two schemes share. Saved models depend on every rule here."""

import re
from collections.abc import Sequence

import numpy as np
import Stemmer

from local_core.text.counting import WordCounts, WordTable
from local_core.text.negation import Role
from local_core.text.scripts import HAN_RUN, traditional
from local_core.text.settings import TermSettings


def stems(words: list[str]) -> list[str]:
    """English stems. A word in another script stays as it is."""
    return Stemmer.Stemmer("english", 0).stemWords(words)


class Analyzer:
    """Finds words, and the term that each word counts as."""

    def __init__(self, settings: TermSettings) -> None:
        self._settings = settings
        self._function_words = frozenset(settings.function_words)
        self._stopped_terms = frozenset(self.terms(list(settings.stop_words)))
        self._table = WordTable(self._words, self.terms, self._roles)
        # Han text is cut apart from the rest, so entries such as "A股" are picked out before.
        mixed = [entry for entry in settings.dictionary if not HAN_RUN.fullmatch(entry)]
        self._phrases = {form: entry for entry in mixed for form in (traditional(entry), entry)}
        alternatives = "|".join(map(re.escape, sorted(self._phrases, key=lambda phrase: (-len(phrase), phrase))))
        edge = r"(?:(?<![a-z0-9])|(?![a-z0-9]))"
        self._phrase_pattern = re.compile(f"{edge}({alternatives}){edge}")
        self._han_entries = [entry for entry in settings.dictionary if entry not in self._phrases]

    def count_words(self, texts: Sequence[str]) -> WordCounts:
        """Count each text's words."""
        raise NotImplementedError

    def word_sequences(self, texts: Sequence[str]) -> list[list[str]]:
        """Each text's words in order, for a method that needs them so."""
        raise NotImplementedError

    def terms(self, words: list[str]) -> list[str]:
        """The term of each word."""
        raise NotImplementedError

    def small_terms(self) -> list[np.ndarray]:
        """For each language, the keys of the function words that are counted. They make no topics by themselves."""
        return []

    def _words(self, chunk: str) -> list[str]:
        """The words in a chunk of text."""
        raise NotImplementedError

    def _roles(self, words: list[str], terms: list[str]) -> list[int]:
        return [Role.STOPPED if term in self._stopped_terms else Role.CONTENT for term in terms]
