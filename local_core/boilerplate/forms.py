"""Which repeated passages have the form of boilerplate, and which are only turns of phrase."""

import numpy as np
from scipy import sparse

from local_core.boilerplate.cutting import AFTER, BEFORE
from local_core.boilerplate.passages import LONG, MANY, MOST, SLOT, WIDESPREAD, WIDTH, Passage, cover
from local_core.boilerplate.units import Units, is_among

_ALMOST_EVERY = 0.9


def fixed_forms(units: Units, passages: list[Passage]) -> list[Passage]:
    """A long passage passes unless it is the start of a sentence. A short one must be set off, and rigid."""
    if not passages or _are_log_lines(units, passages):
        return []
    weights = templates(passages) @ np.array([passage.weight for passage in passages])
    long = [passage for passage, weight in zip(passages, weights, strict=True) if weight >= LONG]
    blocked = cover(units, passages) | units.is_border
    short = _rigid(units, [one for one in passages if one not in long and _is_set_off(units, blocked, one)])
    fixed = [one for one in passages if one in short or (one in long and not _starts_the_message(units, one))]
    return [passage for passage in fixed if passage.weight >= LONG or not _is_fringe(passage, fixed)]


def templates(passages: list[Passage]) -> np.ndarray:
    """For each pair, whether they mostly come together, like the lines of a signature."""
    sizes = np.array([len(passage.texts) for passage in passages])
    texts = np.concatenate([passage.texts for passage in passages])
    holds = sparse.csr_array((np.ones(len(texts)), texts, np.append(0, sizes.cumsum())))
    return (holds @ holds.T).toarray() >= MOST * np.maximum.outer(sizes, sizes)


def _are_log_lines(units: Units, passages: list[Passage]) -> bool:
    """A time and then a template, in almost every text. What varies there is values, not messages."""
    first_units = (units.borders[:-1, None] + np.arange(1, SLOT + 1)).clip(max=len(units) - 1)
    is_timed = units.is_number[first_units].any(axis=1)
    has_template = np.zeros(len(is_timed), bool)
    for passage in passages:
        # A header that all texts share tells none apart, so it is no template.
        has_template[passage.texts] |= len(passage.texts) < _ALMOST_EVERY * len(is_timed)
    return bool(np.mean(is_timed & has_template) >= _ALMOST_EVERY)


def _mostly(flags: np.ndarray) -> bool:
    return bool(flags.mean() >= MOST)


def _closes(units: Units, lasts: np.ndarray) -> np.ndarray:
    return units.ends_clause[lasts] | units.is_capital[(lasts + 1).clip(max=len(units) - 1)]


def _starts_the_message(units: Units, passage: Passage) -> bool:
    """Whether it opens its texts with a clause that goes on for more than a name."""
    ahead = (passage.edges[AFTER][:, None] + np.arange(SLOT + 1)).clip(max=len(units) - 1)
    goes_on = ~_closes(units, passage.edges[AFTER]) & ~units.ends_clause[ahead].any(axis=1)
    return _mostly(units.is_border[passage.starts - 1]) and goes_on.mean() >= 0.5


def _is_set_off(units: Units, blocked: np.ndarray, passage: Passage) -> bool:
    """Whether it is whole clauses. A common one may also be glued to the end of the message, or end in a name."""
    firsts, lasts = passage.edges[BEFORE], passage.edges[AFTER]
    opens = _mostly(units.is_capital[firsts] | units.ends_clause[firsts - 1] | blocked[firsts - 1])
    closes = bool(_closes(units, lasts).mean() > 0.5)
    common = np.clip(MANY, WIDESPREAD / 2 * len(units.borders), WIDESPREAD * len(units.borders))
    if passage.weight < WIDTH:
        return opens and not _mostly(units.is_border[firsts - 1])
    if _mostly(units.is_border[firsts - 1]) or len(passage.texts) < common:
        return opens and closes
    return closes or _mostly(units.borders[units.text_of[lasts] + 1] - lasts <= SLOT + 1)


def _rigid(units: Units, passages: list[Passage]) -> list[Passage]:
    """Those with a part that seldom occurs without the whole."""
    if not passages:
        return []
    starts, stops, hashes = units.shingles(WIDTH // 2)
    parts = [
        hashes[np.searchsorted(starts, one.starts[0]) : np.searchsorted(stops, one.starts[0] + one.length, "right")]
        for one in passages
    ]
    known, uses = np.unique(hashes[is_among(hashes, np.sort(np.concatenate(parts)))], return_counts=True)
    return [
        passage
        for passage, own in zip(passages, parts, strict=True)
        if len(passage.starts) >= MOST * uses[np.searchsorted(known, own)].min()
    ]


def _is_fringe(passage: Passage, others: list[Passage]) -> bool:
    """Whether it is one of many fillings beside a far commoner passage, such as "Regards" with one of the names."""
    hosts = [other for other in others if len(other.texts) >= 2 * len(passage.texts)]
    for side in (BEFORE, AFTER) if hosts else ():
        near = passage.edges[side][:, None] + side * np.arange(1, SLOT + 2)
        if np.isin(near, np.concatenate([host.edges[-side] for host in hosts])).any(axis=1).mean() >= _ALMOST_EVERY:
            return True
    return False
