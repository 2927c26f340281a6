"""The rows of each batch that a model has met, as hashes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from local_core.arrays import hash_strings, scramble, total_by_key
from local_core.data.blocks import Block
from local_core.engine.stage import Partial
from local_core.topics.examples import example_keys
from local_core.topics.filing import MOST_FILED

CONTENT, ID, DAY = range(3)


def hashed_rows(block: Block) -> np.ndarray:
    """Rows by `CONTENT`, `ID` and `DAY`; 0 for an id or a day that is not there."""
    documents = block.documents
    cells = [documents.ids, documents.dates or [""] * len(block)]
    hashes = [hash_strings(column) * np.fromiter(map(bool, column), bool, len(block)) for column in cells]
    return np.column_stack([example_keys(block), *hashes])


def marks_of(rows: np.ndarray, columns: Sequence[int] = (CONTENT, ID, DAY)) -> np.ndarray:
    """One hash of these columns of each row."""
    marks = np.zeros(len(rows), np.uint64)
    for column in columns:
        marks = scramble(marks + rows[:, column])
    return marks


@dataclass
class Batch:
    """The rows of one fit or update. Those of its blocks add up in any order."""

    size: int
    distinct: int
    """The documents that are not empty, and no copy of another in this batch or an earlier one."""
    content: int
    """A sum of the documents' keys."""
    digest: int
    """A sum of the rows' marks."""
    rows: np.ndarray
    """The distinct `hashed_rows`, in the order of their marks. None are listed once there are too many."""
    counts: np.ndarray
    had_news: bool = False
    """Whether it brought a new topic or subtopic."""

    @classmethod
    def of(cls, block: Block, is_listed: bool) -> "Batch":
        rows = hashed_rows(block)
        marks, distinct = marks_of(rows), int(np.count_nonzero((block.keys != 0) & (block.copies == 0)))
        _, firsts, counts = np.unique(marks if is_listed else marks[:0], return_index=True, return_counts=True)
        return cls(len(block), distinct, int(block.keys.sum()), int(marks.sum()), rows[firsts], counts.astype(np.int32))

    @classmethod
    def joined(cls, parts: Sequence["Batch"]) -> "Batch":
        rows = np.concatenate([part.rows for part in parts])
        _, firsts, counts = total_by_key([marks_of(rows)], [part.counts for part in parts])
        size, distinct, content, digest = (
            sum(vars(part)[name] for part in parts) % 2**64 for name in ("size", "distinct", "content", "digest")
        )
        return cls(size, distinct, content, digest, rows[firsts], counts.astype(np.int32))


@dataclass
class CountRows:
    """The pass that takes stock of an input before anything is fitted."""

    is_listed: bool = False

    def map(self, block: Block) -> Partial:
        return {"batch": Batch.of(block, self.is_listed)}

    def merge(self, key: str, values: list[Any]) -> Any:
        joined = Batch.joined(values)
        is_short = joined.counts.sum() == joined.size <= MOST_FILED
        return joined if is_short else replace(joined, rows=joined.rows[:0], counts=joined.counts[:0])
