"""What the user has taught a model: the rows of a guide, and the documents that were moved."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from local_core.data.blocks import Block, concatenate_blocks
from local_core.topics.memory import Rows
from local_core.topics.numbering import renumbered
from local_core.topics.verdict import Judgement


def example_keys(block: Block) -> np.ndarray:
    """A text is known by its terms, since a guide's row has no vector of the user's beside it."""
    return np.where(block.term_keys == 0, block.keys, block.term_keys)


def find_conflicts(block: Block, topics: np.ndarray) -> Iterator[tuple[int, int]]:
    """Each row that is to go to another topic than an equal row before it, with that row."""
    first_with: dict[int, int] = {}
    for row, key in enumerate(example_keys(block).tolist()):
        if key and topics[other := first_with.setdefault(key, row)] != topics[row]:
            yield row, other


@dataclass
class Examples:
    rows: Rows
    """With `example_keys` as their keys."""
    topics: np.ndarray
    is_guide: np.ndarray
    """False for a document that was moved."""

    @classmethod
    def of(cls, block: Block, topics: np.ndarray, is_guide: np.ndarray) -> "Examples":
        """In the order of their keys. Of two equal rows the first counts, and an empty one is left out."""
        keys, firsts = np.unique(example_keys(block), return_index=True)
        kept = firsts[keys != 0]
        return cls(replace(Rows.of(block.take(kept)), keys=keys[keys != 0]), topics[kept], is_guide[kept])

    def after(self, earlier: "Examples | None") -> "Examples":
        """These and the earlier ones, which these overrule."""
        if earlier is None:
            return self
        both = concatenate_blocks([self.rows.block, earlier.rows.block])
        return Examples.of(both, np.append(self.topics, earlier.topics), np.append(self.is_guide, earlier.is_guide))

    def take(self, rows: np.ndarray) -> "Examples":
        return Examples(self.rows.take(rows), self.topics[rows], self.is_guide[rows])

    def with_topics(self, numbers: np.ndarray) -> "Examples":
        return replace(self, topics=renumbered(self.topics, numbers))

    def overrule(self, block: Block, verdict: Judgement) -> None:
        keys = example_keys(block)
        rows = np.flatnonzero(np.isin(keys, self.rows.keys))
        verdict.fix(rows, self.topics[np.searchsorted(self.rows.keys, keys[rows])])
