"""Find the small words that say nothing about a topic in this corpus.

"Where" tells one kind of request from another, and comes with certain other words. "The" comes with any. Such a word
only blurs a short text, and in a corpus of two languages it would make each language one topic.
"""

import numpy as np
from scipy import sparse

from local_core.data.blocks import Block, concatenate_blocks
from local_core.data.census import Census
from local_core.text.pieces import character_keys

_MOST_ROWS, _MOST_ENTRIES = 4000, 200_000
_FEWEST_HOLDERS, _LEAST_SHARE = 2, 0.02
"""A rarer small word can do little harm, and there is too little evidence against it."""
_LEAST_CORRELATION = 0.3
_FEWEST_ECHOES, _ECHO_SHARE = 5, 0.8
"""Not every holder of a word has its characters, since they are counted only in the opening."""
_HARMLESS_ECHOES = 0.25
"""Characters are less than this share of the terms of long documents, where looking for echoes would be slow."""


def find_idle_terms(sample: list[Block], languages: list[np.ndarray]) -> np.ndarray:
    """The keys of the common small terms that the other terms of a document do not foretell, and of echoes.

    `languages` has the keys of each language's small terms. Each is judged among the documents in that language.
    """
    if not languages:
        return np.empty(0, np.uint64)
    usual_length = sum(piece.counts.nnz for piece in sample) // sum(map(len, sample)) + 1
    rows = concatenate_blocks(Census(min(_MOST_ROWS, _MOST_ENTRIES // usual_length + 1), True).trim(sample))
    holds = rows.counts[np.argsort(rows.ids)].sign().astype(np.float64)
    is_small = [np.isin(rows.terms, keys) for keys in languages]
    telling, idle = np.flatnonzero(~np.any(is_small, axis=0)), [_find_echoes(holds, rows.terms)]
    for in_language in is_small:
        documents = holds[np.flatnonzero(holds @ in_language)]
        is_common = documents.sum(axis=0) >= max(_FEWEST_HOLDERS, _LEAST_SHARE * documents.shape[0])
        if len(tested := np.flatnonzero(in_language & is_common)):
            correlations = _how_well_foretold(documents[:, tested].toarray(), documents[:, telling])
            idle.append(rows.terms[tested[correlations < _LEAST_CORRELATION]])
    return np.concatenate(idle)


def _find_echoes(holds: sparse.csr_array, terms: np.ndarray) -> np.ndarray:
    """The Han characters that only come with the words they are part of, if most characters have just one such word.

    That is so in tags and other small vocabularies. Each word would count three times there, and become a topic.
    """
    held_by, is_character = holds.sum(axis=0), np.isin(terms, character_keys())
    lengths, n_characters = np.diff(holds.indptr), holds @ is_character
    if n_characters.sum() < _HARMLESS_ECHOES * lengths[n_characters > 0].sum():
        return terms[:0]
    characters = np.flatnonzero(is_character & (held_by >= _FEWEST_ECHOES))
    words = np.flatnonzero(~is_character & (held_by >= _FEWEST_ECHOES))
    has_character, has_word = holds[:, characters], holds[:, words]
    part_of = (has_word.T @ has_character).tocoo()
    part_of.data[part_of.data < _ECHO_SHARE * held_by[words[part_of.row]]] = 0
    has_one_word = np.unique(part_of.col[part_of.data == held_by[characters[part_of.col]]])
    if 2 * held_by[characters[has_one_word]].sum() <= held_by[is_character].sum():
        return terms[:0]
    with_its_words = (has_word @ part_of).multiply(has_character).sign().sum(axis=0)
    return terms[characters[with_its_words == held_by[characters]]]


def _how_well_foretold(small: np.ndarray, telling: sparse.csr_array) -> np.ndarray:
    """For each small term: its correlation with how often the other holders of a document's telling terms have it."""
    excess, held_by = small - small.mean(axis=0), telling.sum(axis=0)
    telling, weights = telling[:, np.flatnonzero(held_by > 1)], 1 / (held_by[held_by > 1] + 2)
    forecasts = telling @ (telling.T @ excess * weights[:, None]) - (telling @ weights)[:, None] * excess
    forecasts -= forecasts.mean(axis=0)
    return (forecasts * excess).sum(axis=0) / np.sqrt((forecasts**2).sum(axis=0) * (excess**2).sum(axis=0) + 1e-9)
