"""Bring files from the driver to the executors, through no process's memory."""

import secrets
import shutil
import tarfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from pyspark import SparkContext, SparkFiles

from jobs.spark.packing import pack, unpack

Span = tuple[int, int]
"""A value's start and length in a file."""


def is_local(master: str | None) -> bool:
    """Whether tasks run inside the driver's own Java process."""
    return (master or "").partition("[")[0] == "local"


@dataclass(frozen=True)
class Shipped:
    """A file or folder that every task can read."""

    name: str
    """Its name among Spark's files, or its full path if the tasks run on the driver's machine."""

    @property
    def path(self) -> Path:
        return Path(self.name if Path(self.name).is_absolute() else SparkFiles.get(self.name))


def session_folder(context: SparkContext) -> Path:
    """For files that Spark serves as long as the session lasts: a new executor fetches all that were ever added."""
    return Path(context._temp_dir)


def _unique_name() -> str:
    """A session refuses a second file of the same name."""
    return f"peakmeans-{secrets.token_hex(8)}"


def ship_folder(context: SparkContext, files: Mapping[str, Path]) -> Shipped:
    """A folder with these files, under these relative names."""
    name = _unique_name()
    path = session_folder(context) / f"{name}.tar"
    with tarfile.open(path, "w", dereference=True) as archive:
        for inside, file in files.items():
            archive.add(file, inside)
    context.addArchive(f"{path.as_uri()}#{name}")
    return Shipped(name)


@dataclass(frozen=True)
class Spool:
    """Values in one file, of which a task reads those that it needs."""

    file: Shipped
    spans: Sequence[Span]

    @classmethod
    def write(cls, values: Iterable[Any], scratch: Path) -> "Spool":
        path = scratch / _unique_name()
        with path.open("wb") as file:
            return cls(Shipped(str(path)), [(file.tell(), file.write(pack(value))) for value in values])

    def shipped(self, context: SparkContext) -> "Spool":
        if is_local(context.master):
            return self
        context.addFile(str(shutil.move(self.file.path, session_folder(context))))
        return replace(self, file=Shipped(self.file.path.name))

    def __iter__(self) -> Iterator[Any]:
        with self.file.path.open("rb") as file:
            for start, length in self.spans:
                file.seek(start)
                yield unpack(file.read(length))
