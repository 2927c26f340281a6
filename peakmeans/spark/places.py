"""Files, folders and tables that Spark reads itself, as DataFrames whose rows know where they came from."""

import functools
import re
from collections import Counter
from collections.abc import Generator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from urllib.parse import unquote

from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as sql

from local_core.errors import InputError
from peakmeans.readers.lines import partition_columns
from peakmeans.spark.files import SparkFolders
from peakmeans.spark.frames import FILE, START, file_name, flattened
from peakmeans.spark.session import sql_settings

TABLE = "table://"
LINES = "text"
"""Spark's name for files that it hands over line by line."""
MAGIC_BYTES = 4

_FIRST_LINES = 512
_SPLIT_SIZES = ("spark.sql.files.maxPartitionBytes", "spark.sql.files.openCostInBytes")
_LEAST_SPLIT_BYTES = 4 * 2**20
_TRANSACTION_LOGS = "{_delta_log,.hoodie,metadata/*.metadata.json}"


@dataclass
class Table:
    name: str
    frame: DataFrame
    """With the columns `FILE` and `START`."""
    partitions: Sequence[str] = ()
    is_stored: bool = True
    """Otherwise it is a user's DataFrame, which may take any amount of work to compute."""

    @property
    def names(self) -> list[str]:
        return [name for name in self.frame.columns if name not in (FILE, START)]


def table_of(frame: DataFrame, name: str, partitions: Sequence[str] = (), is_stored: bool = False) -> Table:
    """Any DataFrame. Its partitions stand in for files."""
    located = {FILE: sql.lit(name), START: sql.spark_partition_id()}
    return Table(name, flattened(frame).withColumns(located), partitions, is_stored)


def open_catalog_table(session: SparkSession, place: str) -> Table:
    name = place.removeprefix(TABLE)
    if not session.catalog.tableExists(name):
        raise InputError(f"Spark's catalog has no table {name}. For Hive's, put hive-site.xml into SPARK_CONF_DIR.")
    partitions = [column.name for column in session.catalog.listColumns(name) if column.isPartition]
    return table_of(session.table(name), name, partitions, is_stored=True)


class Files:
    """The files at some places, in folders of any depth. They have one format."""

    def __init__(self, session: SparkSession, places: Sequence[str]) -> None:
        self._session, self._folders = session, SparkFolders(session.sparkContext)
        self._files = {place: self._list(place) for place in places}
        counts = Counter(file for place in places for file in self._files[place])
        if twice := [file for file, count in counts.items() if count > 1]:
            raise InputError(f"{file_name(twice[0])} is among the inputs twice. Name it, or its folder, once.")
        self.format, *others = dict.fromkeys(map(self._format_at, places))
        if others:
            raise InputError(f"The inputs are both {self.format} and {others[0]}, and Spark reads one format in a run.")

    def _list(self, place: str) -> list[str]:
        if not self._folders.matches(place):
            raise InputError(f"{place} does not exist. Check the path.")
        if self._folders.matches(f"{place.rstrip('/')}/{_TRANSACTION_LOGS}"):
            raise InputError(
                f"{place} is a Delta, Hudi or Iceberg table, whose files also hold deleted rows. "
                f"Give its name in the catalog, as in {TABLE}support.tickets."
            )
        return sorted(self._listing([place]).inputFiles())

    def _listing(self, places: list[str]) -> DataFrame:
        return self._session.read.format("binaryFile").option("recursiveFileLookup", True).load(places)

    def _format_at(self, place: str) -> str:
        """By the first file that is not empty."""
        for file in map(unquote, self._files[place]):
            head, tail = self._folders.ends(file, MAGIC_BYTES)
            if head:
                return format_by_magic(head, tail)
        raise InputError(f"{place} is empty. Check the export.")

    @property
    def paths(self) -> list[str]:
        return [unquote(file) for files in self._files.values() for file in files]

    def first_lines(self, path: str) -> Generator[bytes, None, None]:
        """Of one file, unpacked. Few are fetched until more are asked for."""
        lines = self._session.read.text(_escaped(path)).select(sql.col("value").cast("binary"))
        done, wanted = 0, _FIRST_LINES
        while True:
            found = lines.take(wanted)
            yield from (bytes(line) for [line] in found[done:])
            if len(found) < wanted:
                return
            done, wanted = wanted, wanted * 8

    def open_lines(self) -> DataFrame:
        """With the columns `value`, `FILE` and `START`."""
        return _located(self._session.read.text(list(self._files), recursiveFileLookup=True))

    def unsplit(self) -> AbstractContextManager[None]:
        """Plans that are made meanwhile give each file to one task. Spark has no option of a reader for that."""
        [[largest]] = self._listing(list(self._files)).agg(sql.max("length")).collect()
        return sql_settings(self._session, dict.fromkeys(_SPLIT_SIZES, max(largest, _LEAST_SPLIT_BYTES)))

    def open_table(self) -> Table:
        frames, partitions = [], dict[str, None]()
        for place, files in self._files.items():
            levels = {tuple(partition_columns(file_name(file))) for file in files}
            if len(levels) > 1:
                raise InputError(
                    f"{place} mixes folders that are named like column=value with other files. Name the folders alone, "
                    f"as in {place.rstrip('/')}/{max(levels, key=len)[0]}=*"
                )
            [columns] = levels
            partitions |= dict.fromkeys(columns)
            # Spark would pass over sub-folders that are no partitions, and forget the partition that a path names.
            layout = {"basePath": _base_of(unquote(files[0]))} if columns else {"recursiveFileLookup": "true"}
            frame = self._session.read.format(self.format).options(mergeSchema="true", **layout).load(place)
            if missed := set(files) - set(frame.inputFiles()):
                raise InputError(f"Spark would pass over {file_name(min(missed))}. Move it to its partition's folder.")
            frames.append(flattened(_located(frame)))
        joined = functools.reduce(lambda one, other: one.unionByName(other, allowMissingColumns=True), frames)
        return Table(next(iter(self._files)), joined, [name for name in partitions if name in joined.columns])


def format_by_magic(head: bytes, tail: bytes) -> str:
    """Spark's name for a file's format, from its first and last `MAGIC_BYTES`."""
    if head == b"PAR1":
        return "parquet"
    if head[:3] == b"ORC" == tail[:3]:
        return "orc"
    return "avro" if head == b"Obj\x01" else LINES


def _located(frame: DataFrame) -> DataFrame:
    return frame.withColumns({FILE: sql.col("_metadata.file_path"), START: sql.col("_metadata.file_block_start")})


def _base_of(path: str) -> str:
    """The folder above the first partition."""
    return path[: path.rindex("/", 0, path.index("=")) + 1]


def _escaped(path: str) -> str:
    return re.sub(r"([*?\[\]{}\\])", r"\\\1", path)
