"""Read documents under a model that exists, describe it by them, and find some of them by name."""

from dataclasses import replace

import numpy as np

from local_core.data.blocks import Block, concatenate_blocks
from local_core.engine.stage import DataSet, Engine
from local_core.errors import InputError, ThinInputError
from local_core.pipeline import block_maker_of
from local_core.run import Run, summarise, summary_pass
from local_core.topics.batches import Batch, CountRows
from local_core.topics.filing import Filed, Release
from local_core.topics.memory import Rows
from local_core.topics.model import Model


def reread(engine: Engine, model: Model, excerpts: bool = False) -> DataSet[Block]:
    return engine.read(replace(block_maker_of(model), previews=True, spellings=True, excerpts=excerpts), lambda _: None)


def take_stock(engine: Engine, data: DataSet[Block]) -> Batch:
    stock: Batch | None = engine.fold("count", CountRows(), data).get("batch")
    if stock is None or not stock.distinct:
        raise ThinInputError("None of the documents has a usable word.")
    return stock


def redescribe(
    engine: Engine,
    data: DataSet[Block],
    model: Model,
    release: Release | None = None,
    phrases: list[list[str]] | None = None,
) -> Run:
    """The model with the figures of these documents."""
    known = Batch.joined(model.batches) if model.batches else None
    stock = known if known and release else take_stock(engine, data)
    run = summarise(engine, data, replace(summary_pass(model, stock.size, stock.distinct), release=release), phrases)
    if known and known.digest == stock.digest:
        run.model.batches = model.batches
        run.model.filed = replace(run.model.filed, batches=model.filed.batches_of(run.model.filed.keys))
    is_wider = known and (known.content != stock.content or len(model.filed.keys) > len(run.model.filed.keys))
    if is_wider and model.memory and run.model.memory:
        # The model has met other documents than these, which may be few, and must not forget what it learnt from.
        memory = Rows.joined([model.memory, run.model.memory])
        run.model.memory = memory.take(np.unique(memory.keys, return_index=True)[1])
        run.model.filed = Filed.joined([run.model.filed, replace(model.filed, batches=0 * model.filed.batches)])
    return run


def find_rows(data: DataSet[Block], wanted: list[str]) -> Block:
    """Each by its row, or else by its id, or else by the number at the end of its row."""
    found: list[dict[str, list[Block]]] = [{name: [] for name in wanted} for _ in range(3)]
    for block in data:
        rows = block.documents.rows
        for by_name, names in zip(
            found, (rows, block.documents.ids, [row.rpartition(":")[2] for row in rows]), strict=True
        ):
            for at in (at for at, name in enumerate(names) if name in by_name and len(by_name[name]) < 2):
                by_name[names[at]].append(block.take(np.array([at])))
    chosen = []
    for name in wanted:
        matches = next((by_name[name] for by_name in found if name and by_name[name]), [])
        if not matches:
            raise InputError(f'No document has the row or id "{name}". Copy it from the assignments.')
        if len(matches) > 1:
            one, two = (match.documents.rows[0] for match in matches)
            raise InputError(f'"{name}" could be {one} or {two}. Name the document by its whole row.')
        if not matches[0].keys[0]:
            raise InputError(f"{matches[0].documents.rows[0]} has no words, so it cannot be put into a topic.")
        chosen.append(matches[0])
    return concatenate_blocks(chosen)
