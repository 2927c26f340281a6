"""Blocks that stay on the executors as bytes, the passes that fold them in a tree, and the numbers of duplicates."""

import functools
import io
import itertools
import math
import os
import pickle
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from pyspark import RDD, StorageLevel
from pyspark.serializers import NoOpSerializer
from xxhash import xxh3_64_intdigest

from local_core.arrays import find_keys
from local_core.data.blocks import Block, CopyCounter, with_excerpts_last
from local_core.engine.parallel import one_blas_thread
from local_core.engine.stage import Accumulator, Partial, Stage
from local_core.engine.workers import tune_process
from local_core.errors import InputError

_FEWEST_TO_NARROW = 1024
Work = Callable[[Iterator[Any]], Iterable[Any]]
"""What a task makes of its blocks."""


OWN_WORKER = "PEAKMEANS_OWN_WORKER"
"""In the environment of Python workers that serve no other program."""
_TASKS_PER_MERGE = 16

Pairs = Iterator[tuple[str, Any]]


class _Narrowing(pickle.Pickler):
    """Counts and their columns mostly fit one or two bytes, which halves a block."""

    def reducer_override(self, value: Any) -> Any:
        if type(value) is np.ndarray and value.dtype.kind == "i" and value.size >= _FEWEST_TO_NARROW:
            # Seen as unsigned, a negative number is the greatest of all.
            narrow = np.min_scalar_type(value.view(f"u{value.itemsize}").max())
            if narrow.itemsize < value.itemsize:
                return np.asarray, (value.astype(narrow), value.dtype)
        return NotImplemented


def pack(value: Any) -> bytes:
    file = io.BytesIO()
    _Narrowing(file, protocol=5).dump(value)
    return file.getvalue()


unpack = pickle.loads


def as_bytes(rdd: "RDD[bytes]") -> "RDD[bytes]":
    """One record for each element. PySpark would pickle them again in batches, which `zip` cannot pair."""
    return rdd._reserialize(NoOpSerializer())


def task_settings() -> AbstractContextManager[None]:
    if OWN_WORKER in os.environ:
        tune_process()
    return one_blas_thread()  # The executor's other cores have tasks of their own.


def _unpack_all(records: Iterator[bytes]) -> Iterator[Any]:
    return map(unpack, records)


@dataclass
class Blocks:
    """A `DataSet` on Spark."""

    records: "RDD[Any]"
    decode: Callable[[Iterator[Any]], Iterator[Any]] = _unpack_all
    """From the records of one or more whole partitions to their blocks."""

    def each_task(self, work: Work, most_tasks: int | None = None) -> "RDD[Any]":
        decode = self.decode

        def run(records: Iterable[Any]) -> Iterator[Any]:
            with task_settings():
                yield from work(decode(iter(records)))

        is_few = most_tasks is None or self.records.getNumPartitions() <= most_tasks
        return (self.records if is_few else self.records.coalesce(most_tasks or 1)).mapPartitions(run)

    def __iter__(self) -> Iterator[Any]:
        return fetch(self.each_task(iter))


def keep(records: "RDD[bytes]") -> "RDD[bytes]":
    """On the executors' disks, whose page cache holds what fits. In Java's heap they would only be collected slowly."""
    return as_bytes(records).persist(StorageLevel.DISK_ONLY)


def compute(kept: "RDD[bytes]") -> "RDD[bytes]":
    """Now, and not when it is first needed. Java counts the records without handing them to Python again."""
    kept._jrdd.count()
    return kept


def fetch(values: "RDD[Any]") -> Iterator[Any]:
    """Work all partitions out side by side, and bring them to the driver one at a time."""
    kept = keep(values.map(pack))
    try:
        yield from map(unpack, compute(kept).toLocalIterator())
    finally:
        kept.unpersist()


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


_RECORDS_PER_PAGE = 512
"""`zip` needs equal lengths. Rounded up, they hold even if a lost partition's rows come back in another order."""
_NO_KEYS = np.empty(0, np.uint64)


@dataclass
class _Contents:
    """What a partition held when the copies were numbered."""

    n_records: int
    checksum: int


@dataclass
class _Counts:
    keys: np.ndarray
    counts: np.ndarray


