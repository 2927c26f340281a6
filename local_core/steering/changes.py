"""Apply the user's edits to a run, any number at once."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from numbers import Integral

import numpy as np

from local_core.data.block_maker import BlockMaker
from local_core.engine.progress import log
from local_core.engine.stage import Engine
from local_core.errors import InputError
from local_core.methods.guide import Guide, warn_of_empty_topics
from local_core.pipeline import block_maker_of
from local_core.run import Run
from local_core.steering import splitting, teaching
from local_core.steering.rereading import find_rows, redescribe
from local_core.topics import editing
from local_core.topics.filing import Release
from local_core.topics.model import Model
from local_core.topics.numbering import ASIDE, renumbered

Topic = int | str
"""A topic's number or its name."""
_FORMS = {"names": '{0: "Billing"}', "moves": '{"T17": 2}', "split": "{2: 3}", "merge": "[[1, 4]]", "drop": "[5]"}
_HUSK = 0.3


@dataclass(frozen=True)
class Changes:
    """Every number is that of the model before any of them. A name may be an old or a new one."""

    names: Mapping[int, str] = field(default_factory=dict)
    guide: Callable[[BlockMaker], Guide] | None = None
    moves: Mapping[str, Topic] = field(default_factory=dict)
    """By a document's row or id. -1 sets it aside."""
    split: Mapping[Topic, int | None] = field(default_factory=dict)
    """The number of parts of each, or None to choose it."""
    merge: Sequence[Sequence[Topic]] = ()
    drop: Sequence[Topic] = ()
    coarsen: int | None = None

    def __post_init__(self) -> None:
        forms = {
            "names": isinstance(self.names, Mapping) and all(isinstance(key, Integral) for key in self.names),
            "moves": isinstance(self.moves, Mapping),
            "split": isinstance(self.split, Mapping),
            "merge": _is_list(self.merge) and all(map(_is_list, self.merge)),
            "drop": _is_list(self.drop),
        }
        for name, is_right in forms.items():
            if not is_right:
                raise InputError(f"{name} must be like {_FORMS[name]}, not {getattr(self, name)!r}.")

    @property
    def need_documents(self) -> bool:
        return bool(self.guide or self.moves or self.split)


def _is_list(value: object) -> bool:
    return isinstance(value, Collection) and not isinstance(value, str)


def apply(engine: Engine, run: Run, changes: Changes) -> tuple[Run, np.ndarray]:
    """The new run, and the number that each topic has after the merges and drops, which come last."""
    earlier, run = run.model, replace(run, model=editing.rename(run.model, changes.names))
    if changes.guide:
        unguided, run = run.model, _guided(engine, run, changes.guide)
        changes = replace(changes, merge=[*changes.merge, *_husks(unguided, run.model, changes)])
    names = list(run.model.topics.names)

    def number_of(topic: Topic) -> int:
        return editing.find_topic(topic, names, earlier.topics.names)

    splits = {number_of(topic): n_parts for topic, n_parts in changes.split.items()}
    if both := splits.keys() & {number_of(topic) for group in (*changes.merge, changes.drop) for topic in group}:
        raise InputError(f"Cluster {min(both)} is to be split, and also merged or dropped. Do one, and then the other.")
    if changes.moves:
        topics = [ASIDE if str(topic) == "-1" else number_of(topic) for topic in changes.moves.values()]
        run = _moved(engine, run, list(map(str, changes.moves)), np.array(topics))
    for cluster, n_parts in splits.items():
        model, release = splitting.split(engine, run.data or (), run.model, cluster, n_parts)
        run = _redone(engine, run, model, release)
        run.model = editing.name_parts(run.model, release.targets.tolist())
    numbers = _numbers_after(run.model, changes, number_of)
    is_only_named = np.array_equal(numbers, np.arange(len(numbers)))
    return replace(run.renumbered(numbers), fit=run.fit if is_only_named else None), numbers


def _redone(
    engine: Engine, run: Run, model: Model, release: Release | None, phrases: list[list[str]] | None = None
) -> Run:
    return replace(redescribe(engine, run.data or (), model, release, phrases), ignored=run.ignored)


def _guided(engine: Engine, run: Run, guide_for: Callable[[BlockMaker], Guide]) -> Run:
    model, release = teaching.add_guide(run.model, guide_for(block_maker_of(run.model, previews=True)))
    run = _redone(engine, run, model, release)
    warn_of_empty_topics([model.topics.names[at] for at in release.targets], run.model.topics.sizes[release.targets])
    return run


def _moved(engine: Engine, run: Run, rows: list[str], topics: np.ndarray) -> Run:
    model, release = teaching.move(run.model, find_rows(run.data or (), rows), topics)
    before, run = run.model.filed, _redone(engine, run, model, release, run.phrases)
    if len(before.keys) and np.array_equal(before.keys, run.model.filed.keys):
        n_changed = np.count_nonzero(before.topics != run.model.filed.topics)
        log.info("Distinct documents that changed their topic, with those that followed: %d.", n_changed)
    return run


def apply_to_model(model: Model, changes: Changes) -> Model:
    """For changes that need no documents."""
    named = editing.rename(model, changes.names)
    numbers = _numbers_after(
        named, changes, lambda topic: editing.find_topic(topic, named.topics.names, model.topics.names)
    )
    return editing.renumber(named, numbers)


def _husks(before: Model, after: Model, changes: Changes) -> list[list[int]]:
    """Each unnamed topic of which a guided one has left little, with that one: they are the same topic."""
    if changes.split or changes.drop or not np.array_equal(before.filed.keys, after.filed.keys):
        return []
    pairs = []
    for topic in np.flatnonzero(after.topics.sizes[: before.n_clusters] < _HUSK * before.topics.sizes).tolist():
        went_to = after.filed.topics[before.filed.topics == topic]
        if not before.topics.names[topic] and (taken := np.bincount(went_to)).max() > (1 - _HUSK) * len(went_to):
            pairs.append([topic, int(taken.argmax())])
    return [pair for pair in pairs if pair[0] != pair[1]]


def _numbers_after(model: Model, changes: Changes, number_of: Callable[[Topic], int]) -> np.ndarray:
    groups, dropped = [list(map(number_of, group)) for group in changes.merge], list(map(number_of, changes.drop))
    if both := set(dropped).intersection(np.concatenate([[], *groups]).astype(int).tolist()):
        raise InputError(f"Cluster {min(both)} is to be both merged and dropped. Choose one.")
    numbers = editing.numbers_after_merging(model, groups)
    numbers = editing.numbers_after_dropping(numbers.max() + 1, numbers[dropped])[numbers]
    if changes.coarsen is None:
        return numbers
    return renumbered(numbers, editing.numbers_after_coarsening(editing.renumber(model, numbers), changes.coarsen))
