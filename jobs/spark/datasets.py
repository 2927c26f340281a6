"""Blocks that stay on the executors."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any

from pyspark import RDD, StorageLevel

from jobs.spark.packing import as_bytes, pack, unpack
from local_core.engine.parallel import one_blas_thread
from local_core.engine.tuning import tune_process

Work = Callable[[Iterator[Any]], Iterable[Any]]
"""What a task makes of its blocks."""


OWN_WORKER = "PEAKMEANS_OWN_WORKER"
"""In the environment of Python workers that serve no other program."""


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
