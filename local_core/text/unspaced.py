"""Scripts that are written without spaces between words, and that we cannot cut into words."""

import re
from collections import Counter

_SCRIPTS = {
    "Thai": "\u0e00-\u0e7f",
    "Lao": "\u0e80-\u0eff",
    "Tibetan": "\u0f00-\u0fff",
    "Burmese": "\u1000-\u109f",
    "Khmer": "\u1780-\u17ff",
    "Japanese": "\u3041-\u30ff",
}
# A letter or two may be only a face drawn in characters.
_RUN = re.compile(f"[{''.join(_SCRIPTS.values())}]{{3}}")


def count_unspaced(texts: list[str]) -> Counter[str]:
    """How many of the texts are in each of these scripts."""
    letters = [run[0][0] for text in texts if not text.isascii() and (run := _RUN.search(text))]
    return Counter(name for letter in letters for name, ends in _SCRIPTS.items() if ends[0] <= letter <= ends[-1])
