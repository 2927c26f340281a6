"""Which passages are boilerplate: those that are added to a whole message, and tell nothing about it."""

import numpy as np

from local_core.boilerplate.cutting import appendices, bodies
from local_core.boilerplate.forms import templates
from local_core.boilerplate.passages import LONG, MANY, MOST, SEVERAL, SLOT, WIDESPREAD, WIDTH, Passage, cover
from local_core.boilerplate.telling import Words, tells
from local_core.boilerplate.units import WORD, Units

_LEAST_MESSAGE = 3 * WORD
_SOME = 0.1
"""This share of texts without a suspect passage shows how long a message is."""
_NEARLY_ALWAYS = 0.9
_SMALL_PART = 0.2
_MOST_VALUES = 100


class Judge:
    """Takes passages for boilerplate one by one, each in the light of what is left of the texts."""

    def __init__(self, units: Units, suspects: list[Passage]) -> None:
        self._units, self._suspects, self._words = units, suspects, Words(units)
        self._templates = {
            passage: [suspects[other] for other in np.flatnonzero(row)]
            for passage, row in zip(suspects, templates(suspects), strict=True)
        }
        self._suspected = cover(units, suspects)
        least = max(MANY, WIDESPREAD * self._words.n_texts)
        self._widespread = cover(units, [passage for passage in suspects if len(passage.texts) >= least])
        self._enough_plain = max(SEVERAL, _SOME * self._words.n_texts)
        self._accepted: dict[Passage, bool] = {}
        self._cut(np.zeros(len(units), bool))

    def _cut(self, covered: np.ndarray) -> None:
        """Also measure the texts in which no suspect is left, unless they are too few to go by."""
        self._covered = covered
        plain = self._lengths(~covered)[self._lengths(self._suspected & ~covered) == 0]
        self._plain_lengths = plain if len(plain) >= self._enough_plain else plain[:0]

    def decide(self) -> dict[Passage, bool]:
        """The boilerplate, and with each passage whether it opens an appendix."""
        # Of a stock sentence and a footer, whichever comes first here is cut and leaves the other as the message.
        waiting = sorted(self._suspects, key=lambda one: -len(one.texts) * (1 + self._ends_held(one)[1]))
        while True:
            left = [passage for passage in waiting if not self._consider(passage)]
            if len(left) == len(waiting):
                return self._accepted if self._accepted and self._leaves_messages() else {}
            waiting = left

    def _consider(self, passage: Passage) -> bool:
        """Cut it if it is boilerplate. True if that is settled."""
        units, texts = self._units, passage.texts
        if self._covered[passage.starts].mean() >= MOST:
            return True
        may_be_inside = len(texts) >= MANY and (len(self._plain_lengths) or len(texts) >= MOST * self._words.n_texts)
        if not (may_be_inside or any(self._ends_held(passage))):
            return False
        own = self._words.of_span(passage.starts[0], passage.starts[0] + passage.length)
        covered = self._without(passage)
        if may_be_inside and self._opens_appendix(passage, covered, own):
            self._accepted[passage] = True
            self._cut(self._covered | cover(units, [passage]) | appendices(units, covered, passage.starts))
        elif self._is_added(passage, covered) and self._is_silent(texts, covered, own):
            self._accepted[passage] = False
            self._cut(self._covered | cover(units, [passage]))
        return passage in self._accepted

    def _without(self, passage: Passage) -> np.ndarray:
        return self._covered | cover(self._units, self._templates[passage])

    def _is_silent(self, texts: np.ndarray, covered: np.ndarray, own: np.ndarray) -> bool:
        """Footers that are stacked tell of one another. So the commonest suspects are left out, if messages remain."""
        bare = self._bodies(covered | self._widespread)
        has_messages = np.median(self._lengths(bare)[texts]) >= _LEAST_MESSAGE
        return not tells(self._words.table(bare if has_messages else self._bodies(covered)), texts, own)

    def _bodies(self, covered: np.ndarray) -> np.ndarray:
        starts, stops, is_body = bodies(self._units, covered)
        return self._units.mask(starts[is_body], stops[is_body])

    def _opens_appendix(self, passage: Passage, covered: np.ndarray, own: np.ndarray) -> bool:
        """Whether an ordinary message comes before it, and text of a kind of its own after it."""
        texts, appendix = passage.texts, appendices(self._units, covered, passage.starts) & ~covered
        message = ~covered & ~appendix
        lengths = self._lengths(message)
        return bool(
            2 * len(texts) <= len(lengths)
            and np.median(self._lengths(appendix)[texts]) >= LONG
            and np.median(lengths[texts]) >= MOST * np.median(np.delete(lengths, texts))
            and tells(self._words.table(appendix | (message & ~np.isin(self._units.text_of, texts))), texts, own[:0])
            and not tells(self._words.table(message), texts, own)
        )

    def _is_added(self, passage: Passage, covered: np.ndarray) -> bool:
        """A phrase of the message itself leaves less than a whole message when it is taken away."""
        texts, plain = passage.texts, self._plain_lengths
        body = self._bodies(covered)
        lengths = self._lengths(body)[texts]
        # Among other stock sentences, a rare one may be at one end of its texts by chance.
        is_among_stock = 2 * self._lengths(body & self._suspected)[texts].sum() >= lengths.sum()
        if np.median(lengths) < _LEAST_MESSAGE or (len(texts) < SEVERAL and is_among_stock):
            return False
        whole, rests = self._lengths(~self._covered)[texts], self._lengths(~covered)[texts]
        taken = np.median(whole - rests)
        if not len(plain) or passage.weight < WIDTH or taken <= _SMALL_PART * np.median(whole):
            return True  # Lengths cannot tell.
        return not _are_shorter(rests + taken / 2, plain)

    def _ends_held(self, passage: Passage) -> tuple[bool, bool]:
        """Whether it is nearly always first in what is left of a text, and whether last."""
        units = self._units
        left = np.cumsum(~self._without(passage) & ~units.is_border)
        texts, here = units.text_of[passage.starts], left[passage.starts]
        before, after = here - left[units.borders[texts]], left[units.borders[texts + 1]] - here
        return bool(np.mean(before <= SLOT) >= _NEARLY_ALWAYS), bool(np.mean(after <= SLOT) >= _NEARLY_ALWAYS)

    def _leaves_messages(self) -> bool:
        """If nearly all texts were cut and only filler is left, then the stock sentences were the messages."""
        is_cut = self._lengths(self._covered) >= WIDTH
        if not is_cut.any() or np.count_nonzero(self._lengths(self._suspected) == 0) >= self._enough_plain:
            return True
        left = self._bodies(self._covered) & is_cut[self._units.text_of]
        if np.median(self._lengths(left)[is_cut]) <= _LEAST_MESSAGE + WORD:
            return False
        return bool(np.mean(self._suspected[left]) >= 0.5) or self._words.could_have_topics(left)

    def _lengths(self, chosen: np.ndarray) -> np.ndarray:
        return np.bincount(self._units.text_of, self._units.word_weights * chosen)


def telling_values(units: Units, fixed: np.ndarray, around: np.ndarray) -> np.ndarray:
    """Of the commonest words `around` the passages, the hashes of those that tell of the messages."""
    keys, counts = np.unique(units.keys[around & ~units.is_number], return_counts=True)
    common = np.argsort(-counts, kind="stable")[: min(np.count_nonzero(counts >= SEVERAL), _MOST_VALUES)]
    rests, nothing = Words(units).table(~fixed & ~around), np.empty(0, int)
    holders = (np.unique(units.text_of[around & (units.keys == key)]) for key in keys[common])
    return np.sort(keys[common][np.array([tells(rests, texts, nothing) for texts in holders], bool)])


def _are_shorter(some: np.ndarray, others: np.ndarray) -> bool:
    """By more than about the standard error of the medians."""
    low, middle, high = np.quantile(others, [0.25, 0.5, 0.75])
    return bool(np.median(some) + (high - low) * np.sqrt(1 / len(some) + 1 / len(others)) < middle)
