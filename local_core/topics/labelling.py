"""The assignments that users get back, the same from one machine and from a mapper."""

import itertools
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from local_core.data.block_maker import PREVIEW_LENGTH
from local_core.data.blocks import Block
from local_core.engine.stage import Columns
from local_core.topics.model import Model
from local_core.topics.verdict import Judgement

COLUMNS = ("row", "id", "cluster", "score", "also", "preview", "unfamiliar", "topic", "subtopic")
"""The last two are there only if the model has names, and subtopics."""
KEPT = "kept"
"""Holds the values that each document brought along, which are passed on unread."""


def verdict_columns(verdict: Judgement) -> Columns:
    columns = {
        "cluster": verdict.labels.tolist(),
        "score": verdict.scores.tolist(),
        "also": verdict.other_clusters(),
        "unfamiliar": verdict.unfamiliar.tolist(),
    }
    return columns if verdict.subtopics is None else columns | {"subtopic": verdict.subtopics.tolist()}


@dataclass
class Label:
    """The pass that gives each document its topic."""

    model: Model
    previews: bool = True

    def __post_init__(self) -> None:
        self.model = self.model.for_workers()

    def __call__(self, block: Block) -> Columns:
        documents, found = block.documents, verdict_columns(self.model.judge(block))
        previews = [text[:PREVIEW_LENGTH] for text in documents.texts] if self.previews else [""] * len(block)
        if any(documents.problems):
            previews = [
                f"[skipped: {why}]" if why else text for why, text in zip(documents.problems, previews, strict=True)
            ]
        columns = {"row": documents.rows, "id": documents.ids, "preview": previews, **found}
        if any(self.model.topics.names):
            names = [*self.model.topics.names, ""]
            columns["topic"] = [names[cluster] for cluster in found["cluster"]]
        columns = {name: columns[name] for name in COLUMNS if name in columns}
        return {**columns, KEPT: documents.columns} if documents.columns else columns


def as_rows(batches: Iterable[Columns]) -> Iterator[dict[str, Any]]:
    for columns in batches:
        yield from (dict(zip(columns, values, strict=True)) for values in zip(*columns.values(), strict=True))


def as_columns(rows: list[dict[str, Any]]) -> Columns:
    """None stands where a row lacks a column."""
    return {name: [row.get(name) for row in rows] for name in dict.fromkeys(itertools.chain.from_iterable(rows))}
