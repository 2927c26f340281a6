"""From a sample of texts to the boilerplate that a model remembers, and the account that the user gets."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from xxhash import xxh3_64_intdigest

from local_core.text.boilerplate.cutting import Boilerplate, appendices
from local_core.text.boilerplate.judging import Judge, informative_values
from local_core.text.boilerplate.passages import (
    LONG,
    MANY,
    SLOT,
    WIDTH,
    Passage,
    add_context_words,
    cover,
    find_passages,
    fixed_forms,
)
from local_core.text.boilerplate.units import Units
from local_core.text.cleaning import strip_markup

_MOST_TEXTS = 3000
_MOST_CHARACTERS = 400_000
_HEAD, _TAIL = 400, 1600
"""Of a long text only the two ends are kept, since that is where boilerplate stands."""
_HARMFUL_PART = 0.2
"""A text is harmed if this much of it is boilerplate."""
_HARMED_SHARE, _BADLY_HARMED_SHARE = 0.05, 0.02
"""A second reading pays if so many texts are harmed (or so much is cut on average), or so many by a long passage."""
_SHOWN_LENGTH = 200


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


@dataclass
class Ignored:
    """A passage of boilerplate, as the user is told of it."""

    text: str
    """As one document has it."""
    share: float
    """Of the sampled texts, those that hold it."""
    with_rest: bool
    """Whether all that follows it is ignored too."""


@dataclass
class Findings:
    boilerplate: Boilerplate
    ignored: list[Ignored]


def find_boilerplate(excerpts: Excerpts) -> Findings | None:
    """None if there is too little to matter."""
    units = Units.of(excerpts.texts)
    suspects = fixed_forms(units, find_passages(units))
    if not suspects or not _does_harm(units, _most_that_could_go(units, suspects), excerpts.omitted):
        return None
    add_context_words(units, suspects)
    accepted = Judge(units, suspects).decide()
    if not accepted:
        return None
    boilerplate = _remembered(units, accepted)
    if not _does_harm(units, boilerplate.cover(units), excerpts.omitted):
        return None
    boilerplate = replace(boilerplate, values=informative_values(units, *boilerplate.parts(units)))
    return Findings(boilerplate, _described(units, accepted))


def _most_that_could_go(units: Units, suspects: list[Passage]) -> np.ndarray:
    """Most samples are cleared by this, before the slower tests."""
    covered = cover(units, suspects)
    openers = np.concatenate([np.empty(0, int), *(one.starts for one in suspects if len(one.texts) >= MANY)])
    texts = units.text_of[openers]
    is_late = 4 * (openers - units.borders[texts]) >= np.diff(units.borders)[texts]  # A byline is not.
    return covered | appendices(units, covered, openers[is_late])


def _does_harm(units: Units, covered: np.ndarray, omitted: np.ndarray) -> bool:
    characters = np.diff(units.starts, append=len(units.joined))
    cut, whole = np.bincount(units.text_of, characters * covered), np.bincount(units.text_of, characters) + omitted
    is_harmed, is_long = cut >= _HARMFUL_PART * whole, np.bincount(units.text_of, units.weights * covered) >= LONG
    return bool(
        max(is_harmed.mean(), np.mean(cut / whole)) >= _HARMED_SHARE
        or (is_harmed & is_long).mean() >= _BADLY_HARMED_SHARE
    )


def _remembered(units: Units, accepted: dict[Passage, bool]) -> Boilerplate:
    size = max(passage.number for passage in accepted) + 1
    least, takes_rest, takes_name = np.zeros(size, np.int64), np.zeros(size, bool), np.zeros(size, bool)
    owners: dict[int, int] = {}
    # A shingle that two passages share goes to the shorter, which would otherwise not be recognised.
    for passage in sorted(accepted, key=lambda passage: (-passage.weight, not accepted[passage])):
        first = passage.starts[0]
        width = WIDTH if passage.weight >= WIDTH else WIDTH // 2
        _, stops, hashes = units.shingles(width, np.arange(first, first + passage.length))
        inside = hashes[stops <= first + passage.length]
        owners |= dict.fromkeys(inside.tolist(), passage.number)
        least[passage.number], takes_rest[passage.number] = min(passage.weight, LONG), accepted[passage]
        takes_name[passage.number] = passage.takes_name
    shingles = sorted(owners)
    context_words = np.unique(np.concatenate([passage.context_words for passage in accepted]))
    passages = np.array([owners[shingle] for shingle in shingles], np.int64)
    return Boilerplate(
        np.array(shingles, np.uint64),
        passages,
        least,
        takes_rest,
        takes_name,
        context_words,
        np.empty(0, np.uint64),
        WIDTH,
        SLOT,
    )


def _text(units: Units, passage: Passage) -> str:
    first = passage.starts[0]
    return " ".join(units.joined[units.starts[first] : units.stops[first + passage.length - 1]].split())[:_SHOWN_LENGTH]


def _described(units: Units, accepted: dict[Passage, bool]) -> list[Ignored]:
    n_texts = len(units.borders) - 1
    found = [
        Ignored(_text(units, passage), round(len(passage.texts) / n_texts, 3), rest)
        for passage, rest in accepted.items()
    ]
    return sorted(found, key=lambda ignored: -ignored.share)
