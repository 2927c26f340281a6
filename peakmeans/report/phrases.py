"""Find each topic's phrases in the previews, and mend the keywords that are only parts of one."""

import itertools
import math
import re
from collections import Counter

import numpy as np

from local_core.blocks import PREVIEW_LENGTH
from local_core.text.analyzer import Analyzer
from local_core.text.scripts import HAN

PHRASES = 8
_PREVIEWS = 1200
"""Segmenting is most of the report's cost, so this many previews are shared out among the topics."""
_FEWEST_PREVIEWS = 15
_MOST_WORDS = 4
_SPACE_BY_HAN = re.compile(f"(?<=[{HAN}]) | (?=[{HAN}])")

Phrase = tuple[str, ...]


def describe_topics(
    keywords: list[list[str]], previews: list[str], labels: np.ndarray, analyzer: Analyzer
) -> tuple[list[list[str]], list[list[str]]]:
    """Each topic's keywords, mended, and its other phrases."""
    quota = max(_PREVIEWS // max(len(keywords), 1), _FEWEST_PREVIEWS)
    groups = [np.flatnonzero(labels == topic)[:quota].tolist() for topic in range(len(keywords))]
    sequences = iter(analyzer.word_sequences([_whole_words(previews[at]) for group in groups for at in group]))
    topics = [_Usage(list(itertools.islice(sequences, len(group)))) for group in groups]
    everywhere = Counter[Phrase]()
    for topic in topics:
        everywhere.update(topic.pairs)
    mended, phrases = [], []
    for words, topic in zip(keywords, topics, strict=True):
        whole = list(dict.fromkeys(_spelled(topic.mend(word)) for word in words))
        found = dict.fromkeys(map(_spelled, topic.phrases(words, everywhere)))
        mended.append(whole)
        phrases.append([phrase for phrase in found if phrase not in whole][:PHRASES])
    return mended, phrases


def _whole_words(preview: str) -> str:
    """A preview may end in the middle of a word."""
    return preview if len(preview) < PREVIEW_LENGTH else preview.rstrip("abcdefghijklmnopqrstuvwxyz")


def _spelled(phrase: Phrase) -> str:
    return _SPACE_BY_HAN.sub("", " ".join(phrase))


class _Usage:
    """How many of one topic's previews hold each word, and each recurring run of adjacent words."""

    def __init__(self, sequences: list[list[str]]) -> None:
        self._sequences = sequences
        self._least = 2 if len(sequences) < 50 else 3
        self._words = Counter(itertools.chain.from_iterable(map(set, sequences)))
        pairs = Counter(itertools.chain.from_iterable(set(itertools.pairwise(words)) for words in sequences))
        self.pairs: dict[Phrase, int] = {
            pair: count for pair, count in pairs.items() if count >= self._least and all(pair) and pair[0] != pair[1]
        }

    def mend(self, word: str) -> Phrase:
        """The word's commonest phrase if the word is seldom seen without a set partner on that side, or the word."""
        for side in (1, 0):
            partners = sorted((-count, pair) for pair, count in self.pairs.items() if pair[side] == word)
            if partners and -partners[0][0] >= 3 and -sum(n for n, _ in partners[:2]) >= 0.7 * self._words[word]:
                return self._completed(partners[0][1])
        return (word,)

    def phrases(self, keywords: list[str], everywhere: Counter[Phrase]) -> list[Phrase]:
        """Best first: those that are common here, rare elsewhere, and made of words that keep together."""

        def merit(pair: Phrase) -> float:
            count = self.pairs[pair]
            bond = count / math.sqrt(self._words[pair[0]] * self._words[pair[1]])
            return count * (count / everywhere[pair]) * math.sqrt(bond) * (2 if set(pair) & set(keywords) else 1)

        found: list[Phrase] = []
        for pair in sorted(self.pairs, key=lambda pair: (-merit(pair), pair))[: 3 * PHRASES]:
            if not any(pair in itertools.pairwise(phrase) for phrase in found):
                found.append(self._completed(pair))
        return found

    def _completed(self, pair: Phrase) -> Phrase:
        """Add the words that nearly always come before or after."""
        spans = [
            (words, at, at + 2)
            for words in self._sequences
            if pair[0] in words
            for at, other in enumerate(itertools.pairwise(words))
            if other == pair
        ]
        phrase = pair
        while len(phrase) < _MOST_WORDS:
            [(before, n_before)] = Counter(words[at - 1] if at else "" for words, at, _ in spans).most_common(1)
            [(after, n_after)] = Counter("".join(words[end : end + 1]) for words, _, end in spans).most_common(1)
            if before and n_before >= 0.75 * len(spans):
                phrase = (before, *phrase)
                spans = [(words, at - 1, end) for words, at, end in spans if at and words[at - 1] == before]
            elif after and n_after >= 0.75 * len(spans):
                phrase = (*phrase, after)
                spans = [(words, at, end + 1) for words, at, end in spans if words[end : end + 1] == [after]]
            else:
                break
        return phrase
