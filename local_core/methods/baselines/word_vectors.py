"""Train Word2Vec on the corpus itself."""

import itertools
import math

import numpy as np

from local_core.arrays.hashing import hash_strings
from local_core.errors import import_extra
from local_core.methods.base import Corpus
from local_core.methods.baselines.embedding import KeywordSum
from local_core.text.schemes import analyzer_for
from local_core.text.settings import TermSettings

_LONGEST_SENTENCE = 10_000
"""gensim ignores the words after this many."""
_WORDS_TO_TRAIN_ON = 16_000_000
_EPOCHS = 5, 50


def automatic_epochs(n_words: int) -> int:
    """Small corpora need many passes to give useful vectors, and large ones gain nothing from them."""
    return int(np.clip(math.ceil(_WORDS_TO_TRAIN_ON / n_words), *_EPOCHS))


def train_keyword_sum(
    corpus: Corpus, n_words: int, dims: int, window: int, epochs: int | None, seed: int
) -> KeywordSum:
    models = import_extra("gensim.models", "word2vec", "gk-means")
    sentences, vocabulary, counts = _sentences(corpus), corpus.vocabulary, corpus.sample.counts
    assert counts is not None
    epochs = epochs or automatic_epochs(sum(map(len, sentences)))

    class Reporter(models.callbacks.CallbackAny2Vec):  # type: ignore[name-defined]
        done = itertools.count(1)

        def on_epoch_end(self, _: object) -> None:
            corpus.engine.progress.report(f"Word2Vec: epoch {next(self.done)} of {epochs}")

    # With more than one worker, the vectors would differ from run to run.
    settings = {
        "min_count": 1,
        "negative": 5,
        "sample": 1e-3,
        "workers": 1,
        "seed": seed % 2**32,
        "callbacks": [Reporter()],
    }
    trained = models.Word2Vec(sentences, vector_size=dims, window=window, epochs=epochs, **settings).wv
    vectors = np.zeros((len(vocabulary.terms), dims))
    vectors[list(map(int, trained.index_to_key))] = trained.vectors
    held_by = np.bincount(counts.indices, minlength=len(vectors))
    precedence = np.argsort(np.argsort(np.array(vocabulary.words), kind="stable"))
    return KeywordSum(vectors, np.log(counts.shape[0] / (held_by + 1)), precedence, n_words)


def _sentences(corpus: Corpus) -> list[list[str]]:
    """The documents' terms in order, each written as the number of its column."""
    texts = corpus.sequences or []
    words = list({word for text in texts for word in text.split("\t")} - {""})
    column_of_key = {key: str(column) for column, key in enumerate(corpus.vocabulary.terms.tolist())}
    keys = hash_strings(analyzer_for(TermSettings(())).terms(words)).tolist()
    column_of = dict(zip(words, map(column_of_key.get, keys), strict=True))
    known = (list(filter(None, map(column_of.get, text.split("\t")))) for text in texts)
    return [terms[at : at + _LONGEST_SENTENCE] for terms in known for at in range(0, len(terms), _LONGEST_SENTENCE)]
