"""The terms that a model knows, and a block's rows in their columns."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from local_core.arrays.rows import inverse_document_frequency, tf_idf
from local_core.data.blocks import Block, select_columns
from local_core.data.census import TermFrequencies
from local_core.data.features import Features
from local_core.text.spellings import Spellings, commonest_words


@dataclass(frozen=True)
class TermLimits:
    """Which terms are worth keeping. The defaults keep all."""

    min_documents: int = 1
    max_share: float = 1.0
    max_terms: int | None = None


@dataclass
class Vocabulary:
    terms: np.ndarray
    """The key of each column's term, ascending."""
    idf: np.ndarray
    words: list[str] | None
    """The commonest spelling of each term; None if the columns are those of a user's matrix."""

    @classmethod
    def choose(
        cls, frequencies: TermFrequencies, spellings: list[Spellings] | None, n_documents: int, limits: TermLimits
    ) -> "Vocabulary":
        held_by = frequencies.documents
        kept = np.flatnonzero((held_by >= limits.min_documents) & (held_by <= limits.max_share * n_documents))
        kept = np.sort(kept[np.argsort(-held_by[kept], kind="stable")[: limits.max_terms]])
        terms = frequencies.terms[kept]
        words = None if spellings is None else commonest_words(spellings, terms)
        return cls(terms, inverse_document_frequency(held_by[kept], n_documents), words)

    def features(self, block: Block) -> tuple[np.ndarray, Features]:
        """The numbers of the block's usable rows, and those rows."""
        counts = select_columns(block.counts, block.terms, self.terms)
        usable = np.diff(counts.indptr) > 0 if block.vectors is None else block.keys != 0
        features = Features(counts if len(self.terms) or block.vectors is None else None, block.vectors)
        rows = np.flatnonzero(usable)
        return rows, features if usable.all() else features[rows]

    def points(self, features: Features) -> sparse.csr_array | np.ndarray:
        """Rows as points in space: unit TF-IDF rows for text, and a user's own numbers as they are."""
        if features.counts is None:
            return features.vectors
        return features.counts if self.words is None else tf_idf(features.counts, self.idf)
