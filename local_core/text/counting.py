"""Count tokens without running any Python code for each one."""

import itertools
import threading
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from local_core.arrays.hashing import hash_strings
from local_core.arrays.rows import without_empty_columns

_MOST_REMEMBERED = 400_000


@dataclass
class WordCounts:
    """The words of a batch of texts, stop words left out."""

    counts: sparse.csr_array
    """Texts by words."""
    words: list[str]
    word_keys: np.ndarray
    term_keys: np.ndarray
    """The hash of each word's term."""


class _Numbering:
    """Gives each distinct string a column."""

    def __init__(self) -> None:
        self._column_of: defaultdict[str, int] = defaultdict(itertools.count().__next__)

    def tabulate(self, rows: Iterable[Iterable[str]]) -> tuple[sparse.csr_array, list[str]]:
        """A matrix with one entry for each string, not yet summed, and the strings that are new."""
        known, column_of = len(self._column_of), self._column_of.__getitem__
        columns: list[int] = []
        ends = [0]
        for strings in rows:
            columns += map(column_of, strings)
            ends.append(len(columns))
        indices = np.fromiter(columns, np.int32, len(columns))
        entries = np.ones_like(indices), indices, np.array(ends, np.int32)
        new = list(itertools.islice(reversed(self._column_of), len(self._column_of) - known))[::-1]
        return sparse.csr_array(entries, shape=(len(ends) - 1, len(self._column_of))), new


class WordCounter:
    """Applies the slow rules once to each distinct chunk of text, and remembers the outcome for later batches."""

    def __init__(self, words_of: Callable[[str], list[str]], terms_of: Callable[[list[str]], list[str]]) -> None:
        self._words_of, self._terms_of = words_of, terms_of
        self._lock = threading.Lock()
        self._forget()

    def _forget(self) -> None:
        self._chunk_numbers, self._word_numbers = _Numbering(), _Numbering()
        self._chunk_words = sparse.csr_array((0, 0), dtype=np.int32)
        self._words = np.empty(0, object)
        self._keys = np.empty((2, 0), np.uint64)

    def count(self, texts: Iterable[list[str]], more: sparse.csr_array, more_chunks: list[str]) -> WordCounts:
        """Count the words of texts that are given as lists of chunks, and as counts of `more_chunks`."""
        with self._lock:
            if self._chunk_words.shape[0] > _MOST_REMEMBERED:
                self._forget()
            try:
                counts = self._count(texts, more, more_chunks)
            except BaseException:
                self._forget()  # An interrupt leaves the tables out of step.
                raise
            counts, used = without_empty_columns(counts)
            return WordCounts(counts, self._words[used].tolist(), *self._keys[:, used])

    def _count(self, texts: Iterable[list[str]], more: sparse.csr_array, more_chunks: list[str]) -> sparse.csr_array:
        table, new_chunks = self._chunk_numbers.tabulate(itertools.chain(texts, [more_chunks]))
        new_rows, new_words = self._word_numbers.tabulate(map(self._words_of, new_chunks))
        self._chunk_words.resize((self._chunk_words.shape[0], new_rows.shape[1]))
        self._chunk_words = sparse.vstack([self._chunk_words, new_rows], format="csr")
        self._words = np.concatenate([self._words, np.array(new_words, object)])
        self._keys = np.hstack([self._keys, [hash_strings(new_words), hash_strings(self._terms_of(new_words))]])
        counts = (table @ self._chunk_words)[:-1]
        return counts + more @ self._chunk_words[table.indices[table.indptr[-2] :]] if more_chunks else counts
