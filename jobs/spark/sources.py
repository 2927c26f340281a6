"""Where the Spark engine's documents come from."""

import functools
import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace

import numpy as np
from pyspark import RDD, SparkContext
from pyspark.sql import SparkSession

from jobs.spark.output import InputTypes
from jobs.spark.packing import pack, unpack
from jobs.spark.session import sql_settings
from jobs.spark.shipping import Spool
from local_core.data.documents import Documents

_BATCHES_PER_SPLIT = 100


@dataclass
class Source:
    batches: "RDD[Documents]"
    types: InputTypes = field(default_factory=lambda: InputTypes(None, {}))


def spooled_source(context: SparkContext, spool: Spool, splits: int | None) -> Source:
    """Batches that the driver has read. The partitions follow one another, so the rows stay in order."""
    cores = context.defaultParallelism
    # Each core gets as many splits, and a lost executor costs only a few short ones.
    n_splits = splits or cores * (len(spool.spans) // (cores * _BATCHES_PER_SPLIT) + 1)
    spool = spool.shipped(context)
    shares = [replace(spool, spans=spans.tolist()) for spans in np.array_split(np.array(spool.spans), n_splits)]
    return Source(context.parallelize(shares, n_splits).flatMap(iter))


def evenly(session: SparkSession, plan: Callable[[], "RDD[Documents]"], splits: int | None) -> "RDD[Documents]":
    """What `plan` reads, in `splits` partitions, or else in so many that no core is idle while others finish."""
    batches, cores = plan(), session.sparkContext.defaultParallelism
    wanted = splits or max(math.ceil(batches.getNumPartitions() / cores), 1) * cores
    if wanted > batches.getNumPartitions():
        with sql_settings(session, {"spark.sql.files.minPartitionNum": wanted}):
            batches = plan()
    n_parts = batches.getNumPartitions()
    if n_parts == splits or (not splits and n_parts >= cores):
        return batches
    # Files that are small or cannot be split are dealt out after they have been read.
    n_parts = splits or cores
    return (
        batches.mapPartitionsWithIndex(functools.partial(_deal, n_parts)).partitionBy(n_parts, int).values().map(unpack)
    )


def _deal(n_splits: int, part: int, batches: Iterable[Documents]) -> Iterator[tuple[int, bytes]]:
    for number, batch in enumerate(batches, part):
        yield number % n_splits, pack(batch)
