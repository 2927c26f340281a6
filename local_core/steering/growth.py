"""Let a model's vocabulary take in the words of a batch, but for those of its boilerplate."""

from dataclasses import replace

import numpy as np

from local_core.arrays import find_keys, inverse_document_frequency, total_by_key
from local_core.data.blocks import select_columns
from local_core.data.vocabulary import Vocabulary
from local_core.engine.stage import Partial
from local_core.methods.default.fit import MIN_DOCUMENTS
from local_core.methods.default.method import MAX_TERMS
from local_core.text.boilerplate.finding import find_boilerplate
from local_core.text.schemes import analyzer_for
from local_core.text.spellings import Lexicon, commonest_words, merge_spellings
from local_core.topics.model import Model

_MOST_TERMS = 2 * MAX_TERMS


def grown_vocabulary(
    model: Model, n_earlier: int, census: Partial, ignored: np.ndarray, needed: np.ndarray
) -> Vocabulary:
    """`n_earlier` is the number of distinct documents that the model has met.

    No `ignored` term is added, unless it is `needed`.
    """
    old, n_batch = replace(model.vocabulary, lexicon=model.lexicon), int(census["totals"][1])
    if model.form.terms is None or old.idf is None or old.lexicon is None or not len(old.terms) or not n_batch:
        return old
    (terms, held_by), old_held_by = (
        census["frequencies"],
        np.rint((1 + n_earlier) * np.exp(1 - old.idf) - 1).clip(min=1),
    )
    # A full vocabulary left terms out that the earlier documents had, and those must not pass for new.
    least = 2 * old_held_by.min() * n_batch / n_earlier if len(old.terms) >= MAX_TERMS else 0
    idle = np.union1d(old.idle, np.setdiff1d(ignored, old.terms))
    unwanted = np.concatenate([idle, *analyzer_for(model.form.terms).small_terms()])
    is_wanted = find_keys(terms, old.terms)[1] | ((held_by >= max(least, MIN_DOCUMENTS)) & ~np.isin(terms, unwanted))
    is_wanted |= np.isin(terms, needed)
    terms, held_by = terms[is_wanted], held_by[is_wanted]
    joined, _, totals = total_by_key([old.terms, terms], [old_held_by.astype(np.int64), held_by])
    rates = totals / (n_earlier + n_batch)
    np.maximum.at(rates, np.searchsorted(joined, terms), held_by / n_batch)
    kept = np.sort(np.argsort(-rates, kind="stable")[:_MOST_TERMS])
    terms, idf = joined[kept], inverse_document_frequency(totals[kept], n_earlier + n_batch)
    if not census["spellings"]:
        return Vocabulary(terms, idf, [], old.lexicon, idle)
    spellings = merge_spellings(census["spellings"], terms)
    lexicon = Lexicon.of(
        np.append(old.lexicon.word_keys, spellings.keys), np.append(old.lexicon.term_keys, spellings.terms)
    )
    return Vocabulary(terms, idf, commonest_words(spellings, terms), lexicon, idle)


def boilerplate_terms(model: Model, census: Partial) -> np.ndarray:
    """Those that the batch owes mostly to a footer or the like that the model does not know.

    The model cannot start cutting it out, since that would change the keys of documents that it has filed.
    """
    excerpts = next(iter(census.get("excerpts", [])), None)
    if excerpts is None or model.form.terms is None or not (findings := find_boilerplate(excerpts)):
        return np.empty(0, np.uint64)
    analyzer = analyzer_for(model.form.terms)
    counts, terms = analyzer.count_words(excerpts.texts).by_term()
    left = select_columns(*analyzer.count_words(findings.boilerplate.cut(excerpts.texts)).by_term(), terms)
    return terms[2 * left.sign().sum(axis=0) < counts.sign().sum(axis=0)]
