"""From a tally to its tables and findings."""

from dataclasses import dataclass

import numpy as np

from local_core.trends.breakdown import Breakdown
from local_core.trends.findings import Finding
from local_core.trends.search import Subjects, changes, differences
from local_core.trends.tables import GroupTable, Timeline, group_table_of, timeline_of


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
    parts = np.flatnonzero(np.bincount(parents)[parents] > 1)
    levels = [Subjects(np.arange(n_topics), None)] + [Subjects(parents[parts], parts)] * bool(len(parts))
    n_families = len(levels) * (len(groups) + bool(timeline))
    findings: list[Finding] = []
    for subjects in levels:
        findings += changes(timeline, subjects, n_families) if timeline else ()
        findings += (finding for table in groups for finding in differences(table, subjects, n_families))
    findings.sort(key=lambda finding: finding.chance)
    left_out = [counts.column for counts in breakdown.groups if counts.has_too_many]
    return Trends(timeline, groups, findings, breakdown.n_documents, left_out)
