"""Find the passages that many texts of a sample share, and tell boilerplate's forms from turns of phrase."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from local_core.text.boilerplate.cutting import AFTER, BEFORE, beside, context_keys, name_lengths, reach, sign_offs
from local_core.text.boilerplate.units import WORD, Shingles, Units, is_among

WIDTH = 4 * WORD
"""The shortest passage: four words, or six Chinese characters. A sign-off may be half as long."""
LONG = 8 * WORD
"""People seldom write so much alike by chance."""
SLOT = 3
SEVERAL = 8
"""In fewer texts, much can be alike by chance."""
MANY = 20
"""Enough texts to judge a passage on weaker signs."""
WIDESPREAD = 0.05
"""In a small file, this share of the texts will do instead."""
MOST = 0.75

_FEWEST_TEXTS = 4
_SMALL_FILE = 100
"""Up to this many texts, one fewer will do."""
_LEAST_SHARE = 1 / 300
_MOST_PASSAGES = 200
_NEARLY_ALL = 0.8
_DEVIATIONS = 2.5
_ALMOST_EVERY = 0.9


@dataclass(eq=False)
class Passage:
    """The same units in several places."""

    number: int
    starts: np.ndarray
    length: int
    weight: int
    texts: np.ndarray
    """Those that hold it, ascending."""

    def __post_init__(self) -> None:
        self.context_words, self.takes_name = np.empty(0, np.uint64), False
        self.edges = {BEFORE: self.starts, AFTER: self.starts + self.length - 1}
        """Its first and last unit in each place, with the context words."""


def find_passages(units: Units) -> list[Passage]:
    """Grow each of the commonest shingles into a passage. No two overlap, and the commonest come first."""
    n_texts = len(units.borders) - 1
    fewest = max(_FEWEST_TEXTS - (n_texts <= _SMALL_FILE), round(_LEAST_SHARE * n_texts))
    widespread = max(fewest, round(WIDESPREAD * n_texts))
    seeds = _seeds(units, units.shingles(WIDTH), fewest)
    n_widespread = sum(len(starts) >= widespread for starts, _, _ in seeds)
    # A sign-off must not break up a common footer, nor be broken up by the names that follow it.
    seeds[n_widespread:n_widespread] = _seeds(units, sign_offs(units, WIDTH, SLOT), widespread)
    taken = units.is_border.copy()
    found: list[Passage] = []
    for starts, length, needed in seeds:
        free = starts[~taken[starts[:, None] + np.arange(length)].any(axis=1)]
        if len(set(units.text_of[free].tolist())) >= needed:
            places, length = _grow(units, taken, free, length, fewest)
            taken[places[:, None] + np.arange(length)] = True
            weight = int(units.weights[places[0] : places[0] + length].sum())
            found.append(Passage(len(found), places, length, weight, np.unique(units.text_of[places])))
            if len(found) == _MOST_PASSAGES:
                break
    return found


def _seeds(units: Units, shingles: Shingles, fewest: int) -> list[tuple[np.ndarray, int, int]]:
    """For each common shingle, the commonest first: its starts, its length, and the `fewest` texts that it needs."""
    starts, stops, hashes = shingles
    words, seeds = np.cumsum(units.word_weights), []
    for group in sorted(_equal_groups(hashes, fewest), key=len, reverse=True):
        start, stop = starts[group[0]], stops[group[0]]
        # A date alone would come first, and keep the words around it from being found.
        if 2 * (words[stop - 1] - words[start - 1]) > min(
            WIDTH, units.weight_before[stop] - units.weight_before[start]
        ):
            seeds.append((starts[group], int(stop - start), fewest))
    return seeds


def _equal_groups(hashes: np.ndarray, fewest: int) -> list[np.ndarray]:
    """The places of each hash that occurs often enough."""
    ordered = np.sort(hashes)
    common = np.unique(ordered[fewest - 1 :][ordered[fewest - 1 :] == ordered[: max(len(ordered) - fewest + 1, 0)]])
    places = np.flatnonzero(is_among(hashes, common))
    places = places[np.argsort(hashes[places], kind="stable")]
    return np.split(places, np.flatnonzero(np.diff(hashes[places])) + 1) if len(places) else []


def _grow(units: Units, taken: np.ndarray, starts: np.ndarray, length: int, fewest: int) -> tuple[np.ndarray, int]:
    """Add a unit for as long as nearly all places agree on it."""
    for side in (AFTER, BEFORE):
        while True:
            places = starts + length if side == AFTER else starts - 1
            keys = units.keys[places]
            agrees = (keys == np.sort(keys)[len(keys) // 2]) & ~taken[places]
            if np.count_nonzero(agrees) < max(fewest, _NEARLY_ALL * len(starts)):
                break
            starts, length = starts[agrees] - (side == BEFORE), length + 1
    return starts, length


def add_context_words(units: Units, passages: list[Passage]) -> None:
    """Give each passage the words beside it that it nearly always has, or that are seldom found anywhere else."""
    blocked = units.is_border | cover(units, passages)
    for passage in passages:
        names = name_lengths(units, blocked, passage.starts, SLOT)
        if len(passage.texts) >= SEVERAL and np.mean(names > 0) >= _NEARLY_ALL:
            passage.takes_name, passage.edges[BEFORE] = True, passage.starts - names
    words, word_of = np.unique(units.keys, return_inverse=True)
    uses = np.bincount(word_of[~blocked], minlength=len(words))
    share = len(np.unique(np.concatenate([passage.texts for passage in passages]))) / (len(units.borders) - 1)
    for side in (BEFORE, AFTER):
        growing, is_near = passages, cover(units, passages) & ~blocked
        while growing:
            windows = [beside(blocked, passage.edges[side], side, SLOT) for passage in growing]
            for places, is_free in windows:
                is_near[places[is_free]] = True
            near = np.bincount(word_of[is_near], minlength=len(words))
            by_chance = uses * share + _DEVIATIONS * np.sqrt(uses * share * (1 - share))
            is_bound = (near >= _NEARLY_ALL * uses) & (near > by_chance) & (near >= _FEWEST_TEXTS)
            grown = []
            for passage, (places, is_free) in zip(growing, windows, strict=True):
                seen, counts = np.unique(word_of[places[is_free]], return_counts=True)
                own = words[seen[is_bound[seen] | (counts >= _NEARLY_ALL * len(places))]]
                numbers, edges = np.full(len(places), passage.number), passage.edges[side]
                passage.context_words = np.union1d(passage.context_words, context_keys(own, numbers[:1], side))
                passage.edges[side] = reach(units, blocked, edges, numbers, side, passage.context_words, SLOT)
                if (passage.edges[side] != edges).any():
                    grown.append(passage)
            growing = grown


def cover(units: Units, passages: list[Passage]) -> np.ndarray:
    firsts, lasts = ([np.empty(0, int), *(passage.edges[side] for passage in passages)] for side in (BEFORE, AFTER))
    return units.mask(np.concatenate(firsts), np.concatenate(lasts) + 1)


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
