"""The rows of a DataFrame as batches of documents, on the executors."""

import itertools
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, Protocol
from urllib.parse import unquote, urlsplit

import orjson
from pyspark import RDD
from pyspark.serializers import NoOpSerializer
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as sql

from jobs.spark.cells import column, to_string
from jobs.task.facets import Facets
from jobs.task.records import Fields, Record, column_key
from local_core.data.documents import Documents, is_full
from local_core.errors import InputError

FILE, START = "_peakmeans_file", "_peakmeans_start"
"""Columns that say which file a row is from, and at which byte Spark's part of that file starts."""

Located = tuple[str, Record, str]
"""A row's name, its record, and why that could not be read, if so."""


class Unreadable(InputError):
    """The arguments are the message, and as much of the record as could be read."""


class Parser(Protocol):
    def __call__(self, payloads: list[bytes], cells: Record, row: str, is_first: bool) -> Record | None:
        """A row's record, or None if it is no document, like a header. `is_first` is about the row's file."""


@dataclass(frozen=True)
class Layout:
    """What a document takes from its record."""

    fields: Fields
    facets: Facets = field(default_factory=Facets)
    kept: tuple[str, ...] = ()
    keeps_others: bool = False
    """Also keep each further field that a record has."""

    def batches(self, records: Iterable[Located]) -> Iterator[Documents]:
        batch, characters = Documents(), 0
        for row, record, problem in records:
            characters += self._append(batch, row, record, problem)
            if is_full(len(batch), characters):
                yield batch
                batch, characters = Documents(), 0
        if batch:
            yield batch

    def _append(self, documents: Documents, row: str, record: Record, problem: str) -> int:
        """Add one document, and return its length."""
        try:
            document_id, text = self.fields.id_and_text(record, row)
        except InputError as error:
            (document_id, text), problem = Fields((), self.fields.id_column).id_and_text(record, row), str(error)
        documents.rows.append(row)
        documents.ids.append(document_id)
        documents.texts.append(text)
        documents.problems.append(problem)
        self.facets.append(documents, record)
        if self.kept or self.keeps_others:
            documents.columns.append({name: record.get(name) for name in self.kept} | self._others(record))
        return len(text)

    def _others(self, record: Record) -> Record:
        if not self.keeps_others:
            return {}
        id_key = column_key(self.fields.id_column or "")
        return {name: cell for name, cell in record.items() if column_key(name) != id_key}


def read_records(frame: DataFrame, payloads: list[Column], carried: list[str], parser: Parser) -> "RDD[Located]":
    """`payloads` reach the parser as bytes, and the `carried` columns as strings.

    `DataFrame.rdd` would decode each text and encode it again, which takes as long as reading it. So a row travels as
    bytes: a line of JSON, and then the payloads.
    """
    payloads = [sql.coalesce(payload, sql.lit("")).cast("binary") for payload in payloads]
    cells = [to_string(column(name), frame.schema[name].dataType) for name in carried]
    described = [sql.col(FILE), sql.col(START), *map(sql.length, payloads[:-1]), *cells]
    header = sql.concat(sql.to_json(sql.array(*(cell.cast("string") for cell in described))), sql.lit("\n"))
    packed, context = frame.select(sql.concat(header.cast("binary"), *payloads)), frame.sparkSession.sparkContext
    assert context._jvm is not None
    binary = getattr(packed._jdf, "as")(context._jvm.org.apache.spark.sql.Encoders.BINARY())
    rows: RDD[bytes] = RDD(binary.javaRDD(), context, NoOpSerializer())
    return rows.mapPartitions(_Records(len(payloads), carried, parser))


@dataclass
class _Records:
    n_payloads: int
    carried: list[str]
    parser: Parser

    def __call__(self, rows: Iterable[bytes]) -> Iterator[Located]:
        for (file, start), of_split in itertools.groupby(map(self._split, rows), key=lambda row: row[0]):
            prefix = f"{file_name(file)}:" + ("" if start == "0" else f"{start}+")
            for number, (_, payloads, cells) in enumerate(of_split, 1):
                row, problem = f"{prefix}{number}", ""
                try:
                    record = self.parser(payloads, cells, row, number == 1 and start == "0")
                except Unreadable as error:
                    problem, record = error.args
                if record is not None:
                    yield row, record, problem

    def _split(self, row: bytes) -> tuple[list[str], list[bytes], dict[str, Any]]:
        at = row.index(b"\n") + 1
        header, payloads = orjson.loads(row[:at]), []
        for length in map(int, header[2 : self.n_payloads + 1]):
            payloads.append(row[at : at + length])
            at += length
        return header[:2], [*payloads, row[at:]], dict(zip(self.carried, header[self.n_payloads + 1 :], strict=True))


def file_name(uri: str) -> str:
    """Its path, as on Hadoop. A table's name stays as it is."""
    return unquote(urlsplit(uri).path) if ":/" in uri else uri
