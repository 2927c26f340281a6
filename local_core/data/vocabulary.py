"""The terms that a model knows, and a block's rows in their columns."""

from dataclasses import dataclass, field

import numpy as np

from local_core.arrays.rows import inverse_document_frequency
from local_core.data.blocks import Block, select_columns
from local_core.data.features import Features
from local_core.text.spellings import Lexicon, Spellings, commonest_words, merge_spellings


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
    idf: np.ndarray | None = None
    """This and the next two are None if the columns are those of a user's matrix."""
    words: list[str] | None = None
    """The commonest spelling of each term, or "" for a piece of Han text. It is emptied at the end of a fit."""
    lexicon: Lexicon | None = None
    idle: np.ndarray = field(default_factory=lambda: np.empty(0, np.uint64))
    """Terms that were left out for saying nothing. A later batch must not bring them in as new."""

    @classmethod
    def choose(
        cls,
        terms: np.ndarray,
        held_by: np.ndarray,
        pieces: list[Spellings],
        n_documents: int,
        limits: TermLimits,
        needed: np.ndarray,
    ) -> "Vocabulary":
        """`held_by` is the number of documents that hold each term. The `needed` terms are kept whatever the limits."""
        kept = np.flatnonzero((held_by >= limits.min_documents) & (held_by <= limits.max_share * n_documents))
        kept = kept[np.argsort(-held_by[kept], kind="stable")[: limits.max_terms]]
        kept = np.union1d(kept, np.searchsorted(terms, needed))
        if not pieces:
            return cls(terms[kept])
        spellings, idf = merge_spellings(pieces, terms[kept]), inverse_document_frequency(held_by[kept], n_documents)
        return cls(
            terms[kept], idf, commonest_words(spellings, terms[kept]), Lexicon.of(spellings.keys, spellings.terms)
        )

    def features(self, block: Block) -> tuple[np.ndarray, Features]:
        """The numbers of the block's usable rows, and those rows."""
        counts = select_columns(block.counts, block.terms, self.terms)
        usable = np.diff(counts.indptr) > 0 if block.vectors is None else block.keys != 0
        features = Features(counts if len(self.terms) or block.vectors is None else None, block.vectors)
        rows = np.flatnonzero(usable)
        return rows, features if usable.all() else features[rows]
