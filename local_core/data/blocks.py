"""The block: some documents as term counts or vectors. Every pass over the data works on one block at a time."""

import functools
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from scipy import sparse

from local_core.arrays import find_keys, hash_rows, one_way, run_bounds, without_empty_columns
from local_core.data.documents import Documents
from local_core.text.boilerplate.finding import Excerpts
from local_core.text.spellings import Spellings

_ENTRIES_PER_BLOCK = 500_000
_ENTRIES_PER_ROW = 100
"""What a row costs beside its terms."""


@dataclass
class Block:
    """Documents that carry their own columns, so that no vocabulary is needed to make them."""

    keys: np.ndarray
    """A hash of each document's content; 0 if it has none. Duplicates have equal keys."""
    copies: np.ndarray
    """0 for the first document with a key, 1 for the next, and so on."""
    terms: np.ndarray
    """The key of each column, ascending. For a user's matrix it is the column's number."""
    counts: sparse.csr_array
    vectors: np.ndarray | None = None
    documents: Documents = field(default_factory=Documents)
    """Where the rows came from, with previews in place of the texts."""
    spellings: list[Spellings] | None = None
    sequences: list[str] | None = None
    """Each document's words in order, between tabs, for the methods that need their order."""
    excerpts: list[Excerpts] = field(default_factory=list)
    """Some whole texts, on their way to the census."""

    def __len__(self) -> int:
        return len(self.keys)

    @property
    def ids(self) -> np.ndarray:
        """A unique number for each row. Sorting by it gives an order that depends on content alone."""
        return self.keys + self.copies.astype(np.uint64)

    @property
    def term_keys(self) -> np.ndarray:
        """A hash of each document's terms, without any vector beside them."""
        return self.keys if self.vectors is None else hash_rows(self.counts, self.terms)

    @property
    def word_keys(self) -> np.ndarray:
        """What a user's choice goes by: a text's terms, or else a row's numbers."""
        keys = self.term_keys
        return np.where(keys == 0, self.keys, keys)

    @functools.cached_property
    def digests(self) -> np.ndarray:
        """The keys in a form that may be kept."""
        return one_way(self.keys)

    @functools.cached_property
    def word_digests(self) -> np.ndarray:
        return self.digests if self.vectors is None else one_way(self.word_keys)

    def bare(self) -> "Block":
        """Only its terms and vectors, in single precision."""
        counts, vectors = self.counts, None if self.vectors is None else self.vectors.astype(np.float32)
        entries = counts.data.astype(np.float32), counts.indices.astype(np.int32), counts.indptr.astype(np.int32)
        return Block(self.keys, self.copies, self.terms, sparse.csr_array(entries, counts.shape), vectors)

    def take(self, rows: np.ndarray) -> "Block":
        """Some of the rows, without unused columns and without the spellings and excerpts."""
        counts, used = without_empty_columns(self.counts[rows])
        return Block(
            self.keys[rows],
            self.copies[rows],
            self.terms[used],
            counts,
            None if self.vectors is None else self.vectors[rows],
            self.documents.take(rows.tolist()),
            sequences=None if self.sequences is None else [self.sequences[row] for row in rows],
        )


def select_columns(counts: sparse.csr_array, terms: np.ndarray, wanted: np.ndarray) -> sparse.csr_array:
    """Give `counts` the columns `wanted` in place of `terms`. Both ascend, so rows stay sorted."""
    places, found = find_keys(terms, wanted)
    columns = np.where(found, places, -1).astype(np.int32).take(counts.indices)
    entries = counts.data, columns, counts.indptr
    if not found.all():
        kept = np.flatnonzero(columns >= 0)
        entries = counts.data.take(kept), columns.take(kept), kept.searchsorted(counts.indptr).astype(np.int32)
    return sparse.csr_array(entries, shape=(counts.shape[0], len(wanted)))


def concatenate_blocks(blocks: Sequence[Block]) -> Block:
    first = blocks[0]
    terms = np.sort(np.concatenate([block.terms for block in blocks]))
    terms = terms[run_bounds(terms)[:-1]]
    return Block(
        np.concatenate([block.keys for block in blocks]),
        np.concatenate([block.copies for block in blocks]),
        terms,
        sparse.vstack([select_columns(block.counts, block.terms, terms) for block in blocks], format="csr"),
        None if first.vectors is None else np.concatenate([b.vectors for b in blocks if b.vectors is not None]),
        Documents.concatenate(block.documents for block in blocks),
        [spellings for block in blocks for spellings in block.spellings or []],
        None if first.sequences is None else [words for block in blocks for words in block.sequences or []],
        [excerpts for block in blocks for excerpts in block.excerpts],
    )


def split_by_key(block: Block, n_buckets: int) -> Iterator[tuple[int, Block]]:
    """Deal the rows into buckets, such that duplicates share one."""
    buckets = block.keys % np.uint64(n_buckets)
    for bucket in np.unique(buckets).tolist():
        yield bucket, block.take(np.flatnonzero(buckets == bucket))


def rebatch(pieces: Iterable[Block]) -> Iterator[Block]:
    """Join small blocks."""
    waiting: list[Block] = []
    for piece in pieces:
        waiting.append(piece)
        if sum(len(block) * _ENTRIES_PER_ROW + block.counts.nnz for block in waiting) >= _ENTRIES_PER_BLOCK:
            yield concatenate_blocks(waiting)
            waiting = []
    if waiting:
        yield concatenate_blocks(waiting)


def with_excerpts_last(blocks: Iterable[Block]) -> Iterator[Block]:
    """Hand each block's excerpts on to the next, so that only one sample of texts is ever stored."""
    held = None
    for block in blocks:
        if held is not None:
            yield replace(held, excerpts=[])
            block = replace(block, excerpts=Excerpts.merged(held.excerpts + block.excerpts))
        held = block
    if held is not None:
        yield held


class CopyCounter:
    """Numbers the copies of each document across a stream of blocks."""

    def __init__(self) -> None:
        self._seen: Counter[int] = Counter()

    def number(self, block: Block) -> Block:
        copies = np.empty(len(block), np.int64)
        for row, key in enumerate(block.keys.tolist()):
            copies[row] = earlier = self._seen.get(key, 0)
            self._seen[key] = earlier + 1
        return replace(block, copies=copies)
