"""What is beyond chance, and which of that only echoes something stronger."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from local_core.trends.chance import FALSE_ALARMS, Contrast
from local_core.trends.findings import Finding
from local_core.trends.tables import Table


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
