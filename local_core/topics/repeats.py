"""Much-repeated messages, such as a bounce or a placeholder. Their copies are known by their key, and kept apart."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from local_core.arrays import find_keys
from local_core.data.block_maker import PREVIEW_LENGTH
from local_core.data.blocks import Block
from local_core.topics.verdict import Judgement

REPEATED = "repeated"
"""The origin of such a topic."""


@dataclass
class Repeats:
    keys: np.ndarray
    """The hash of each message's terms, ascending."""
    targets: np.ndarray
    """The topic of each, or -1 if none could be spared."""
    subtopics: np.ndarray | None = None
    """If the model has them, each message that has a topic is a subtopic of its own."""

    @classmethod
    def none(cls) -> "Repeats":
        return cls(np.empty(0, np.uint64), np.empty(0, np.int64))

    @property
    def n_topics(self) -> int:
        return len(set(self.targets.tolist()) - {-1})

    def holds(self, block: Block) -> np.ndarray:
        """True for the rows that are one of the messages."""
        return np.isin(block.term_keys, self.keys) if len(self.keys) else np.zeros(len(block), bool)

    def overrule(self, block: Block, verdict: Judgement) -> None:
        rows = np.flatnonzero(self.holds(block))
        if len(rows):
            messages = find_keys(block.term_keys[rows], self.keys)[0]
            verdict.fix(rows, self.targets[messages])
            if verdict.subtopics is not None and self.subtopics is not None:
                verdict.subtopics[rows] = self.subtopics[messages]


@dataclass
class Tally:
    """For each message: its copies among some documents, and the preview of one. Tallies add up in any order."""

    copies: np.ndarray
    previews: list[str]

    @classmethod
    def of(cls, repeats: Repeats, block: Block) -> "Tally":
        term_keys, texts = block.term_keys, block.documents.texts
        rows = [np.flatnonzero(term_keys == key).tolist() for key in repeats.keys]
        return cls(
            np.array(list(map(len, rows)), np.int64),
            [_first(texts[at][:PREVIEW_LENGTH] for at in some) for some in rows],
        )

    def among(self, own: Repeats, wider: Repeats) -> "Tally":
        """The tally of `own` messages, as one of more."""
        places, is_own = find_keys(wider.keys, own.keys)
        previews = [self.previews[at] if found else "" for at, found in zip(places, is_own, strict=True)]
        return Tally(np.append(self.copies, 0)[places] * is_own, previews)

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(self.copies + other.copies, list(map(_first, zip(self.previews, other.previews, strict=True))))


def _first(texts: Iterable[str]) -> str:
    return min(filter(None, texts), default="")


def list_repeats(repeats: Repeats, tally: Tally) -> list[dict[str, Any]]:
    """The commonest first."""
    return [
        {"text": tally.previews[at], "copies": int(tally.copies[at]), "cluster": int(repeats.targets[at])}
        for at in np.argsort(-tally.copies, kind="stable")[: np.count_nonzero(tally.copies)]
    ]


def joins_with_repeats(joins: np.ndarray, is_repeated: np.ndarray) -> np.ndarray:
    """Extend the tree of the other topics to all, such that a repeated message joins one of those only at the root.

    The messages join one another as needed to be no more than half of the topics.
    """
    n_topics, apart = len(is_repeated), np.flatnonzero(is_repeated).tolist()
    nodes, waiting = np.flatnonzero(~is_repeated).tolist(), joins.tolist()
    made: list[tuple[int, int, float]] = []
    cost = 0.0
    for n_left in range(n_topics - 1, 0, -1):
        if len(apart) > 1 and (len(apart) > n_left // 2 or not waiting):
            pair = apart.pop(), apart.pop()
            apart.append(n_topics + len(made))
        elif waiting:
            left, right, cost = waiting.pop(0)
            pair = nodes[int(left)], nodes[int(right)]
            nodes.append(n_topics + len(made))
        else:
            pair = nodes[-1], apart.pop()
        made.append((min(pair), max(pair), cost))
    return np.array(made, float).reshape(-1, 3)
