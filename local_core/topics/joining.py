"""Add rows of a topic table up."""

import numpy as np

from local_core.arrays import adding_matrix
from local_core.topics.keywords import with_keywords
from local_core.topics.numbering import ASIDE
from local_core.topics.repeats import REPEATED
from local_core.topics.table import GUIDED, TopicTable


def join_rows(old: TopicTable, numbers: np.ndarray) -> TopicTable:
    """Row `r` goes into row `numbers[r]`. Rows that meet get new keywords, and those set `ASIDE` go."""
    groups = [np.flatnonzero(numbers == number) for number in range(numbers[numbers != ASIDE].max() + 1)]
    join = adding_matrix(numbers, len(groups))
    table = TopicTable.without_documents(
        [" / ".join(dict.fromkeys(old.names[part] for part in group if old.names[part])) for group in groups],
        [_origin([old.origins[part] for part in group]) for group in groups],
    )
    table.sizes, table.distinct, table.sums = join @ old.sizes, join @ old.distinct, (join @ old.sums).sorted_indices()
    table.since = [min(old.since[part] for part in group) for group in groups]
    table.expressions, table.mentions = old.expressions, (join @ old.mentions).sorted_indices()
    table = with_keywords(table) if max(map(len, groups)) > 1 else table
    for number, group in enumerate(groups):
        if len(group) == 1:
            table.keywords[number], table.titles[number] = old.keywords[group[0]], old.titles[group[0]]
    return table


def _origin(parts: list[str]) -> str:
    if set(parts) == {GUIDED, "found"}:
        return GUIDED
    return parts[0] if len(parts) == 1 or set(parts) == {REPEATED} else "merged"
