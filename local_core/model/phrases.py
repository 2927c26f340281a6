"""Find each topic's phrases in the previews, and mend the keywords that are only parts of one."""

import itertools
import math
import re
from collections import Counter
from collections.abc import Iterable

import numpy as np

from local_core.data.block_maker import PREVIEW_LENGTH
from local_core.text.analyzer import Analyzer
from local_core.text.scripts import HAN

PHRASES = 8
_BYTES_READ = 360_000
"""Segmenting is most of the cost, so this much text is shared out among the topics."""
_FEWEST_BYTES = 4000
_FEWEST_FOR_MENDING = 5
_MOST_WORDS = 5
_HAN_AT_GAP = re.compile(f"[{HAN}] | [{HAN}]")
_MEASURES = frozenset("倍年月日元岁名个款次位场条件张种")
"""These belong to the number before them, so no phrase starts with one."""

Phrase = tuple[str, ...]


def describe_topics(
    keywords: list[list[str]], previews: list[str], labels: np.ndarray, analyzer: Analyzer
) -> tuple[list[dict[str, str]], list[list[str]]]:
    """How each topic's keywords are best shown, and its other phrases."""
    quota = max(_BYTES_READ // len(keywords), _FEWEST_BYTES)
    sizes = np.array([len(preview.encode("utf-8", "replace")) for preview in previews])
    members = (np.flatnonzero(labels == topic) for topic in range(len(keywords)))
    groups = [[previews[at] for at in rows[sizes[rows].cumsum() <= quota]] for rows in members]
    sequences = iter(analyzer.word_sequences([_whole_words(preview) for group in groups for preview in group]))
    topics = [_Usage(group, list(itertools.islice(sequences, len(group)))) for group in groups]
    everywhere = Counter[Phrase]()
    for topic in topics:
        everywhere.update(topic.pairs)
    mended, phrases = [], []
    for words, topic in zip(keywords, topics, strict=True):
        mended.append({word: topic.spell(topic.mend(word)) for word in words})
        phrases.append(_without_repeats(map(topic.spell, topic.phrases(words, everywhere)), list(mended[-1].values())))
    return mended, phrases


def _whole_words(preview: str) -> str:
    """A preview may end in the middle of a word."""
    return preview if len(preview) < PREVIEW_LENGTH else preview.rstrip("abcdefghijklmnopqrstuvwxyz")


def _without_repeats(phrases: Iterable[str], keywords: list[str]) -> list[str]:
    """The first few that neither lie inside a keyword nor overlap wholly with a better phrase."""
    kept: list[str] = []
    for phrase in phrases:
        if not any(phrase in other for other in keywords + kept) and not any(other in phrase for other in kept):
            kept.append(phrase)
    return kept[:PHRASES]


def _may_join(first: str, second: str) -> bool:
    return bool(first and second) and first != second and not first.isnumeric() and first not in _MEASURES


class _Usage:
    """How many of one topic's previews hold each word, and each recurring run of adjacent words."""

    def __init__(self, previews: list[str], sequences: list[list[str]]) -> None:
        self._text, self._sequences = "\n".join(previews).lower(), sequences
        least = 2 if len(sequences) < 50 else 3
        self._words = Counter(itertools.chain.from_iterable(map(set, sequences)))
        pairs = Counter(itertools.chain.from_iterable(set(itertools.pairwise(words)) for words in sequences))
        self.pairs: dict[Phrase, int] = {
            pair: count for pair, count in pairs.items() if count >= least and _may_join(*pair)
        }

    def spell(self, phrase: Phrase) -> str:
        """Chinese words are joined directly, and others by a space or a hyphen, as in the previews."""
        spelled = phrase[0]
        for first, second in itertools.pairwise(phrase):
            gaps = [""] if _HAN_AT_GAP.search(f"{first} {second}") else [" ", "-"]
            spelled += max(gaps, key=lambda gap: self._text.count(first + gap + second)) + second
        return spelled

    def mend(self, word: str) -> Phrase:
        """The word's commonest phrase, if it is seldom used without one of two partners on that side."""
        if self._words[word] >= _FEWEST_FOR_MENDING:
            holders = [words for words in self._sequences if word in words]
            uses = Counter(pair for words in holders for pair in itertools.pairwise(["", *words, ""]) if word in pair)
            for side in (1, 0):
                pairs = [pair for pair, _ in uses.most_common() if pair[side] == word]
                usual = [pair for pair in pairs if pair in self.pairs][:2]
                if sum(map(uses.__getitem__, usual)) >= 0.75 * sum(map(uses.__getitem__, pairs)):
                    return self._completed(usual[0])
        return (word,)

    def phrases(self, keywords: list[str], everywhere: Counter[Phrase]) -> list[Phrase]:
        """Best first: those that are common here, rare elsewhere, and made of words that keep together."""

        def merit(pair: Phrase) -> float:
            count = self.pairs[pair]
            bond = count / math.sqrt(self._words[pair[0]] * self._words[pair[1]])
            return count * (count / everywhere[pair]) * math.sqrt(bond) * (2 if set(pair) & set(keywords) else 1)

        found: list[Phrase] = []
        for pair in sorted(self.pairs, key=lambda pair: (-merit(pair), pair))[: 2 * PHRASES]:
            if not any(pair in set(itertools.pairwise(phrase)) for phrase in found):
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
            if _may_join(before, phrase[0]) and n_before >= 0.75 * len(spans):
                phrase = (before, *phrase)
                spans = [(words, at - 1, end) for words, at, end in spans if at and words[at - 1] == before]
            elif after and n_after >= 0.75 * len(spans):
                phrase = (*phrase, after)
                spans = [(words, at, end + 1) for words, at, end in spans if words[end : end + 1] == [after]]
            else:
                break
        return phrase
