"""Assignments that stay on the cluster, written by the executors."""

import functools
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from pyspark import RDD
from pyspark.sql import SparkSession, types
from pyspark.sql import functions as sql

from local_core.engine.stage import Columns
from local_core.topics.labelling import KEPT
from peakmeans.readers.records import as_typed, with_kept_columns
from peakmeans.spark.datasets import unpack
from peakmeans.spark.frames import column, from_string

FORMATS = {"parquet": "parquet", "jsonl": "json"}
"""Our names, and Spark's."""
_MOST_BYTES_IN_ONE_FILE = 4 * 2**30
"""One task writes that in a minute or two."""

COLUMN_TYPES: dict[str, types.DataType] = {
    "row": types.StringType(),
    "id": types.StringType(),
    "cluster": types.IntegerType(),
    "score": types.DoubleType(),
    "also": types.ArrayType(types.IntegerType()),
    "preview": types.StringType(),
    "unfamiliar": types.BooleanType(),
    "topic": types.StringType(),
    "subtopic": types.IntegerType(),
}


@dataclass
class InputTypes:
    """Those that the id and the kept columns had in a table, and get back in the assignments."""

    id: types.DataType | None
    kept: Mapping[str, types.DataType]


def write_assignments(
    session: SparkSession, packed: "RDD[bytes]", given: InputTypes, table_format: str, folder: str
) -> None:
    # Batches may differ in their kept columns, so the names are settled once, here.
    found, batches = packed.mapPartitions(_survey).collect(), packed.map(unpack)
    ours = list(dict.fromkeys(name for names, _, _ in found for name in names))
    kept = list(dict.fromkeys(name for _, names, _ in found for name in names))
    [renamed] = with_kept_columns([{KEPT: [{name: name for name in kept}]}])
    schema = types.StructType(
        [types.StructField(name, COLUMN_TYPES[name]) for name in ours]
        + [types.StructField(name, types.StringType()) for name in renamed]
    )
    originals = [original for [original] in renamed.values()]
    frame = session.createDataFrame(
        batches.flatMap(functools.partial(_rows, ours, originals)), schema, verifySchema=False
    )
    restored = {
        name: from_string(column(name), given.kept[original])
        for name, original in zip(renamed, originals, strict=True)
        if original in given.kept
    }
    if given.id is not None:
        restored["id"] = from_string(sql.when(sql.col("id") != "", sql.col("id")), given.id)
    frame = frame.select([restored.get(name, column(name)).alias(name) for name in frame.columns])
    if sum(n_bytes for _, _, n_bytes in found) <= _MOST_BYTES_IN_ONE_FILE:
        frame = frame.repartition(1)
    frame.write.mode("overwrite").format(FORMATS[table_format]).save(folder)


def _survey(packed: Iterable[bytes]) -> Iterator[tuple[list[str], list[str], int]]:
    """Our columns, the kept ones, and the size of it all."""
    ours: list[str] = []
    kept: dict[str, None] = {}
    n_bytes = 0
    for record in packed:
        batch, n_bytes = unpack(record), n_bytes + len(record)
        ours = [name for name in batch if name != KEPT]
        kept |= dict.fromkeys(name for cells in batch.get(KEPT, ()) for name in cells)
    yield ours, list(kept), n_bytes


def _rows(ours: list[str], kept: list[str], batch: Columns) -> Iterator[tuple[Any, ...]]:
    records = batch.get(KEPT) or [{}] * len(batch["row"])
    others = ([None if (cell := record.get(name)) is None else as_typed(cell) for record in records] for name in kept)
    return zip(*(batch[name] for name in ours), *others, strict=True)
