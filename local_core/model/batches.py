"""Know the rows of earlier batches, so that none is added twice."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from local_core.arrays.hashing import find_keys, hash_strings, scramble
from local_core.arrays.sums import total_by_key
from local_core.data.blocks import Block
from local_core.engine.stage import Partial
from local_core.model.filing import MOST_FILED

_FEWEST_TELLING = 10
"""Fewer rows could come again by chance."""


def row_marks(block: Block) -> np.ndarray:
    """A hash of each row's content, id and date. It is odd if the row has an id."""
    documents = block.documents
    labels = (
        list(map("\t".join, zip(documents.ids, documents.dates, strict=True))) if documents.dates else documents.ids
    )
    has_id = np.fromiter(map(bool, documents.ids), np.uint64, len(block))
    return scramble(block.keys + hash_strings(labels)) & ~np.uint64(1) | has_id


@dataclass
class Batch:
    """The rows of one fit or update. Those of its blocks add up in any order."""

    size: int
    distinct: int
    """The documents that are not empty, and no copy of another in this batch or an earlier one."""
    content: int
    """A sum of the documents' keys."""
    digest: int
    """A sum of their marks."""
    marks: np.ndarray
    """The distinct `row_marks`, ascending. None are listed once there are too many."""
    counts: np.ndarray
    had_news: bool = False
    """Whether it brought a new topic or subtopic."""

    @classmethod
    def of(cls, block: Block, is_listed: bool) -> "Batch":
        marks = row_marks(block)
        listed, counts = np.unique(marks if is_listed else marks[:0], return_counts=True)
        distinct = int(np.count_nonzero((block.keys != 0) & (block.copies == 0)))
        return cls(len(block), distinct, int(block.keys.sum()), int(marks.sum()), listed, counts.astype(np.int32))

    @classmethod
    def joined(cls, parts: Sequence["Batch"]) -> "Batch":
        marks, _, counts = total_by_key([part.marks for part in parts], [part.counts for part in parts])
        size, distinct, content, digest = (
            sum(vars(part)[name] for part in parts) % 2**64 for name in ("size", "distinct", "content", "digest")
        )
        return cls(size, distinct, content, digest, marks, counts.astype(np.int32))

    def counts_of(self, marks: np.ndarray) -> np.ndarray:
        places, is_listed = find_keys(marks, self.marks)
        return np.where(is_listed, np.append(self.counts, 0)[places], 0)

    def already_in(self, earlier: Sequence["Batch"]) -> "Batch":
        """The rows that were added before.

        A row with an id is known by that, its text and its date. People do write the same short text twice, so a row
        without one counts only if the two batches plainly overlap.
        """
        known = np.zeros(len(self.marks), np.int64)
        for batch in earlier:
            counts = batch.counts_of(self.marks)
            n_shared = np.count_nonzero((counts == 1) & (self.counts == 1))
            n_single = min(np.count_nonzero(batch.counts == 1), np.count_nonzero(self.counts == 1))
            overlaps = n_shared >= max(n_single / 2, _FEWEST_TELLING)
            known += counts if overlaps else counts * (self.marks % 2 == 1)
        known = np.minimum(known, self.counts)
        return Batch(int(known.sum()), 0, 0, 0, self.marks[known > 0], known[known > 0])


@dataclass
class CountRows:
    """The pass that takes stock of an input before anything is fitted."""

    is_listed: bool = False

    def map(self, block: Block) -> Partial:
        return {"batch": Batch.of(block, self.is_listed)}

    def merge(self, key: str, values: list[Any]) -> Any:
        joined = Batch.joined(values)
        is_short = joined.counts.sum() == joined.size <= MOST_FILED
        return joined if is_short else replace(joined, marks=joined.marks[:0], counts=joined.counts[:0])
