"""Where each document was filed. The rules change with updates and corrections, and yet it stays there."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from local_core.arrays import find_keys, unit_points
from local_core.data.blocks import Block
from local_core.data.vocabulary import Vocabulary
from local_core.topics.examples import Examples
from local_core.topics.numbering import renumbered, without_aside
from local_core.topics.verdict import Judgement

MOST_FILED = 1_000_000
"""A model that has met more rows lists no further ones, so that it stays small."""
_LEAST_COSINE = 0.03


@dataclass
class Filed:
    keys: np.ndarray
    """Of the distinct documents, ascending."""
    topics: np.ndarray
    subtopics: np.ndarray
    unfamiliar: np.ndarray
    batches: np.ndarray
    """The number of the batch that first had each."""

    @classmethod
    def none(cls) -> "Filed":
        return cls(*(np.empty(0, kind) for kind in (np.uint64, np.int32, np.int32, bool, np.int32)))

    @classmethod
    def of(cls, block: Block, verdict: Judgement) -> "Filed":
        """Its keys ascend only once it is `joined`."""
        rows = np.flatnonzero((block.keys != 0) & (block.copies == 0))
        subtopics = np.full(len(block), -1) if verdict.subtopics is None else verdict.subtopics
        topics, subtopics = verdict.labels[rows].astype(np.int32), subtopics[rows].astype(np.int32)
        return cls(block.keys[rows], topics, subtopics, verdict.unfamiliar[rows], np.zeros(len(rows), np.int32))

    @classmethod
    def joined(cls, parts: Sequence["Filed"]) -> "Filed":
        """Of two entries for one document, the first counts."""
        columns = list(map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))
        firsts = np.unique(columns[0], return_index=True)[1]
        return cls(*(column[firsts] for column in columns))

    def batches_of(self, keys: np.ndarray) -> np.ndarray:
        """0 for a document that is not listed."""
        places, is_filed = find_keys(keys, self.keys)
        return np.append(self.batches, np.int32(0))[places] * is_filed

    def with_topics(self, numbers: np.ndarray) -> "Filed":
        return replace(self, topics=renumbered(self.topics, numbers).astype(np.int32))

    def with_subtopics(self, numbers: np.ndarray) -> "Filed":
        return replace(self, subtopics=without_aside(renumbered(self.subtopics, numbers)).astype(np.int32))

    def overrule(self, block: Block, verdict: Judgement, release: "Release | None") -> None:
        places, is_filed = find_keys(block.keys, self.keys)
        rows, places = np.flatnonzero(is_filed), places[is_filed]
        verdict.unfamiliar[rows] = self.unfamiliar[places]
        if release is not None:
            stays = ~release.frees(block, rows, self.topics[places], verdict.labels[rows])
            rows, places = rows[stays], places[stays]
        verdict.relabel(rows, self.topics[places])
        if verdict.subtopics is not None:
            verdict.subtopics[rows] = self.subtopics[places]


@dataclass
class Release:
    """After an edit, the filed documents that may follow the rules to another topic."""

    targets: np.ndarray
    source: int | None = None
    """Only those of this topic."""
    leaders: Examples | None = None
    """Only those that have something in common with a document that was moved to that topic."""
    vocabulary: Vocabulary | None = None

    def frees(self, block: Block, rows: np.ndarray, filed: np.ndarray, chosen: np.ndarray) -> np.ndarray:
        is_free = np.isin(chosen, self.targets) & (chosen != filed) & (self.source is None or filed == self.source)
        if self.leaders is not None and self.vocabulary is not None and is_free.any():
            waiting, vocabulary = np.flatnonzero(is_free), self.vocabulary
            (usable, features), (leading, leaders) = map(
                vocabulary.features, (block.take(rows[waiting]), self.leaders.rows.block)
            )
            cosines = unit_points(features.points(vocabulary.idf)) @ unit_points(leaders.points(vocabulary.idf)).T
            goes_there = chosen[waiting[usable], None] == self.leaders.topics[leading]
            is_free[waiting] = False
            is_free[waiting[usable]] = (cosines.toarray() * goes_there).sum(axis=1) > _LEAST_COSINE
        return is_free
