"""Tell documents with topics from noise, by comparing them with documents that are made at random."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from local_core.arrays.rows import with_values
from local_core.data.features import Features
from local_core.methods.default.constants import (
    CHANCE_DEVIATIONS,
    CHANCE_ROWS,
    MOST_REPEATS,
    SHUFFLES,
    SURVEYS,
    TOGETHER_ABOVE_CHANCE,
    VECTORS_ABOVE_CHANCE,
)
from local_core.methods.default.mixture import Sample
from local_core.methods.default.search import start
from local_core.methods.default.starts import coordinates
from local_core.text.pieces import one_piece_per_word


@dataclass
class Tokens:
    """The words of some documents, one after another."""

    words: np.ndarray
    rows: np.ndarray
    """The document that each stands in, ascending."""

    @classmethod
    def of(cls, counts: sparse.csr_array) -> "Tokens":
        entries = counts.tocoo()
        repeats = np.ceil(entries.data.clip(max=MOST_REPEATS)).astype(int)
        return cls(np.repeat(entries.col, repeats), np.repeat(entries.row, repeats))

    def of_first(self, n_rows: int) -> "Tokens":
        end = np.searchsorted(self.rows, n_rows)
        return Tokens(self.words[:end], self.rows[:end])


def _togetherness(tokens: Tokens) -> float:
    """How often two documents that share a word share a second one. Rare words count for more."""
    held = sparse.csr_array((np.ones(len(tokens.words)), (tokens.rows, tokens.words)))
    held_by = np.bincount(held.indices)
    weights = (held_by + 1.0) ** -0.8 * (held_by > 1)
    shared = (with_values(held, weights.take(held.indices)) @ with_values(held, np.ones(held.nnz)).T).toarray()
    np.fill_diagonal(shared, 0)
    same_word_twice = np.square(weights) @ (held_by * (held_by - 1))
    return float((np.square(shared).sum() - same_word_twice) / (shared.sum() ** 2 + 1e-9))


def _beats_shuffling(measure: Callable[[Tokens], float], tokens: Tokens, factor: float) -> bool:
    """Whether the measure is clearly higher than after the words are dealt out at random."""
    random = np.random.default_rng(0)
    by_chance = [measure(Tokens(random.permutation(tokens.words), tokens.rows)) for _ in range(SHUFFLES)]
    mean = np.mean(by_chance)
    return bool(measure(tokens) > max(factor * mean, mean + CHANCE_DEVIATIONS * np.std(by_chance)) + 1e-12)


def _words_have_topics(tokens: Tokens) -> bool:
    # A few rows nearly always settle it.
    parts = map(tokens.of_first, CHANCE_ROWS)
    return any(_beats_shuffling(_togetherness, part, TOGETHER_ABOVE_CHANCE) for part in parts if len(part.words))


def _information_rate(vectors: np.ndarray) -> float:
    """The most that a few topics say about the vectors, for each nat of ln k."""
    documents, (dimensions, count) = Sample(Features(None, vectors), 1), SURVEYS[-1]
    count = min(count, max(len(vectors) // 2, 1))
    ks = list(range(2, max(count * 3 // 4, 2) + 1))
    cuts = start(documents, coordinates(documents, dimensions), dimensions, count, ks)
    return max(cut.information / np.log(k) for k, cut in zip(ks, cuts, strict=True))


def has_topics(documents: Sample, terms: np.ndarray | None) -> bool:
    """Whether the terms occur together beyond chance, or the vectors are more clustered than one bell curve.

    `terms` are the keys of the columns, if these come from text.
    """
    features = documents.features[: CHANCE_ROWS[-1]]
    if (counts := features.counts) is not None:
        words = counts if terms is None else one_piece_per_word(counts, terms)
        if _words_have_topics(Tokens.of(words)):
            return True
    if (view := documents.vectors) is None:
        return False
    assert features.vectors is not None
    noise = np.random.default_rng(0).standard_normal((len(features), len(view.variances))) * np.sqrt(view.variances)
    by_chance = _information_rate(view.centre + noise @ view.axes.T)
    return bool(_information_rate(features.vectors) > VECTORS_ABOVE_CHANCE * by_chance + 0.005)
