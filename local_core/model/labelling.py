"""The rows that users get back, the same from one machine and from a mapper."""

import functools
import itertools
from collections.abc import Iterable, Iterator
from typing import Any

from local_core.data.blocks import Block
from local_core.data.documents import Documents
from local_core.engine.parallel import parallel_map
from local_core.model.model import Model

ResultRow = dict[str, Any]

RESULT_COLUMNS = ("row", "id", "cluster", "score", "also", "preview", "unfamiliar")


def result_rows(model: Model, block: Block) -> list[ResultRow]:
    """One row for each document: the columns above, then the topic's name and the user's own columns, if any."""
    verdict, documents = model.judge(block), block.documents or Documents()
    columns = (
        documents.rows,
        documents.ids,
        verdict.labels.tolist(),
        verdict.scores.tolist(),
        verdict.other_clusters(),
        documents.texts,
        verdict.unfamiliar.tolist(),
    )
    rows = [dict(zip(RESULT_COLUMNS, values, strict=True)) for values in zip(*columns, strict=True)]
    if any(model.names):
        names = [*model.names, ""]
        for row in rows:
            row["topic"] = names[row["cluster"]]
    return add_kept_columns(rows, documents.columns)


def all_result_rows(model: Model, blocks: Iterable[Block]) -> Iterator[ResultRow]:
    """In order. A second thread judges the next block while the caller writes this one."""
    return itertools.chain.from_iterable(parallel_map(functools.partial(result_rows, model), blocks, 2))


def add_kept_columns(rows: list[ResultRow], columns: list[dict[str, Any]]) -> list[ResultRow]:
    for row, kept in zip(rows, columns, strict=False):
        for name, value in kept.items():
            # A user's column may be called "score" too.
            row[f"input_{name}" if name.casefold() in (*RESULT_COLUMNS, "topic") else name] = value
    return rows
