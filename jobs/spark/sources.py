"""Where the Spark engine's documents come from."""

import functools
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace

import numpy as np
from pyspark import RDD, SparkContext

from jobs.spark.output import InputTypes
from jobs.spark.packing import pack, unpack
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


def spread(source: Source, splits: int | None) -> Source:
    """In `splits` partitions. By default Spark's own are kept, unless they would leave cores idle."""
    batches = source.batches
    n_splits = splits or max(batches.getNumPartitions(), batches.context.defaultParallelism)
    if n_splits == batches.getNumPartitions():
        return source
    dealt = batches.mapPartitionsWithIndex(functools.partial(_deal, n_splits)).partitionBy(n_splits, int)
    return replace(source, batches=dealt.values().map(unpack))


def _deal(n_splits: int, part: int, batches: Iterable[Documents]) -> Iterator[tuple[int, bytes]]:
    for number, batch in enumerate(batches, part):
        yield number % n_splits, pack(batch)
