"""The assignments that users get back, the same from one machine and from a mapper."""

import itertools
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from local_core.data.blocks import Block
from local_core.engine.stage import Columns
from local_core.model.model import Model
from local_core.model.verdict import Verdict

KEPT = "kept"
"""Holds the values that each document brought along, which are passed on unread."""


def verdict_columns(verdict: Verdict) -> Columns:
    return {
        "cluster": verdict.labels.tolist(),
        "score": verdict.scores.tolist(),
        "also": verdict.other_clusters(),
        "unfamiliar": verdict.unfamiliar.tolist(),
    }


@dataclass
class Label:
    """The pass that gives each document its topic."""

    model: Model
    previews: bool = True

    def __call__(self, block: Block) -> Columns:
        documents, found = block.documents, verdict_columns(self.model.judge(block))
        previews = documents.texts if self.previews else [""] * len(block)
        if any(documents.problems):
            previews = [
                f"[skipped: {why}]" if why else text for why, text in zip(documents.problems, previews, strict=True)
            ]
        unfamiliar = found.pop("unfamiliar")
        columns = {"row": documents.rows, "id": documents.ids, **found, "preview": previews, "unfamiliar": unfamiliar}
        if any(self.model.topics.names):
            names = [*self.model.topics.names, ""]
            columns["topic"] = [names[cluster] for cluster in found["cluster"]]
        return {**columns, KEPT: documents.columns} if documents.columns else columns


def as_rows(batches: Iterable[Columns]) -> Iterator[dict[str, Any]]:
    for columns in batches:
        yield from (dict(zip(columns, values, strict=True)) for values in zip(*columns.values(), strict=True))


def as_columns(rows: list[dict[str, Any]]) -> Columns:
    """None stands where a row lacks a column."""
    return {name: [row.get(name) for row in rows] for name in dict.fromkeys(itertools.chain.from_iterable(rows))}
