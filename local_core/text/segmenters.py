"""The Chinese word segmenters."""

import functools
import itertools
import warnings
from collections.abc import Callable, Sequence

import numpy as np
from scipy import sparse

from local_core.errors import InputError

_SHORT = 4
_MASKS = np.array([2 ** (16 * length) - 1 for length in range(_SHORT + 1)], np.uint64)


def load_segmenter(name: str, words: Sequence[str], guesses: bool = True) -> Callable[[str], list[str]]:
    """A function that cuts Han text into words, keeping the user's `words` whole.

    Without `guesses`, a word that is in no dictionary is cut into its characters.
    """
    if name == "rjieba":
        import rjieba

        segmenter = rjieba.Jieba() if words else rjieba
        cut = functools.partial(segmenter.cut, hmm=guesses)
    elif name == "jieba":
        with warnings.catch_warnings(action="ignore"):
            import jieba

        segmenter = jieba.Tokenizer()
        # Left alone, jieba logs to standard error and trusts a cache file in the shared temporary folder.
        segmenter.FREQ, segmenter.total = segmenter.gen_pfdict(segmenter.get_dict_file())
        segmenter.initialized = True
        cut = functools.partial(segmenter.lcut, HMM=guesses)
    else:
        raise InputError(f"There is no segmenter {name!r}. Choose rjieba or jieba.")
    for word in words:
        segmenter.add_word(word, None, None)
    return cut


def count_segments(texts: list[str], segment: Callable[[str], list[str]]) -> tuple[sparse.csr_array, list[str]]:
    """Texts of Han characters and spaces by their words, one entry for each occurrence; and those words.

    Looking every word up in a dict would cost more than segmenting. Only its length is taken, and a short word is
    then read as one integer from the UTF-16 form of the batch, in which each of these characters is one unit.
    """
    joined = "".join(texts)
    lengths = np.fromiter(map(len, itertools.chain.from_iterable(map(segment, texts))), np.int64)
    starts = np.cumsum(lengths) - lengths
    units = (joined + "\0" * _SHORT).encode("utf-16-le")
    codes = np.ndarray(len(joined), "<u8", units, strides=2)[starts] & _MASKS.take(np.minimum(lengths, _SHORT))
    is_word = codes != ord(" ")
    starts, lengths, codes = starts[is_word], lengths[is_word], codes[is_word]
    long = np.flatnonzero(lengths > _SHORT)
    codes[long] = 0
    distinct, columns = np.unique(codes, return_inverse=True)
    words = distinct.astype("<u8").view("<u2").astype(np.uint32).view(f"U{_SHORT}").tolist()
    columns[long] = len(words) + np.arange(len(long))
    words += [
        joined[start:end]
        for start, end in zip(starts[long].tolist(), (starts[long] + lengths[long]).tolist(), strict=True)
    ]
    ends = np.searchsorted(starts, np.cumsum([0, *map(len, texts)]))
    entries = np.ones(len(columns), np.int32), columns.astype(np.int32), ends.astype(np.int32)
    return sparse.csr_array(entries, shape=(len(texts), len(words))), words
