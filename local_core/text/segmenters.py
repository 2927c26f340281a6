"""The Chinese word segmenters."""

import warnings
from collections.abc import Callable, Sequence

from local_core.errors import InputError


def load_segmenter(name: str, words: Sequence[str]) -> Callable[[str], list[str]]:
    """A function that cuts Han text into words, keeping the user's `words` whole."""
    if name == "rjieba":
        import rjieba

        segmenter = rjieba.Jieba() if words else rjieba
        cut = segmenter.cut
    elif name == "jieba":
        with warnings.catch_warnings(action="ignore"):
            import jieba

        segmenter = jieba.Tokenizer()
        # Left alone, jieba logs to standard error and trusts a cache file in the shared temporary folder.
        segmenter.FREQ, segmenter.total = segmenter.gen_pfdict(segmenter.get_dict_file())
        segmenter.initialized = True
        cut = segmenter.lcut
    else:
        raise InputError(f"There is no segmenter {name!r}. Choose rjieba or jieba.")
    for word in words:
        segmenter.add_word(word, None, None)
    return cut
