"""Tell which rows of a batch an earlier one already had. People also write the same short text twice."""

import warnings
from collections.abc import Sequence

import numpy as np

from local_core.arrays import find_keys, total_by_key
from local_core.errors import PeakMeansWarning
from local_core.topics.batches import CONTENT, DAY, ID, Batch, marks_of

_FEWEST_TELLING = 10
_TIMES_CHANCE = 3


def times_known(batch: Batch, earlier: Sequence[Batch]) -> np.ndarray:
    """For each of the batch's distinct rows, how many of its copies were added before."""
    known = np.zeros(len(batch.counts), np.int64)
    for other in earlier:
        if len(other.counts) and len(batch.counts):
            known += _times_in(other, batch, batch.counts - known)
    return known


def _times_in(other: Batch, batch: Batch, left: np.ndarray) -> np.ndarray:
    """Rows are compared by the columns that both batches have."""
    has_ids, has_days = (bool(batch.rows[:, column].any() and other.rows[:, column].any()) for column in (ID, DAY))
    columns = [CONTENT, DAY] if has_days else [CONTENT]
    by_id = np.minimum(left, _Pairing(other, batch, [*columns, ID]).there) * (batch.rows[:, ID] != 0)
    pairing = _Pairing(other, batch, columns)
    if not pairing.is_plain_overlap():
        return by_id
    if has_ids and not has_days:
        if 2 * by_id.sum() < pairing.n_shared:
            message = (
                f"{pairing.n_shared:,} of the texts were there before under other ids, and are added again. If they "
                "are the same rows, the ids may only count lines: export them without that column."
            )
            warnings.warn(message, PeakMeansWarning, stacklevel=2)
        return by_id
    # Of a common text with no date, the overlap holds its share.
    room = pairing.there if has_days else np.ceil(pairing.there * pairing.share_of_other).astype(np.int64)
    return by_id + _dealt_out(
        room - np.bincount(pairing.kinds, by_id).astype(np.int64)[pairing.kinds], left - by_id, pairing.kinds
    )


class _Pairing:
    """Two batches' rows, counted by some of their columns."""

    def __init__(self, other: Batch, batch: Batch, columns: Sequence[int]) -> None:
        own = marks_of(batch.rows, columns)
        marks, _, self._counts = total_by_key([own], [batch.counts])
        other_marks, _, self._other_counts = total_by_key([marks_of(other.rows, columns)], [other.counts])
        places, is_there = find_keys(marks, other_marks)
        there = np.append(self._other_counts, 0)[places] * is_there
        self.kinds = np.searchsorted(marks, own)
        self.there = there[self.kinds]
        """For each row of the batch, the equal rows of the other."""
        self.n_shared = int(np.count_nonzero((there == 1) & (self._counts == 1)))
        self.share_of_other = np.count_nonzero(there == 1) / (np.count_nonzero(self._other_counts == 1) or 1)

    def is_plain_overlap(self) -> bool:
        """Whether far more rows come once in each than chance gives, which the rows that come twice in one show."""
        smaller, larger = self._counts, self._other_counts
        if smaller.sum() > larger.sum():
            smaller, larger = larger, smaller
        by_chance = 2 * np.count_nonzero(larger == 2) * smaller.sum() / larger.sum()
        n_single = min(np.count_nonzero(smaller == 1), np.count_nonzero(larger == 1))
        return bool(self.n_shared >= max(_FEWEST_TELLING, min(_TIMES_CHANCE * by_chance, 0.9 * n_single)))


def _dealt_out(room: np.ndarray, wanted: np.ndarray, kinds: np.ndarray) -> np.ndarray:
    """Each row gets what it wants, while the rows of its kind before it have left any of their room."""
    order = np.argsort(kinds, kind="stable")
    before = np.cumsum(wanted[order]) - wanted[order]
    before -= before[np.searchsorted(kinds[order], kinds[order])]
    return np.clip(room - before[np.argsort(order)], 0, wanted)
