"""What is beyond chance, and which of that only echoes something stronger."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from local_core.trends.chance import Contrast
from local_core.trends.findings import Finding
from local_core.trends.tables import GroupTable, Table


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
    rows: slice
    """Those of its table that the finding speaks of."""

    def stands(self, counts: np.ndarray, totals: np.ndarray) -> bool:
        """Whether it still shows in some part of the documents, which has these figures for each row."""
        contrast = Contrast.within(counts[self.rows].sum(), totals[self.rows].sum(), counts.sum(), totals.sum())
        return (contrast.reversed() if self.finding.kind in ("fall", "less") else contrast).stands()


def without_echoes(candidates: Iterable[Candidate], table: Table) -> list[Candidate]:
    """Shares add up to one. So when a topic surges the others seem to fall, and all its subtopics seem to surge.

    A candidate is kept if it still stands without the documents of the stronger findings.
    """
    kept: list[Candidate] = []
    topics_of: dict[str, set[int]] = defaultdict(set)
    """By value; all of time is one."""
    rows_of: dict[Subject, list[int]] = defaultdict(list)
    for one in sorted(candidates, key=lambda one: (one.subject.subtopic is not None, one.log_chance)):
        subject, moved = one.subject, topics_of[one.finding.value]
        counts = subject.counts(table).copy()
        totals = table.totals - table.topics[:, sorted(moved - {subject.cluster})].sum(axis=1)
        parent = Subject(subject.cluster)
        if isinstance(table, GroupTable):
            explained = [row for row in rows_of[subject] + rows_of[parent] if row != one.rows.start]
            counts[explained] = totals[explained] = 0
        if not one.stands(counts, totals):
            continue
        if subject.subtopic is None:
            moved.add(subject.cluster)
        elif rows_of[parent] and not one.stands(subject.counts(table), parent.counts(table)):
            continue
        rows_of[subject].append(one.rows.start)
        kept.append(one)
    return kept
