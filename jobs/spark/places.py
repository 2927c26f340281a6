"""Files, folders and tables that Spark reads itself, as DataFrames whose rows know where they came from."""

import functools
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from urllib.parse import unquote

from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as sql

from jobs.spark.cells import flattened
from jobs.spark.files import SparkFolders
from jobs.spark.frames import FILE, START, file_name
from local_core.errors import InputError

TABLE = "table://"
LINES = "text"
"""Spark's name for files that it hands over line by line."""

_MAGIC = {b"PAR1": "parquet", b"ORC": "orc", b"Obj\x01": "avro"}
_PARTITION = re.compile(r"/([^/=]+)=([^/]*)(?=/)")
_TRANSACTION_LOGS = "{_delta_log,.hoodie,metadata/*.metadata.json}"


@dataclass
class Table:
    name: str
    frame: DataFrame
    """With the columns `FILE` and `START`."""
    partition_columns: Sequence[str] = ()

    @property
    def names(self) -> list[str]:
        return [name for name in self.frame.columns if name not in (FILE, START)]


def table_of(frame: DataFrame, name: str, partition_columns: Sequence[str] = ()) -> Table:
    """Any DataFrame. Its partitions stand in for files."""
    located = {FILE: sql.lit(name), START: sql.spark_partition_id()}
    return Table(name, flattened(frame).withColumns(located), partition_columns)


def open_catalog_table(session: SparkSession, place: str) -> Table:
    name = place.removeprefix(TABLE)
    if not session.catalog.tableExists(name):
        raise InputError(f"Spark's catalog has no table {name}. For Hive's, put hive-site.xml into SPARK_CONF_DIR.")
    partition_columns = [column.name for column in session.catalog.listColumns(name) if column.isPartition]
    return table_of(session.table(name), name, partition_columns)


class Files:
    """The files at some places, in folders of any depth. They have one format."""

    def __init__(self, session: SparkSession, places: Sequence[str]) -> None:
        self._session, self._folders = session, SparkFolders(session.sparkContext)
        self._files = {place: self._list(place) for place in places}
        counts = Counter(file for place in places for file in self._files[place])
        if twice := [file for file, count in counts.items() if count > 1]:
            raise InputError(f"{file_name(twice[0])} is among the inputs twice. Name it, or its folder, once.")
        self.first, self.format = self._first_filled(places[0])
        for place in places[1:]:
            if (other := self._first_filled(place))[1] != self.format:
                raise InputError(f"{self.first} and {other[0]} differ in format, and Spark reads one in a run.")

    def _list(self, place: str) -> list[str]:
        if not self._folders.matches(place):
            raise InputError(f"{place} does not exist. Check the path.")
        if self._folders.matches(f"{place.rstrip('/')}/{_TRANSACTION_LOGS}"):
            raise InputError(
                f"{place} is a Delta, Hudi or Iceberg table, whose files also hold deleted rows. "
                f"Give its name in the catalog, as in {TABLE}support.tickets."
            )
        reader = self._session.read.format("binaryFile").option("recursiveFileLookup", True)
        return sorted(reader.load(place).inputFiles())

    def _first_filled(self, place: str) -> tuple[str, str]:
        """The first file that is not empty, and Spark's name for its format."""
        for file in map(unquote, self._files[place]):
            if head := self._folders.head(file, 4):
                return file, next((name for magic, name in _MAGIC.items() if head.startswith(magic)), LINES)
        raise InputError(f"{place} is empty. Check the export.")

    def open_first(self, spark_format: str, **options: str | bool) -> DataFrame:
        return self._session.read.format(spark_format).options(**options).load(_escaped(self.first))

    def open(self, spark_format: str, **options: str | bool) -> Table:
        frames, partition_columns = [], dict[str, None]()
        for place, files in self._files.items():
            levels = {tuple(partition_values(unquote(file))) for file in files}
            if len(levels) > 1:
                raise InputError(
                    f"{place} mixes folders that are named like column=value with other files. Name the folders alone, "
                    f"as in {place.rstrip('/')}/{max(levels, key=len)[0]}=*"
                )
            [columns] = levels
            partition_columns |= dict.fromkeys(columns)
            # Spark would pass over sub-folders that are no partitions, and forget the partition that a path names.
            layout = {"basePath": _base_of(files[0])} if columns else {"recursiveFileLookup": "true"}
            frame = self._session.read.format(spark_format).options(**options, **layout).load(place)
            if missed := set(files) - set(frame.inputFiles()):
                raise InputError(
                    f"Spark would pass over {file_name(min(missed))}. Move it into its partition's folder."
                )
            located = {FILE: sql.col("_metadata.file_path"), START: sql.col("_metadata.file_block_start")}
            frames.append(flattened(frame.withColumns(located)))
        joined = functools.reduce(lambda one, other: one.unionByName(other, allowMissingColumns=True), frames)
        return Table(next(iter(self._files)), joined, [name for name in partition_columns if name in joined.columns])


def partition_values(path: str) -> dict[str, str]:
    return {unquote(name): unquote(value) for name, value in _PARTITION.findall(path)}


def _base_of(file: str) -> str:
    return _PARTITION.split(unquote(file))[0] + "/"


def _escaped(file: str) -> str:
    return re.sub(r"([*?\[\]{}\\])", r"\\\1", file)
