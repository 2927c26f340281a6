"""Whether a topic's share in some documents exceeds that in the others by more than chance would give."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy  # Its sub-packages load when they are first used.

FALSE_ALARMS = 0.025
"""Of all the runs on data without any change or difference, at most this part has a finding."""
_LEAST_ODDS = 4 / 3
"""With enough documents, any difference is beyond chance. One that is smaller than this is not worth a sentence."""
FEWEST_DOCUMENTS = 5


@dataclass(frozen=True)
class Contrast:
    """A topic has `count` of `total` documents here, and other figures elsewhere. They are numbers or arrays."""

    count: Any
    total: Any
    other_count: Any
    other_total: Any

    @classmethod
    def within(cls, count: Any, total: Any, whole_count: Any, whole_total: Any) -> "Contrast":
        return cls(count, total, whole_count - count, whole_total - total)

    @property
    def figures(self) -> tuple[Any, Any, Any, Any]:
        return self.count, self.total, self.other_count, self.other_total

    @property
    def integers(self) -> tuple[int, int, int, int]:
        return int(self.count), int(self.total), int(self.other_count), int(self.other_total)

    def __getitem__(self, places: Any) -> "Contrast":
        return Contrast(*(figure[places] for figure in self.figures))

    def reversed(self) -> "Contrast":
        return Contrast(self.other_count, self.other_total, self.count, self.total)

    def is_large(self) -> Any:
        here, elsewhere = (
            self.count * (self.other_total - self.other_count),
            self.other_count * (self.total - self.count),
        )
        return (self.count >= FEWEST_DOCUMENTS) & (here > 0) & (here >= _LEAST_ODDS * elsewhere)

    def log_chance(self, clump: Any = 1.0) -> Any:
        """Of so high a count or a higher one, if documents come `clump` at a time. Only for a contrast that is large.

        This is Fisher's exact test. The tail's terms fall ever faster, so a geometric series bounds their sum from
        above, and closely where it is small. Unlike scipy's sum, that takes fractions and costs the same for any count.
        """
        count, total, other_count, other_total = (figure / clump for figure in self.figures)
        rest, other_rest = total - count, other_total - other_count
        first = _log_ways(count, rest) + _log_ways(other_count, other_rest)
        first -= _log_ways(count + other_count, rest + other_rest)
        return np.minimum(first - np.log1p(-other_count * rest / ((count + 1) * (other_rest + 1))), 0)


def _log_ways(taken: Any, left: Any) -> Any:
    return scipy.special.gammaln(taken + left + 1) - scipy.special.gammaln(taken + 1) - scipy.special.gammaln(left + 1)
