"""Which inputs Spark reads itself, and which of their columns become documents."""

import operator
import os
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from pyspark import RDD
from pyspark.sql import Column, DataFrame, Row, SparkSession, types
from pyspark.sql import functions as sql

from jobs.spark.cells import as_prose, column
from jobs.spark.frames import Layout, Unreadable, read_records
from jobs.spark.output import InputTypes
from jobs.spark.parsers import LineParser, TableParser
from jobs.spark.places import LINES, TABLE, Files, Table, open_catalog_table, partition_values, table_of
from jobs.spark.sources import Source
from jobs.task.dates import without_time
from jobs.task.facets import Facets
from jobs.task.records import Fields, Record, cell_of
from local_core.errors import InputError
from peakmeans.io.inputs import Input
from peakmeans.io.reading.columns import SAMPLE_RECORDS, find_column, names_text
from peakmeans.io.reading.facets import FacetChooser
from peakmeans.io.reading.fields import FieldChooser
from peakmeans.io.reading.hdfs_lines import find_line_format
from peakmeans.io.reading.notices import Notices

_SAMPLE_CHARACTERS = 2000
"""Of each cell that the choice of columns looks at."""
_SPELLED_OTHERWISE = (types.BooleanType, types.FloatType, types.DoubleType)


@dataclass
class FrameInput(Input):
    """A DataFrame. It is labelled by its model's `transform`, and so not in the run."""

    frame: DataFrame | None = None


def places_for_spark(paths: Sequence[str]) -> list[str]:
    """The inputs as Spark names them; none if the driver is to read them, as one machine would."""
    if not any("://" in path or _is_lake_table(Path(path)) for path in paths):
        return []
    if "-" in paths or (len(paths) > 1 and any(path.startswith(TABLE) for path in paths)):
        raise InputError("Spark reads either files or one table. Join the inputs in a view, and name that.")
    return [path if "://" in path else f"file://{Path(path).resolve()}" for path in paths]


def _is_lake_table(path: Path) -> bool:
    """ORC, which only Spark reads, or Parquet in folders such as dt=2025-03-01, which only Spark takes as columns."""
    is_partitioned = False
    while path.is_dir():
        with os.scandir(path) as entries:
            name = min((entry.name for entry in entries if entry.name[0] not in "._"), default=None)
        if name is None:
            return False
        path = path / name
        is_partitioned |= "=" in name and path.is_dir()
    if not path.is_file():
        return False
    with path.open("rb") as file:
        head = file.read(4)
    return (head[:3] == b"ORC" and not head[3:].isalpha() and head[3:] not in b" ,") or (
        head == b"PAR1" and is_partitioned
    )


def open_source(session: SparkSession, source: Input, places: Sequence[str]) -> Source:
    if isinstance(source, FrameInput):
        assert source.frame is not None
        return _of_table(table_of(source.frame, "DataFrame"), source)
    if places[0].startswith(TABLE):
        return _of_table(open_catalog_table(session, places[0]), source)
    files = Files(session, places)
    if files.format == LINES:
        return _of_lines(files, source)
    return _of_table(files.open(files.format, mergeSchema=True), source)


def _of_table(table: Table, source: Input) -> Source:
    options, kinds = source.options, {name: table.frame.schema[name].dataType for name in table.names}
    prose = {name: as_prose(column(name), kind) for name, kind in kinds.items()}
    sample: list[Record] = [
        {name: cell.decode(errors="replace") for name, cell in zip(prose, row, strict=True)}
        for row in _first_rows(table.frame, [sql.substring(cell, 1, _SAMPLE_CHARACTERS) for cell in prose.values()])
    ]
    if not sample:
        raise InputError(f"{table.name} is empty: it has no rows.")
    chooser = FieldChooser(options, several_files=False)
    fields = chooser.choose(sample, Notices(table.name))
    chooser.finish()

    def cells_of(name: str) -> "RDD[object]":
        return table.frame.select(prose[name]).distinct().rdd.map(operator.itemgetter(0))

    facets = _choose_facets(source, table, sample, fields, cells_of)
    kept = [
        name for name in kinds if name != fields.id_column and (options.keep_columns or name in table.partition_columns)
    ]
    # Spark fills a column that a file lacks with nulls, so a text column that was renamed would go unnoticed.
    rivals = [
        name
        for name, kind in kinds.items()
        if isinstance(kind, types.StringType) and names_text(name) and not any(row[name] for row in sample)
        if name not in fields.text_columns
    ]
    named = (find_column(name, kinds) for name in (fields.id_column or "", *facets.columns, *kept))
    carried = list(dict.fromkeys(filter(None, named)))
    typed = [name for name in carried if find_column(name, facets.by) and isinstance(kinds[name], _SPELLED_OTHERWISE)]
    parser = TableParser(fields.text_columns, tuple(rivals), tuple(typed), options.keep_going)
    records = read_records(table.frame, [prose[name] for name in (*fields.text_columns, *rivals)], carried, parser)
    layout = Layout(Fields(parser.text_fields, fields.id_column), facets, tuple(kept))
    given = InputTypes(kinds.get(fields.id_column or ""), {name: kinds[name] for name in kept})
    return Source(records.mapPartitions(layout.batches), given)


def _of_lines(files: Files, source: Input) -> Source:
    head = [bytes(line) for [line] in _first_rows(files.open_first(LINES), [sql.col("value")])]
    line_format = find_line_format(source.options, iter(head), files.first)
    table, parser, sample = files.open(LINES), LineParser(line_format), list[Record]()
    kept = list(table.partition_columns)
    for number, line in enumerate(head):
        with suppress(Unreadable):
            sample += filter(None, [parser([line], partition_values(files.first), files.first, number == 0)])
    records = read_records(table.frame, [sql.col("value")], kept, parser)

    def cells_of(name: str) -> "RDD[object]":
        return records.map(lambda located: cell_of(located[1], name))

    facets = _choose_facets(source, table, sample, line_format.fields, cells_of)
    layout = Layout(line_format.fields, facets, tuple(kept), keeps_others=source.options.keep_columns)
    given = InputTypes(None, {name: table.frame.schema[name].dataType for name in kept})
    return Source(records.mapPartitions(layout.batches), given)


def _first_rows(frame: DataFrame, cells: list[Column]) -> list[Row]:
    """As bytes, which may not be UTF-8."""
    return frame.select([cell.cast("binary") for cell in cells]).take(SAMPLE_RECORDS)


def _choose_facets(
    source: Input, table: Table, sample: list[Record], fields: Fields, cells_of: Callable[[str], "RDD[object]"]
) -> Facets:
    """The date and the groups. The whole choice goes into `source`, for the model to remember."""

    def look_ahead(name: str) -> list[tuple[str, Iterable[object]]]:
        return [(table.name, cells_of(name).map(without_time).distinct().toLocalIterator())]

    chooser = FacetChooser(source.options, look_ahead)
    choice = chooser.choose(sample, fields, Notices(table.name))
    chooser.finish(table.name)
    source.fields.append(choice)
    return choice.facets
