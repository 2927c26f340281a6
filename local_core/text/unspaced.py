"""Scripts that are written without spaces between words, and that we cannot cut into words."""

import re
from collections import Counter

import numpy as np

_SCRIPTS = {
    "Thai": "\u0e00-\u0e7f",
    "Lao": "\u0e80-\u0eff",
    "Tibetan": "\u0f00-\u0fff",
    "Burmese": "\u1000-\u109f",
    "Khmer": "\u1780-\u17ff",
    "Japanese": "\u3041-\u30ff",
}
_RUN_LENGTH = 3
"""A letter or two may be only a face drawn in characters."""
_RUN = re.compile(f"[{''.join(_SCRIPTS.values())}]{{{_RUN_LENGTH}}}")


def count_unspaced(texts: list[str]) -> Counter[str]:
    """How many of the texts are in each of these scripts."""
    texts = [text for text in texts if not text.isascii()]
    # Most batches have no such letter, which an array shows ten times as fast as the pattern.
    units = np.frombuffer("".join(texts).encode("utf-16-le", "replace"), "<u2")
    if not any(((units >= ord(ends[0])) & (units <= ord(ends[-1]))).sum() >= _RUN_LENGTH for ends in _SCRIPTS.values()):
        return Counter()
    letters = [run[0][0] for text in texts if (run := _RUN.search(text))]
    return Counter(name for letter in letters for name, ends in _SCRIPTS.items() if ends[0] <= letter <= ends[-1])
