"""What a method asks of an engine. One machine and MapReduce supply only this; the control loops are shared."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Any, Protocol, TypeAlias, TypeVar

import numpy as np
from scipy import sparse

from local_core.data.block_maker import BlockMaker
from local_core.data.blocks import Block
from local_core.engine.progress import Progress

Partial = dict[str, Any]
"""Partial results by key."""
Columns = dict[str, list[Any]]
"""The assignments of some documents: lists of equal length, by name."""

_In = TypeVar("_In", contravariant=True)
_Out = TypeVar("_Out", covariant=True)

DataSet: TypeAlias = Iterable[_Out]
"""Blocks that an engine keeps, in memory or in files. A control loop only hands them back to that engine."""

_VALUES_PER_MERGE = 8


class Stage(Protocol):
    """A pass that sums the data up: a dataclass whose fields are the pass's side data."""

    @property
    def map(self) -> Callable[..., Partial]:
        """The partial results of one block. A stage that compares rows also gets all the reference blocks."""

    def merge(self, key: str, values: list[Any]) -> Any:
        """Merge values of one key into a value of the same form. Order and grouping never change the outcome."""


class Transform(Protocol[_In, _Out]):
    """A pass that makes new blocks out of a block."""

    def blocks(self, block: _In) -> Iterable[_Out]: ...


class Engine(Protocol):
    """Runs passes over one input. Each pass of a run has a name of its own."""

    progress: Progress
    workers: int
    """How many threads the caller may use for work of its own."""
    facts: dict[str, Any]
    """What the record of the run should say of the engine."""
    lacks_assignments: bool
    """They are to stay on a cluster, and their place holds none yet."""

    def read(self, maker: BlockMaker, check_size: Callable[[int], None]) -> DataSet[Block]:
        """The input as blocks, with duplicates numbered. An engine of limited size checks the count as it grows."""

    def fold(self, name: str, stage: Stage, data: DataSet[_Out], reference: DataSet[_Out] | None = None) -> Partial:
        """Map every block of `data`, and merge the results of each key."""

    def transform(self, name: str, stage: Transform[_In, _Out], data: DataSet[_In]) -> DataSet[_Out]:
        """A new data set of the blocks that `stage` makes."""

    def label(self, stage: Callable[[Block], Columns], data: DataSet[Block]) -> Iterable[Columns]:
        """The assignments of the documents that were read. They may be gone through more than once."""

    def predict(self, maker: BlockMaker, stage: Callable[[Block], Columns]) -> Iterable[Columns]:
        """Read and label in one pass that keeps nothing."""

    def note(self, name: str, value: Any) -> None:
        """Keep what was learnt about the input, so that a run that is continued can skip the passes behind it."""

    def recall(self, name: str) -> Any:
        """What an earlier attempt at this run noted, or None."""


class Accumulator:
    """Merges partial results as they arrive, a few at a time."""

    def __init__(self, stage: Stage) -> None:
        self._stage = stage
        self._waiting: defaultdict[str, list[Any]] = defaultdict(list)

    def add(self, pairs: Iterable[tuple[str, Any]]) -> "Accumulator":
        for key, value in pairs:
            self._waiting[key].append(value)
            if len(self._waiting[key]) >= _VALUES_PER_MERGE:
                self._waiting[key] = [self._stage.merge(key, self._waiting[key])]
        return self

    def result(self) -> Partial:
        return {key: self._stage.merge(key, values) for key, values in self._waiting.items()}


class Sums:
    """For stages whose values are integers, arrays of them, or what `by_cluster` gives."""

    def merge(self, key: str, values: list[Any]) -> Any:
        if "/" not in key or len(values) == 1:
            return sum(values[1:], values[0])
        totals = np.zeros(values[0][0], np.int64)
        for _, columns, sums in values:
            np.add.at(totals, columns, sums)
        columns = np.flatnonzero(totals != 0)
        return len(totals), columns, totals[columns]


def by_cluster(name: str, sums: sparse.csr_array) -> Partial:
    """Under the key `name/cluster`: the matrix's width, and that row's columns and values."""
    rows = zip(np.split(sums.indices, sums.indptr[1:-1]), np.split(sums.data, sums.indptr[1:-1]), strict=True)
    return {f"{name}/{cluster}": (int(sums.shape[1]), *row) for cluster, row in enumerate(rows)}


def as_matrices(totals: Partial, n_clusters: int) -> dict[str, Any]:
    """Put what `by_cluster` cut up together again, as dense matrices."""
    joined = {key: value for key, value in totals.items() if "/" not in key}
    for key in totals.keys() - joined:
        (name, cluster), (width, columns, values) = key.split("/"), totals[key]
        if name not in joined:
            joined[name] = np.zeros((n_clusters, width), np.int64)
        joined[name][int(cluster), columns] = values
    return joined
