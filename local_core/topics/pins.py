"""What overrules the classifier: pinned documents, and the copies of much-repeated messages."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from local_core.arrays import find_keys
from local_core.data.blocks import Block, concatenate_blocks
from local_core.topics.rules import Judgement
from local_core.topics.tree import Tree

MOST_UNCHECKED = 1_000_000
"""Of the documents whose text is not at hand, at most so many are pinned, so that a model stays small."""


@dataclass
class Pins:
    """Documents that stay in their topics. Each is known by a one-way hash of its terms."""

    digests: np.ndarray
    """Ascending."""
    nodes: np.ndarray
    unfamiliar: np.ndarray
    is_chosen: np.ndarray
    """True where the user chose the topic, by a move or a guide. The others stay where they were first put."""

    @classmethod
    def of(cls, digests: np.ndarray, nodes: np.ndarray, unfamiliar: Any = False, is_chosen: Any = False) -> "Pins":
        """Of two equal documents the first counts, and an empty one is left out."""
        distinct, firsts = np.unique(digests, return_index=True)
        kept = firsts[distinct != 0]
        flags = (np.broadcast_to(flag, len(digests)).astype(bool)[kept] for flag in (unfamiliar, is_chosen))
        return cls(digests[kept].astype(np.uint64), nodes[kept].astype(np.int32), *flags)

    @classmethod
    def none(cls) -> "Pins":
        return cls.of(np.empty(0, np.uint64), np.empty(0, np.int32))

    @classmethod
    def joined(cls, parts: Sequence["Pins"]) -> "Pins":
        """Earlier parts overrule later ones."""
        return cls.of(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))

    def __len__(self) -> int:
        return len(self.digests)

    def take(self, rows: np.ndarray | slice) -> "Pins":
        return Pins(*(column[rows] for column in vars(self).values()))

    def nodes_of(self, digests: np.ndarray) -> np.ndarray:
        """All of them must be pinned."""
        return self.nodes[self.digests.searchsorted(digests)]

    def without(self, digests: np.ndarray) -> "Pins":
        return self.take(~np.isin(self.digests, digests))

    def overrule(self, tree: Tree, block: Block, verdict: Judgement) -> np.ndarray:
        """Apply the pins, and say which rows the user chose. A choice holds whatever vector a text comes with."""
        is_chosen = np.zeros(len(block), bool)
        if not len(self):
            return is_chosen
        places, is_pinned = find_keys(block.digests, self.digests)
        rows = np.flatnonzero(is_pinned)
        rows = rows[~self.is_chosen[places[rows]]]
        verdict.unfamiliar[rows] = self.unfamiliar[places[rows]]
        verdict.move(tree, rows, self.nodes[places[rows]])
        places, is_pinned = find_keys(block.word_digests, self.digests)
        is_chosen[is_pinned] = self.is_chosen[places[is_pinned]]
        rows, nodes = np.flatnonzero(is_chosen), self.nodes[places[is_chosen]]
        # A guide names only the topic, so a row that is there already keeps its subtopic.
        is_there = tree.topic_of[verdict.nodes[rows]] == tree.current[nodes]
        verdict.fix(tree, rows, np.where(is_there, verdict.nodes[rows], nodes))
        return is_chosen


@dataclass
class Repeats:
    """Much-repeated messages, such as a bounce or a placeholder. Their copies go to nodes of their own."""

    keys: np.ndarray
    """The hash of each message's terms, ascending."""
    targets: np.ndarray
    """Negative if no topic could be spared."""

    @classmethod
    def none(cls) -> "Repeats":
        return cls(np.empty(0, np.uint64), np.empty(0, np.int64))

    @property
    def n_topics(self) -> int:
        return len(np.unique(self.targets[self.targets >= 0]))

    def holds(self, block: Block) -> np.ndarray:
        """True for the rows that are one of the messages."""
        return np.isin(block.term_keys, self.keys) if len(self.keys) else np.zeros(len(block), bool)

    def overrule(self, tree: Tree, block: Block, verdict: Judgement) -> None:
        if len(rows := np.flatnonzero(self.holds(block))):
            verdict.fix(tree, rows, self.targets[find_keys(block.term_keys[rows], self.keys)[0]])


@dataclass
class Examples:
    """What a classifier is to learn from the user: the rows of guides, and moved documents that others may follow."""

    block: Block
    """Terms and vectors only, with the rows' `word_keys` as its keys."""
    nodes: np.ndarray
    is_guide: np.ndarray
    is_document: np.ndarray
    """A guide's row may be one too. Those do not leave the project."""

    @classmethod
    def of(cls, block: Block, nodes: np.ndarray, is_guide: np.ndarray) -> "Examples":
        """In the order of their keys. Of two equal rows the first counts, and an empty one is left out."""
        return cls(replace(block.bare(), keys=block.word_keys), nodes, is_guide, ~is_guide)._distinct()

    def after(self, earlier: "Examples | None") -> "Examples":
        """These and the earlier ones, which these overrule."""
        if earlier is None:
            return self
        columns = (np.append(vars(self)[name], vars(earlier)[name]) for name in ("nodes", "is_guide", "is_document"))
        return Examples(concatenate_blocks([self.block, earlier.block]), *columns)._distinct()

    def _distinct(self) -> "Examples":
        keys, firsts = np.unique(self.block.keys, return_index=True)
        return self.take(firsts[keys != 0])

    def take(self, rows: np.ndarray) -> "Examples":
        return Examples(self.block.take(rows), self.nodes[rows], self.is_guide[rows], self.is_document[rows])

    def without(self, digests: np.ndarray) -> "Examples":
        return self.take(np.flatnonzero(~np.isin(self.block.digests, digests)))

    def among(self, digests: np.ndarray) -> "Examples":
        """Knowing that documents have these digests."""
        return replace(self, is_document=self.is_document | np.isin(self.block.digests, digests))

    def pins(self) -> Pins:
        return Pins.of(self.block.digests, self.nodes, is_chosen=True)


def find_conflicts(block: Block, topics: np.ndarray) -> Iterator[tuple[int, int]]:
    """Each row that is to go to another topic than an equal row before it, with that row."""
    first_with: dict[int, int] = {}
    for row, key in enumerate(block.word_keys.tolist()):
        if key and topics[other := first_with.setdefault(key, row)] != topics[row]:
            yield row, other
