"""One input file: its name, and what its ending says about it."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from jobs.task.records import Record
from local_core.errors import InputError

STANDARD_INPUT = Path("-")

TABLE_ENDINGS = {
    **dict.fromkeys([".jsonl", ".ndjson", ".json"], "json"),
    **dict.fromkeys([".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"], "excel"),
    **dict.fromkeys([".tsv", ".tab"], "tsv"),
    ".csv": "csv",
    ".parquet": "parquet",
}


class Prepared(Record):
    """A record whose format says what its `text` is, as that of a document or a mail does."""


class Unread(Record):
    """Keeps the place of a record that could not be read, and has been reported."""


@dataclass(frozen=True)
class Source:
    """One file to read."""

    path: Path
    name: str
    """What `row` and messages call it."""
    folder: str | None = None
    """The top-level sub-folder, for a file found in a folder."""
    is_document: bool = False
    """Whether plain text in it is one document, and not one a line."""
    records: Callable[[], Iterable[Record]] | None = None
    """For a table that is in memory and has no file: its records, anew at each call."""

    @property
    def format_by_name(self) -> str | None:
        return TABLE_ENDINGS.get(ending(self.path))


Inputs = Sequence[str] | Source
"""The paths that the user gave, or one table in memory."""


def ending(path: Path) -> str:
    """In lower case and without `.gz`. A number, as in `report.2024`, is no ending."""
    suffix = os.path.splitext(path.name.lower().removesuffix(".gz"))[1]  # noqa: PTH122
    return suffix if suffix[1:].isalnum() and not suffix[1:].isdigit() else ""


def printable(path: str) -> str:
    """A path that is spelled the same in every locale and can be written as UTF-8."""
    return os.fsencode(path).decode(errors="backslashreplace")


@contextmanager
def os_errors(name: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(
            f"Cannot read {printable(str(error.filename or name))}: {error.strerror or error}. "
            "Check the path and its permissions."
        ) from error
