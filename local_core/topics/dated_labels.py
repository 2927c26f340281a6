"""Assignments that bring their documents' dates and groups along, so that `predict` can count them as they pass."""

from dataclasses import dataclass

import numpy as np

from local_core.data.blocks import Block
from local_core.data.documents import Documents
from local_core.engine.stage import Columns
from local_core.topics.labelling import Label
from local_core.trends.breakdown import Breakdown

_DATES, _GROUPS = "$date", "$groups"


@dataclass
class DatedLabel(Label):
    def __call__(self, block: Block) -> Columns:
        extra: Columns = {_DATES: block.documents.dates, _GROUPS: block.documents.groups}
        return super().__call__(block) | {name: cells for name, cells in extra.items() if cells}


def split_off_breakdown(columns: Columns) -> tuple[Columns, Breakdown]:
    """The assignments alone, and their tally."""
    documents = Documents(dates=columns.get(_DATES, []), groups=[one or {} for one in columns.get(_GROUPS, [])])
    subtopics = np.array(columns["subtopic"]) if "subtopic" in columns else None
    plain = {name: cells for name, cells in columns.items() if name not in (_DATES, _GROUPS)}
    return plain, Breakdown.of(documents, np.array(columns["cluster"]), subtopics)
