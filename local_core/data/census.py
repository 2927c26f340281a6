"""The first pass over the blocks: count documents and terms, and draw the sample."""

from collections import Counter
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from local_core.arrays.sums import total_by_key
from local_core.boilerplate.excerpts import Excerpts
from local_core.data.block_maker import PREVIEW_LENGTH
from local_core.data.blocks import Block
from local_core.data.documents import Documents
from local_core.text.spellings import merge_if_many
from local_core.text.unspaced import count_unspaced

MANY_COPIES = 20
"""The census counts the copies of each document that has at least so many."""


@dataclass
class Census:
    """The sample is the `sample_size` distinct documents with the lowest keys, or else every document."""

    sample_size: int | None
    fold_duplicates: bool

    def map(self, block: Block) -> dict[str, Any]:
        filled = block.keys != 0
        distinct = filled & (block.copies == 0)
        bare = replace(block, documents=Documents(), spellings=None, excerpts=[])
        counted = _rows_of(bare, distinct if self.fold_duplicates else filled)
        frequencies = np.bincount(counted.counts.indices, minlength=len(counted.terms)).astype(np.int32)
        extra = np.unique(block.keys[filled & (block.copies >= MANY_COPIES - 1)], return_counts=True)
        repeated = filled & (block.copies == MANY_COPIES - 1)
        return {
            "filled": int(filled.sum()),
            "extra copies": extra,
            "repeated": [_rows_of(bare, repeated)] if repeated.any() else [],
            "totals": np.array([len(block), len(counted), distinct.sum()]),
            "frequencies": (counted.terms, frequencies),
            "unspaced": dict(count_unspaced([text[:PREVIEW_LENGTH] for text in block.documents.texts])),
            "spellings": block.spellings or [],
            "excerpts": block.excerpts,
            "sample": [counted if self.fold_duplicates or self.sample_size is None else _rows_of(bare, distinct)],
        }

    def merge(self, key: str, values: list[Any]) -> Any:
        if key in ("totals", "filled"):
            return sum(values)
        if key == "unspaced":
            return dict(sum(map(Counter, values), Counter()))
        if key in ("frequencies", "extra copies"):
            terms, _, held_by = total_by_key(*zip(*values, strict=True))
            return terms, held_by
        pieces = [piece for value in values for piece in value]
        if key == "spellings":
            return merge_if_many(pieces)
        if key == "excerpts":
            return Excerpts.merged(pieces)
        # Trimming copies the sample, so it waits until there is enough to gain.
        return self.trim(pieces, slack=1.25) if key == "sample" and pieces else pieces

    def trim(self, pieces: list[Block], slack: float = 1) -> list[Block]:
        """Keep the sample's rows. A piece stays whole if it holds at most `slack` times as many as it needs."""
        ids = np.concatenate([piece.ids for piece in pieces])
        if self.sample_size is None or len(ids) <= self.sample_size * slack:
            return pieces
        last = np.partition(ids, self.sample_size - 1)[self.sample_size - 1]
        needed = ((piece, np.flatnonzero(piece.ids <= last)) for piece in pieces)
        return [piece if len(piece) <= len(rows) * slack else piece.take(rows) for piece, rows in needed if len(rows)]


def _rows_of(block: Block, mask: np.ndarray) -> Block:
    return block if mask.all() else block.take(np.flatnonzero(mask))
