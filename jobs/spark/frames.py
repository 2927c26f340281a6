"""The rows of a DataFrame as batches of documents, on the executors."""

import itertools
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple
from urllib.parse import unquote

import orjson
from pyspark import RDD
from pyspark.serializers import NoOpSerializer
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as sql

from jobs.spark.cells import column, to_string
from jobs.task.hdfs_files import bare
from jobs.task.lines import joined_batches
from jobs.task.records import Record
from local_core.data.documents import Documents

FILE, START = "_peakmeans_file", "_peakmeans_start"
"""Columns that say which file a row is from, and at which byte Spark's part of that file starts."""


class RawRow(NamedTuple):
    position: str
    """Its number in the file, from 1; or in a later part of the file, the part's first byte, `+` and its number."""
    payloads: list[bytes]
    cells: Record


Reader = Callable[[str, Iterator[RawRow]], Iterator[Documents]]
"""From a file's name and the rows of one part of it."""


def read_batches(frame: DataFrame, payloads: list[Column], carried: list[str], reader: Reader) -> "RDD[Documents]":
    """`payloads` reach the reader as bytes, and the `carried` columns as strings.

    `DataFrame.rdd` would decode each text and encode it again, which is slow and spoils other encodings than UTF-8.
    So a row travels as bytes: a line of JSON, and then the payloads.
    """
    payloads = [sql.coalesce(payload, sql.lit("")).cast("binary") for payload in payloads]
    cells = [to_string(column(name), frame.schema[name].dataType) for name in carried]
    described = [sql.col(FILE), sql.col(START), *map(sql.length, payloads[:-1]), *cells]
    header = sql.concat(sql.to_json(sql.array(*(cell.cast("string") for cell in described))), sql.lit("\n"))
    packed, context = frame.select(sql.concat(header.cast("binary"), *payloads)), frame.sparkSession.sparkContext
    assert context._jvm is not None
    binary = getattr(packed._jdf, "as")(context._jvm.org.apache.spark.sql.Encoders.BINARY())
    rows: RDD[bytes] = RDD(binary.javaRDD(), context, NoOpSerializer())
    return rows.mapPartitions(_Batches(len(payloads), carried, reader)).mapPartitions(joined_batches)


@dataclass
class _Batches:
    n_payloads: int
    carried: list[str]
    reader: Reader

    def __call__(self, rows: Iterable[bytes]) -> Iterator[Documents]:
        for (file, start), of_part in itertools.groupby(map(self._split, rows), key=lambda row: row[0]):
            prefix = "" if start == "0" else f"{start}+"
            numbered = (RawRow(f"{prefix}{number}", *row[1:]) for number, row in enumerate(of_part, 1))
            yield from self.reader(file_name(file), numbered)

    def _split(self, row: bytes) -> tuple[list[str], list[bytes], Record]:
        at = row.index(b"\n") + 1
        header, payloads = orjson.loads(row[:at]), []
        for length in map(int, header[2 : self.n_payloads + 1]):
            payloads.append(row[at : at + length])
            at += length
        return header[:2], [*payloads, row[at:]], dict(zip(self.carried, header[self.n_payloads + 1 :], strict=True))


def file_name(uri: str) -> str:
    """Its path, as on Hadoop. A table's name stays as it is."""
    return bare(unquote(uri)) if ":/" in uri else uri
