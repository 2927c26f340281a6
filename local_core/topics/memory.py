"""A sample of its documents that a model keeps, so that it can learn more without the files."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from local_core.data.blocks import Block, concatenate_blocks
from local_core.data.vocabulary import Features, Vocabulary

_MOST_NUMBERS, _MOST_ROWS = 1_500_000, 20_000
_USUAL_ENTRIES = 100
"""Assumed for a row of the user's own matrix."""
LEAST_PER_PART = 15
"""So many documents of each subtopic are kept, however small it is."""


@dataclass
class Rows:
    """Documents as hashed terms and vectors, with no text, word order or name."""

    keys: np.ndarray
    terms: np.ndarray
    counts: sparse.csr_array
    vectors: np.ndarray | None

    @classmethod
    def of(cls, block: Block) -> "Rows":
        vectors = None if block.vectors is None else block.vectors.astype(np.float32)
        counts = block.counts
        parts = counts.data.astype(np.float32), counts.indices.astype(np.int32), counts.indptr.astype(np.int32)
        return cls(block.keys, block.terms, sparse.csr_array(parts, counts.shape), vectors)

    @classmethod
    def of_features(cls, keys: np.ndarray, features: Features, vocabulary: Vocabulary) -> "Rows":
        """Only the vocabulary's terms, so that a word that one document alone has leaves no trace."""
        counts = sparse.csr_array((len(keys), 0)) if features.counts is None else features.counts
        return cls.of(Block(keys, np.zeros(len(keys), np.int64), vocabulary.terms, counts, features.vectors))

    @classmethod
    def joined(cls, parts: Sequence["Rows"]) -> "Rows":
        return cls.of(concatenate_blocks([part.block for part in parts]))

    @property
    def block(self) -> Block:
        return Block(self.keys, np.zeros(len(self.keys), np.int64), self.terms, self.counts, self.vectors)

    def take(self, rows: np.ndarray) -> "Rows":
        return Rows(
            self.keys[rows], self.terms, self.counts[rows], None if self.vectors is None else self.vectors[rows]
        )


def rows_to_remember(vocabulary: Vocabulary, vectors: np.ndarray | None) -> int:
    """Fewer for long documents than for short ones."""
    idf, dimensions = vocabulary.idf, 0 if vectors is None else vectors.shape[1]
    entries = min(len(vocabulary.terms), _USUAL_ENTRIES) if idf is None else np.exp(1 - idf).sum()
    return min(int(_MOST_NUMBERS / (entries + dimensions / 2 + 1)), _MOST_ROWS)


def places_in_groups(groups: np.ndarray, values: np.ndarray) -> np.ndarray:
    """The rank of each value among those of its group."""
    order = np.lexsort((values, groups))
    places = np.empty(len(order), np.int64)
    places[order] = np.arange(len(order)) - np.searchsorted(groups[order], groups[order])
    return places


@dataclass
class Recollection:
    """Candidates for the memory, and the subtopic, or else the topic, of each."""

    rows: Rows
    parts: np.ndarray

    @classmethod
    def joined(cls, some: Sequence["Recollection"]) -> "Recollection":
        return cls(Rows.joined([one.rows for one in some]), np.concatenate([one.parts for one in some]))

    def thinned(self, n_distinct: int, vocabulary: Vocabulary) -> "Recollection":
        """A fair share of the distinct documents, and some more of each small part, in the order of their keys."""
        share = rows_to_remember(vocabulary, self.rows.vectors) / n_distinct
        keys, firsts = np.unique(self.rows.keys, return_index=True)
        # Keys are uniform, so a threshold draws a sample without knowing the other blocks.
        kept = firsts[(keys <= 2.0**64 * share) | (places_in_groups(self.parts[firsts], keys) < LEAST_PER_PART)]
        return Recollection(self.rows.take(kept), self.parts[kept])
