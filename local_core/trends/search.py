"""Test every topic in every stretch of time and in every group, and keep what is beyond chance."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from local_core.trends.chance import log_chance
from local_core.trends.findings import Finding
from local_core.trends.tables import GroupTable, Timeline

FALSE_ALARMS = 0.025


@dataclass
class Subjects:
    """What is tested: all topics, or the subtopics that are not the whole of theirs."""

    clusters: np.ndarray
    subtopics: np.ndarray | None

    def counts(self, table: Timeline | GroupTable) -> np.ndarray:
        return table.topics if self.subtopics is None else table.subtopics[:, self.subtopics]

    def named(self, at: int) -> tuple[int, int | None]:
        return int(self.clusters[at]), None if self.subtopics is None else int(self.subtopics[at])


def changes(timeline: Timeline, subjects: Subjects, n_families: int) -> Iterator[Finding]:
    rows = np.flatnonzero(timeline.totals)
    counts, totals = subjects.counts(timeline)[rows], timeline.totals[rows]
    sizes, n = counts.sum(axis=0), totals.sum()
    for at in range(len(sizes)):
        logs = log_chance(counts[:, at], totals, sizes[at], n) + np.log(counts.size * n_families)
        row = logs.argmin()
        if logs[row] < np.log(FALSE_ALARMS):
            count, total, name = int(counts[row, at]), int(totals[row]), timeline.names[rows[row]]
            figures = count, total, int(sizes[at]) - count, int(n) - total, float(np.exp(logs[row]))
            yield Finding("rise" if row == len(rows) - 1 else "peak", *subjects.named(at), *figures, name, name, name)


def differences(table: GroupTable, subjects: Subjects, n_families: int) -> Iterator[Finding]:
    counts, totals = subjects.counts(table), table.totals
    sizes, n = counts.sum(axis=0), totals.sum()
    logs = log_chance(counts, totals[:, None], sizes, n) + np.log(counts.size * n_families)
    for row, at in np.argwhere(logs < np.log(FALSE_ALARMS)):
        count, total = int(counts[row, at]), int(totals[row])
        figures = count, total, int(sizes[at]) - count, int(n) - total, float(np.exp(logs[row, at]))
        yield Finding("more", *subjects.named(at), *figures, column=table.column, value=table.names[row])