def records_of(blocks: Iterable[Block]) -> Iterator[bytes]:
    """One partition's blocks, and then empty records up to the end of a page."""
    n_records = 0
    for block in map(CopyCounter().number, with_excerpts_last(blocks)):
        n_records += 1
        yield pack(block)
    yield from itertools.repeat(b"", _RECORDS_PER_PAGE - n_records % _RECORDS_PER_PAGE)


def number_copies(records: "RDD[bytes]") -> tuple[Blocks, "RDD[bytes]"]:
    """Number the duplicates across the partitions that `records_of` gave. Also gives the corrections, to be kept.

    Each partition has numbered its own copies from 0. A shuffle of the keys alone finds how many copies the earlier
    partitions hold, and every pass adds that as it reads the blocks. So blocks stay where they are, and in order.
    """
    n_parts = records.getNumPartitions()
    by_key = records.mapPartitionsWithIndex(functools.partial(_deal_keys, n_parts)).partitionBy(n_parts, int)
    by_part = by_key.values().mapPartitions(_count_earlier).partitionBy(n_parts, int)
    corrections = as_bytes(by_part.values().mapPartitions(_as_records))
    return Blocks(records.zip(corrections), _corrected), corrections


def _checksum(keys: np.ndarray) -> int:
    return int(keys.sum()) + len(keys)


def _deal_keys(n_buckets: int, part: int, records: Iterator[bytes]) -> Iterator[tuple[int, tuple[int, object]]]:
    per_record = [unpack(record).keys if record else _NO_KEYS for record in records]
    every_key = np.concatenate(per_record)
    yield part, (part, _Contents(len(per_record), _checksum(every_key) % 2**64))
    keys, counts = np.unique(every_key, return_counts=True)
    # Keys are uniform, so equal ranges get equal shares.
    cuts = np.searchsorted(keys, np.arange(1, n_buckets, dtype=np.uint64) * np.uint64((2**64 - 1) // n_buckets))
    for bucket, share in enumerate(map(_Counts, np.split(keys, cuts), np.split(counts, cuts))):
        if len(share.keys):
            yield bucket, (part, share)


def _count_earlier(arrivals: Iterable[tuple[int, object]]) -> Iterator[tuple[int, object]]:
    """For each partition, those of its keys that earlier ones have too, and how often."""
    shares: dict[int, _Counts] = {}
    for part, value in arrivals:
        if isinstance(value, _Counts):
            shares[part] = value
        else:
            yield part, value
    keys = np.unique(np.concatenate([_NO_KEYS, *(share.keys for share in shares.values())]))
    so_far = np.zeros(len(keys), np.int64)
    for part, share in sorted(shares.items()):
        places = np.searchsorted(keys, share.keys)
        earlier = so_far[places]
        so_far[places] += share.counts
        if earlier.any():
            yield part, _Counts(share.keys[earlier > 0], earlier[earlier > 0])


def _as_records(arrivals: Iterable[object]) -> Iterator[bytes]:
    """As many records as the partition has. The first holds all that there is to say."""
    values = list(arrivals)
    [contents] = (value for value in values if isinstance(value, _Contents))
    shares = [_Counts(_NO_KEYS, np.empty(0, np.int64)), *(value for value in values if isinstance(value, _Counts))]
    keys, counts = np.concatenate([one.keys for one in shares]), np.concatenate([one.counts for one in shares])
    order = np.argsort(keys)
    yield pack((contents, _Counts(keys[order], counts[order])))
    yield from itertools.repeat(b"", contents.n_records - 1)


def _corrected(pairs: Iterator[tuple[bytes, bytes]]) -> Iterator[Block]:
    for first, correction in pairs:
        contents, earlier = unpack(correction)
        rest = (record for record, _ in itertools.islice(pairs, contents.n_records - 1))
        checksum = 0
        for block in map(unpack, filter(None, itertools.chain([first], rest))):
            checksum += _checksum(block.keys)
            places, found = find_keys(block.keys, earlier.keys)
            copies = block.copies.copy()
            copies[found] += earlier.counts[places[found]]
            yield replace(block, copies=copies)
        if checksum % 2**64 != contents.checksum:
            raise InputError(
                "Spark lost a part of the input, and got other rows when it read that again. "
                "Save the input as a table first, and do not change it during the run."
            )
