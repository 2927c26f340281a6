"""Apply the user's edits to a run, any number at once."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from local_core.data.block_maker import BlockMaker
from local_core.data.blocks import Block, concatenate_blocks
from local_core.engine.stage import DataSet, Engine
from local_core.errors import InputError, ThinInputError
from local_core.methods.guide import Guide, warn_of_empty_topics
from local_core.model import editing
from local_core.model.batches import Batch, CountRows
from local_core.model.filing import Release
from local_core.model.model import Model
from local_core.model.numbering import renumbered
from local_core.pipeline import block_maker_of
from local_core.run import Run, summarise, summary_pass
from local_core.steering import splitting, teaching

Topic = int | str
"""A topic's number or its name."""


@dataclass(frozen=True)
class Changes:
    """Every number is that of the model before any of them. A name may be an old or a new one."""

    names: Mapping[int, str] = field(default_factory=dict)
    guide: Callable[[BlockMaker], Guide] | None = None
    moves: Mapping[str, Topic] = field(default_factory=dict)
    """By a document's row or id."""
    split: Mapping[Topic, int | None] = field(default_factory=dict)
    """The number of parts of each, or None to choose it."""
    merge: Sequence[Sequence[Topic]] = ()
    drop: Sequence[Topic] = ()
    coarsen: int | None = None

    @property
    def need_documents(self) -> bool:
        return bool(self.guide or self.moves or self.split)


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
    return run


def apply(engine: Engine, run: Run, changes: Changes) -> tuple[Run, np.ndarray]:
    """The new run, and the number that each topic has after the merges and drops, which come last."""
    earlier, run = run.model, replace(run, model=editing.rename(run.model, changes.names))

    def redone(model: Model, release: Release | None, phrases: list[list[str]] | None = None) -> Run:
        assert run.data is not None
        return replace(redescribe(engine, run.data, model, release, phrases), ignored=run.ignored)

    if changes.guide:
        model, release = teaching.add_guide(run.model, changes.guide(block_maker_of(run.model, previews=True)))
        run = redone(model, release)
        warn_of_empty_topics(
            [model.topics.names[at] for at in release.targets], run.model.topics.sizes[release.targets]
        )
    names = list(run.model.topics.names)

    def number_of(topic: Topic) -> int:
        return editing.find_topic(topic, names, earlier.topics.names)

    splits = {number_of(topic): n_parts for topic, n_parts in changes.split.items()}
    if both := splits.keys() & {number_of(topic) for group in (*changes.merge, changes.drop) for topic in group}:
        raise InputError(f"Cluster {min(both)} is to be split, and also merged or dropped. Do one, and then the other.")
    if changes.moves:
        assert run.data is not None
        topics = np.array(list(map(number_of, changes.moves.values())))
        run = redone(*teaching.move(run.model, _find_rows(run.data, list(changes.moves)), topics), run.phrases)
    for cluster, n_parts in splits.items():
        assert run.data is not None
        model, release = splitting.split(engine, run.data, run.model, cluster, n_parts)
        run = redone(model, release)
        run.model = editing.name_parts(run.model, release.targets.tolist())
    numbers = _numbers_after(run.model, changes, number_of)
    is_only_named = np.array_equal(numbers, np.arange(len(numbers)))
    return replace(run.renumbered(numbers), fit=run.fit if is_only_named else None), numbers


def apply_to_model(model: Model, changes: Changes) -> Model:
    """For changes that need no documents."""
    named = editing.rename(model, changes.names)
    numbers = _numbers_after(
        named, changes, lambda topic: editing.find_topic(topic, named.topics.names, model.topics.names)
    )
    return editing.renumber(named, numbers)


def _numbers_after(model: Model, changes: Changes, number_of: Callable[[Topic], int]) -> np.ndarray:
    groups, dropped = [list(map(number_of, group)) for group in changes.merge], list(map(number_of, changes.drop))
    if both := set(dropped).intersection(np.concatenate([[], *groups]).astype(int).tolist()):
        raise InputError(f"Cluster {min(both)} is to be both merged and dropped. Choose one.")
    numbers = editing.numbers_after_merging(model, groups)
    numbers = editing.numbers_after_dropping(numbers.max() + 1, numbers[dropped])[numbers]
    if changes.coarsen is None:
        return numbers
    return renumbered(numbers, editing.numbers_after_coarsening(editing.renumber(model, numbers), changes.coarsen))


def _find_rows(data: DataSet[Block], wanted: list[str]) -> Block:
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
