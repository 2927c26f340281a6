"""Fold a pass over blocks. The executors merge in a tree, and only the finished result goes to the driver."""

import functools
import math
from collections.abc import Iterable, Iterator
from typing import Any

from xxhash import xxh3_64_intdigest

from jobs.spark.datasets import Blocks
from jobs.spark.packing import as_bytes, pack, unpack
from local_core.engine.stage import Accumulator, Partial, Stage

_TASKS_PER_MERGE = 16

Pairs = Iterator[tuple[str, Any]]


def fold(stage: Stage, data: Blocks, reference: Iterable[Any] | None) -> Partial:
    # A task's result can be as large as the final one, so there are no more tasks than cores.
    pairs = data.each_task(functools.partial(_map, stage, reference), data.records.context.defaultParallelism)
    while (n_tasks := pairs.getNumPartitions()) > 1:
        n_groups = math.ceil(n_tasks / _TASKS_PER_MERGE)
        n_merges = n_groups if n_groups > 1 else n_tasks
        addressed = pairs.mapPartitionsWithIndex(functools.partial(_address, n_groups))
        pairs = addressed.partitionBy(n_merges, int).values().mapPartitions(functools.partial(_merge, stage))
        if n_groups == 1:
            break
    totals: Partial = {}
    for key, value in map(unpack, as_bytes(pairs.map(pack)).toLocalIterator(prefetchPartitions=True)):
        totals[key] = totals[key] + value if key in totals else value  # Only lists come in pieces.
    return totals


def _map(stage: Stage, reference: Iterable[Any] | None, blocks: Iterator[Any]) -> Pairs:
    totals = Accumulator(stage)
    for block in blocks:
        totals.add((stage.map(block) if reference is None else stage.map(block, reference)).items())
    return _in_pieces(totals.result())


def _address(n_groups: int, task: int, pairs: Pairs) -> Iterator[tuple[int, bytes]]:
    """To the task's group. In the last step there is one group, and each key has a merge of its own."""
    for key, value in pairs:
        yield task % n_groups if n_groups > 1 else xxh3_64_intdigest(key.encode()), pack((key, value))


def _merge(stage: Stage, records: Iterator[bytes]) -> Pairs:
    return _in_pieces(Accumulator(stage).add(map(unpack, records)).result())


def _in_pieces(totals: Partial) -> Pairs:
    """A list goes item by item, since Java holds a whole record in memory."""
    for key, value in totals.items():
        for piece in ([item] for item in value) if isinstance(value, list) and value else [value]:
            yield key, piece
