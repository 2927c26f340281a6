"""The sample of texts in which boilerplate is looked for. It depends on the texts alone, not on their batches."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from xxhash import xxh3_64_intdigest

from local_core.text.markup import strip_markup

_MOST_TEXTS = 3000
_MOST_CHARACTERS = 400_000
_HEAD, _TAIL = 400, 1600
"""Of a long text only the two ends are kept, since that is where boilerplate stands."""


@dataclass
class Excerpts:
    """The distinct texts with the lowest hashes, in that order."""

    keys: np.ndarray
    lengths: np.ndarray
    """Of the whole texts."""
    texts: list[str]

    @classmethod
    def of(cls, texts: Sequence[str]) -> "Excerpts":
        keys = np.array([xxh3_64_intdigest(text.encode(errors="replace")) for text in texts], np.uint64)
        lengths = np.fromiter(map(len, texts), np.int64, len(texts))
        rows = _lowest(keys, lengths)
        return cls(keys[rows], lengths[rows], [_ends(strip_markup(texts[row])) for row in rows.tolist()])

    @classmethod
    def merged(cls, parts: list["Excerpts"]) -> list["Excerpts"]:
        """The parts as one, if there are any."""
        if len(parts) < 2:
            return parts
        keys, lengths = np.concatenate([part.keys for part in parts]), np.concatenate([part.lengths for part in parts])
        rows, texts = _lowest(keys, lengths), [text for part in parts for text in part.texts]
        return [cls(keys[rows], lengths[rows], [texts[row] for row in rows.tolist()])]

    @property
    def omitted(self) -> np.ndarray:
        """The characters that were left out of the middle of each."""
        return (self.lengths - _HEAD - _TAIL).clip(min=0)


def _lowest(keys: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    rows = np.unique(keys, return_index=True)[1][:_MOST_TEXTS]
    return rows[lengths[rows].clip(max=_HEAD + _TAIL).cumsum() <= _MOST_CHARACTERS]


def _ends(text: str) -> str:
    return text if len(text) <= _HEAD + _TAIL else f"{text[:_HEAD]}\n{text[-_TAIL:]}"
