"""Which passages are boilerplate: those that are added to a whole message, and tell nothing about it."""

import numpy as np

from local_core.boilerplate.cutting import appendices, bodies
from local_core.boilerplate.forms import templates
from local_core.boilerplate.passages import LONG, MANY, MOST, SLOT, Passage, cover
from local_core.boilerplate.telling import Words, tells
from local_core.boilerplate.units import WORD, Units

_LEAST_MESSAGE = 3 * WORD
_SEVERAL = 8
_SMALL_PART = 0.2


class Judge:
    """Takes passages for boilerplate one by one, each in the light of what is left of the texts."""

    def __init__(self, units: Units, suspects: list[Passage]) -> None:
        self._units, self._suspects, self._words = units, suspects, Words(units)
        self._templates = {
            passage: [suspects[other] for other in np.flatnonzero(row)]
            for passage, row in zip(suspects, templates(suspects), strict=True)
        }
        self._covered = np.zeros(len(units), bool)
        self._accepted: dict[Passage, bool] = {}

    def decide(self) -> dict[Passage, bool]:
        """The boilerplate, and with each passage whether it opens an appendix."""
        waiting = [passage for passage in self._suspects if self._is_silent(passage)]
        # Texts that end in different footers must be measured without them.
        likely = cover(self._units, [passage for passage in waiting if len(passage.texts) >= _SEVERAL])
        while True:
            left = [passage for passage in waiting if not self._accept_if_added(passage, likely)]
            if len(left) == len(waiting):
                return self._accepted
            waiting = left

    def _without(self, passage: Passage) -> np.ndarray:
        return self._covered | cover(self._units, self._templates[passage])

    def _is_silent(self, passage: Passage) -> bool:
        """Whether it tells nothing of its texts' bodies. If it tells only of what follows, that is cut with it."""
        units, texts, covered = self._units, passage.texts, self._without(passage)
        if self._covered[passage.starts].mean() >= MOST:
            return False
        own = self._words.of_span(passage.starts[0], passage.starts[0] + passage.length)
        if len(texts) >= MANY and self._opens_appendix(passage, covered, own):
            self._accepted[passage] = True
            self._covered |= cover(units, [passage]) | appendices(units, covered, passage.starts)
            return False
        starts, stops, is_body = bodies(units, covered)
        return not tells(self._words.table(units.mask(starts[is_body], stops[is_body])), texts, own)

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

    def _accept_if_added(self, passage: Passage, likely: np.ndarray) -> bool:
        """A phrase of the message itself leaves less than a whole message when it is taken away."""
        units, texts, covered = self._units, passage.texts, self._without(passage)
        rests, whole = self._lengths(~covered)[texts], self._lengths(~self._covered)[texts]
        if np.median(rests) < _LEAST_MESSAGE or (len(texts) < MANY and not self._is_at_an_end(passage, covered)):
            return False
        others, taken = np.delete(self._lengths(~self._covered & ~likely), texts), np.median(whole - rests)
        is_whole = len(others) < _SEVERAL or np.quantile(rests, 0.25) + taken / 2 >= np.quantile(others, 0.25)
        if not is_whole and taken > _SMALL_PART * np.median(whole):
            return False
        self._accepted[passage] = False
        self._covered |= cover(units, [passage])
        return True

    def _is_at_an_end(self, passage: Passage, covered: np.ndarray) -> bool:
        units = self._units
        left = np.cumsum(~covered & ~units.is_border)
        texts, here = units.text_of[passage.starts], left[passage.starts]
        gaps = here - left[units.borders[texts]], left[units.borders[texts + 1]] - here
        return any(np.mean(gap <= SLOT) >= 0.9 for gap in gaps)

    def _lengths(self, chosen: np.ndarray) -> np.ndarray:
        return np.bincount(self._units.text_of, self._units.word_weights * chosen)
