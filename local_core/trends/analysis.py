"""From a tally to its tables and findings."""

from dataclasses import dataclass

import numpy as np

from local_core.errors import warn
from local_core.trends.findings import Candidate, Finding, Subject, differences, without_echoes
from local_core.trends.stretches import Stretches
from local_core.trends.tables import GroupTable, Timeline, daily_table_of, group_table_of, timeline_of
from local_core.trends.tally import MAX_VALUES, Breakdown


@dataclass
class Trends:
    timeline: Timeline | None
    """None if no document has a date."""
    groups: list[GroupTable]
    findings: list[Finding]
    """The strongest first."""
    n_documents: int
    left_out: list[str]
    """The group columns that have too many values to count."""


def find_trends(breakdown: Breakdown, n_topics: int, parents: np.ndarray | None, period: str | None = None) -> Trends:
    """`parents` holds the topic of each subtopic. The period is chosen from the span if it is left out."""
    parents = np.empty(0, np.int64) if parents is None else parents
    shape = n_topics, len(parents)
    timeline = timeline_of(breakdown.days, breakdown.n_documents, shape, period) if breakdown.days.values else None
    groups = [group_table_of(counts, shape) for counts in breakdown.groups if counts.values]
    # A topic's only subtopic would be the same test again.
    parts = np.flatnonzero(np.bincount(parents)[parents] > 1).tolist()
    levels = [[Subject(topic) for topic in range(n_topics)], [Subject(int(parents[part]), part) for part in parts]]
    levels = list(filter(None, levels))
    # The allowance for false alarms is shared evenly among these families of tests, and then within each.
    n_families = len(levels) * (len(groups) + bool(timeline))
    kept: list[Candidate] = []
    if timeline:
        stretches = Stretches.of(timeline, daily_table_of(breakdown.days, shape))
        kept += without_echoes((one for level in levels for one in stretches.candidates(level, n_families)), timeline)
    for table in groups:
        kept += without_echoes((one for level in levels for one in differences(table, level, n_families)), table)
    findings = [one.finding for one in sorted(kept, key=lambda one: one.log_chance)]
    left_out = [counts.column for counts in breakdown.groups if counts.has_too_many]
    for column in left_out:
        message = f'"{column}" has more than {MAX_VALUES:,} values, so the topics are not broken down by it.'
        warn(f"{message} Choose a coarser column for `by`.")
    return Trends(timeline, groups, findings, breakdown.n_documents, left_out)
