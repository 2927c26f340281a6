"""What a method asks of an engine. One machine and MapReduce supply only this; the control loops are shared."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Any, Protocol

from local_core.engine.progress import Progress

Partial = dict[str, Any]
"""Partial results by key."""

_VALUES_PER_MERGE = 8


class Stage(Protocol):
    """One pass over the data: a portable dataclass whose fields are the pass's side data."""

    @property
    def map(self) -> Callable[..., Partial]:
        """The partial results of one block. A stage that compares rows also gets all the reference blocks."""

    def merge(self, values: list[Any]) -> Any:
        """Merge values of one key into a value of the same form. Order and grouping never change the outcome."""


class Transform(Protocol):
    """A pass that makes new blocks out of a block."""

    @property
    def blocks(self) -> Callable[[Any], Iterable[Any]]: ...


class Engine(Protocol):
    """Runs stages over a data set, which only the engine looks into. Each pass of a run has a name of its own."""

    progress: Progress

    def fold(self, name: str, stage: Stage, data: Any, reference: Any = None) -> Partial:
        """Map every block of `data`, and merge the results of each key."""

    def transform(self, name: str, stage: Transform, data: Any) -> Any:
        """A new data set of the blocks that `stage` makes."""


class Sums:
    """For stages whose values are integers, or arrays of them."""

    def merge(self, values: list[Any]) -> Any:
        return sum(values[1:], values[0])


class Accumulator:
    """Merges partial results as they arrive, a few at a time."""

    def __init__(self, stage: Stage) -> None:
        self._stage = stage
        self._waiting: defaultdict[str, list[Any]] = defaultdict(list)

    def add(self, pairs: Iterable[tuple[str, Any]]) -> "Accumulator":
        for key, value in pairs:
            self._waiting[key].append(value)
            if len(self._waiting[key]) >= _VALUES_PER_MERGE:
                self._waiting[key] = [self._stage.merge(self._waiting[key])]
        return self

    def result(self) -> Partial:
        return {key: self._stage.merge(values) for key, values in self._waiting.items()}
