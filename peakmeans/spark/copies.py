"""Number the duplicates across partitions. Only keys are shuffled, so blocks stay where they are, and in order.

Each partition numbers its own copies from 0. A shuffle by key finds how many copies the earlier partitions hold, and
every pass adds that as it reads the blocks.
"""

import functools
import itertools
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np
from pyspark import RDD

from local_core.arrays import find_keys
from local_core.data.blocks import Block, CopyCounter, with_excerpts_last
from local_core.errors import InputError
from peakmeans.spark.datasets import Blocks, as_bytes, pack, unpack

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
    """From what `records_of` gave. The second value is the corrections, for the caller to keep."""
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
