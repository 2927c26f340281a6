"""What is beyond chance, which of that only echoes something stronger, and the differences between groups."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy  # Its sub-packages load when they are first used.

from local_core.trends.tables import GroupTable, Table

FALSE_ALARMS = 0.025
"""Of all the runs on data without any change or difference, at most this part has a finding."""
_LEAST_ODDS = 4 / 3
"""With enough documents, any difference is beyond chance. One that is smaller than this is not worth a sentence."""
_FEWEST_DOCUMENTS = 5


@dataclass(frozen=True)
class Finding:
    """A topic holds `count` of `total` documents in some periods or in a group, against the rest of the documents."""

    kind: str
    """
    - "rise", "fall": its share is higher, or lower, from `start` up to the latest period than before.
    - "peak": its share is higher from `start` to `end` than at other times, and has come down since.
    - "more", "less": its share is higher, or lower, where `column` has `value` than elsewhere.
    """
    cluster: int
    subtopic: int | None
    """If it is not None, the counts are those of this subtopic of the cluster."""
    count: int
    total: int
    other_count: int
    other_total: int
    chance: float
    """At most so often would shuffled dates and groups give any finding as strong."""
    start: str = ""
    end: str = ""
    top: str = ""
    """Names of periods. `top` has the most documents beyond the lower share; in a fall it precedes `start`."""
    column: str = ""
    value: str = ""

    @property
    def share(self) -> float:
        return self.count / self.total

    @property
    def other_share(self) -> float:
        return self.other_count / self.other_total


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

    def __getitem__(self, places: Any) -> "Contrast":
        return Contrast(*(figure[places] for figure in self.figures))

    def reversed(self) -> "Contrast":
        return Contrast(self.other_count, self.other_total, self.count, self.total)

    def is_large(self) -> Any:
        here = self.count * (self.other_total - self.other_count)
        elsewhere = self.other_count * (self.total - self.count)
        return (self.count >= _FEWEST_DOCUMENTS) & (here > 0) & (here >= _LEAST_ODDS * elsewhere)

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


@dataclass(frozen=True)
class Subject:
    """A topic, or one of its subtopics."""

    cluster: int
    subtopic: int | None = None

    def counts(self, table: Table) -> np.ndarray:
        return table.topics[:, self.cluster] if self.subtopic is None else table.subtopics[:, self.subtopic]


@dataclass
class Candidate:
    finding: Finding
    subject: Subject
    log_chance: float
    log_tests: float
    """Of the number of tests that its chance has been multiplied by."""
    rows: slice
    """Those of its table that the finding speaks of."""

    @classmethod
    def of(
        cls, kind: str, subject: Subject, seen: Contrast, log_chance: float, log_tests: float, rows: slice, **where: Any
    ) -> "Candidate":
        count, total, other_count, other_total = map(int, seen.figures)
        figures = count, total, other_count, other_total, float(np.exp(log_chance))
        finding = Finding(kind, subject.cluster, subject.subtopic, *figures, **where)
        return cls(finding, subject, log_chance, log_tests, rows)

    def stands(self, counts: np.ndarray, totals: np.ndarray) -> bool:
        """Whether it still shows in some part of the documents, which has these figures for each row."""
        contrast = Contrast.within(counts[self.rows].sum(), totals[self.rows].sum(), counts.sum(), totals.sum())
        higher = contrast.reversed() if self.finding.kind in ("fall", "less") else contrast
        return bool(higher.is_large() and higher.log_chance() + self.log_tests < np.log(FALSE_ALARMS))


def without_echoes(candidates: Iterable[Candidate], table: Table) -> list[Candidate]:
    """Shares add up to one. So when a topic surges the others seem to fall, and all its subtopics seem to surge.

    A candidate is kept if it still stands without the documents of the stronger findings.
    """
    kept: list[Candidate] = []
    topics_of: dict[str, set[int]] = defaultdict(set)  # by value; all of time is one
    rows_of: dict[Subject, list[slice]] = defaultdict(list)
    for one in sorted(candidates, key=lambda one: (one.subject.subtopic is not None, one.log_chance)):
        subject, parent, moved = one.subject, Subject(one.subject.cluster), topics_of[one.finding.value]
        is_left = np.ones(len(table.names), bool)
        for rows in rows_of[subject] + rows_of[parent]:
            is_left[rows] = False
        is_left[one.rows] = True
        counts = subject.counts(table) * is_left
        others = table.topics[:, sorted(moved - {subject.cluster})].sum(axis=1)
        if not one.stands(counts, (table.totals - others) * is_left):
            continue
        if subject == parent:
            moved.add(subject.cluster)
        elif rows_of[parent] and not one.stands(counts, parent.counts(table) * is_left):
            continue
        rows_of[subject].append(one.rows)
        kept.append(one)
    return kept


def differences(table: GroupTable, subjects: list[Subject], n_families: int) -> Iterator[Candidate]:
    totals = table.totals[table.totals >= _FEWEST_DOCUMENTS]  # The commonest values come first.
    # Of two groups, less in one is more in the other.
    kinds = ("more",) if len(table.names) == 2 else ("more", "less")
    log_tests = np.log(max(len(totals), 1) * len(kinds) * len(subjects) * n_families)
    for subject in subjects:
        counts = subject.counts(table)
        contrast = Contrast.within(counts[: len(totals)], totals, counts.sum(), table.totals.sum())
        for kind, tested in zip(kinds, (contrast, contrast.reversed()), strict=False):
            rows = np.flatnonzero(tested.is_large())
            logs = tested[rows].log_chance() + log_tests
            is_notable = logs < np.log(FALSE_ALARMS)
            for row, log_chance in zip(rows[is_notable].tolist(), logs[is_notable].tolist(), strict=True):
                where = {"column": table.column, "value": table.names[row]}
                yield Candidate.of(kind, subject, contrast[row], log_chance, log_tests, slice(row, row + 1), **where)
