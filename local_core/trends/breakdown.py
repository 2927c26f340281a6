"""Documents counted by day and by group. Tallies add up in any order, so any worker can count any block."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from local_core.data.documents import Documents

MAX_VALUES = 20_000
"""Of one group column. Which values are the commonest is known only at the end, so all are kept, or none."""


@dataclass
class Counts:
    """How many documents have each value of one column, in each topic and subtopic."""

    column: str
    values: list[str]
    """Sorted."""
    cells: np.ndarray
    """Distinct, sorted rows of three: the place of a value, a topic, and a subtopic. -1 stands for none."""
    counts: np.ndarray
    has_too_many: bool = False
    """The column has more than `MAX_VALUES` values, and nothing is counted."""

    @classmethod
    def of(cls, column: str, values: Sequence[str], topics: np.ndarray, subtopics: np.ndarray) -> "Counts":
        distinct = sorted(set(values))
        cells = np.column_stack([_places(values, distinct), topics, subtopics])
        return cls(column, distinct, *_totals(cells, np.ones(len(cells), np.int64)))

    @classmethod
    def none(cls, column: str = "") -> "Counts":
        return cls(column, [], np.empty((0, 3), np.int64), np.empty(0, np.int64))

    def __add__(self, other: "Counts") -> "Counts":
        if self.has_too_many or other.has_too_many:
            return self if self.has_too_many else other
        values = sorted({*self.values, *other.values})
        cells = np.concatenate([self.cells, other.cells])
        cells[:, 0] = np.concatenate([_places(one.values, values)[one.cells[:, 0]] for one in (self, other)])
        return Counts(self.column, values, *_totals(cells, np.concatenate([self.counts, other.counts])))

    def bounded(self) -> "Counts":
        return self if len(self.values) <= MAX_VALUES else replace(Counts.none(self.column), has_too_many=True)

    def renumbered(self, topics: np.ndarray, subtopics: np.ndarray | None) -> "Counts":
        cells = self.cells.copy()
        cells[:, 1] = np.append(topics, -1)[cells[:, 1]]
        if subtopics is not None:
            cells[:, 2] = np.append(subtopics, -1)[cells[:, 2]]
        cells[cells[:, 1] < 0, 2] = -1
        cells, counts = _totals(cells, self.counts)
        return replace(self, cells=cells, counts=counts)


@dataclass
class Breakdown:
    """`Breakdown()` is the tally of no documents."""

    n_documents: int = 0
    days: Counts = field(default_factory=Counts.none)
    """Its values are ISO days. Documents without a date are left out."""
    groups: list[Counts] = field(default_factory=list)
    """Sorted by column."""

    @classmethod
    def of(cls, documents: Documents, topics: np.ndarray, subtopics: np.ndarray | None = None) -> "Breakdown":
        parts = np.full(len(topics), -1) if subtopics is None else subtopics

        def counted(column: str, values: Sequence[str | None]) -> Counts:
            rows = np.flatnonzero([value is not None for value in values])
            return Counts.of(column, [value for value in values if value is not None], topics[rows], parts[rows])

        columns = sorted({column for values in documents.groups for column in values})
        return cls(
            len(topics),
            counted("", [day or None for day in documents.dates]),
            [counted(column, [values.get(column) for values in documents.groups]).bounded() for column in columns],
        )

    def __add__(self, other: "Breakdown") -> "Breakdown":
        groups = {counts.column: counts for counts in self.groups}
        for counts in other.groups:
            groups[counts.column] = (groups[counts.column] + counts).bounded() if counts.column in groups else counts
        joined = [groups[column] for column in sorted(groups)]
        return Breakdown(self.n_documents + other.n_documents, self.days + other.days, joined)

    def renumbered(self, topics: np.ndarray, subtopics: np.ndarray | None = None) -> "Breakdown":
        """Give topic `t` the number `topics[t]`, and likewise the subtopics. Equal numbers merge, and -1 drops."""
        days, *groups = (counts.renumbered(topics, subtopics) for counts in (self.days, *self.groups))
        return Breakdown(self.n_documents, days, groups)


def _places(values: Sequence[str], among: Sequence[str]) -> np.ndarray:
    place_of = {value: place for place, value in enumerate(among)}
    return np.array([place_of[value] for value in values], np.int64)


def _totals(cells: np.ndarray, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct rows in order, and the sum of each one's counts."""
    order = np.lexsort(cells.T[::-1])
    cells = cells[order].astype(np.int64)
    starts = np.flatnonzero(np.diff(cells, axis=0, prepend=-2).any(axis=1))
    return cells[starts], np.add.reduceat(counts[order], starts)
