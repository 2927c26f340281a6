"""What a batch of documents changed."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy  # Its sub-packages load when they are first used.

from local_core.arrays import adding_matrix
from local_core.topics.numbering import ASIDE

_FALSE_ALARMS = 0.05
_LEAST_FACTOR = 1.2


@dataclass
class News:
    n_documents: int
    """In the batch."""
    n_earlier: int
    counts: np.ndarray
    """Each topic's documents in the batch."""
    earlier: np.ndarray
    """Each topic's documents before it."""
    among: np.ndarray
    """For each topic, all documents before it since that topic began."""
    new: list[int]
    new_subtopics: list[int]
    """Those inside old topics."""

    @property
    def grew(self) -> list[int]:
        """The topics whose share has risen beyond chance, the clearest first."""
        return self._larger(self.counts, self._n_in_old_topics, self.earlier, self.among)

    @property
    def shrank(self) -> list[int]:
        return self._larger(self.earlier, self.among, self.counts, self._n_in_old_topics)

    @property
    def _n_in_old_topics(self) -> np.ndarray:
        """A new topic lowers the share of every other, which is no news about them."""
        return np.full(len(self.counts), self.n_documents - self.counts[self.new].sum())

    def _larger(self, here: np.ndarray, of_here: np.ndarray, there: np.ndarray, of_there: np.ndarray) -> list[int]:
        chances = scipy.special.bdtrc(here - 1, here + there, of_here / (of_here + of_there).clip(min=1))
        is_larger = (chances < _FALSE_ALARMS / 2 / len(here)) & (here * of_there > _LEAST_FACTOR * there * of_here)
        is_larger[self.new] = False
        return [int(topic) for topic in np.argsort(chances, kind="stable") if is_larger[topic]]

    def record(self) -> dict[str, Any]:
        lists = {name: getattr(self, name) for name in ("new", "new_subtopics", "grew", "shrank")}
        return {"documents": self.n_documents, **lists}

    def renumbered(self, topics: np.ndarray, subtopics: np.ndarray) -> "News":
        join = adding_matrix(topics, topics[topics != ASIDE].max() + 1)
        new = np.setdiff1d(topics[self.new], [*np.delete(topics, self.new), ASIDE]).tolist()
        parts = np.setdiff1d(subtopics[self.new_subtopics], [ASIDE]).tolist()
        among = (join * self.among).max(axis=1).toarray().ravel()
        return News(self.n_documents, self.n_earlier, join @ self.counts, join @ self.earlier, among, new, parts)
