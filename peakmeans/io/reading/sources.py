"""The files behind the user's inputs: their names, their formats by name, and their bytes."""

import io
import os
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache, partial
from gzip import BadGzipFile
from pathlib import Path
from typing import IO, Any, BinaryIO

from isal import igzip, igzip_lib, isal_zlib

from jobs.task.records import Record
from local_core.errors import InputError

Announce = Callable[[str], None]
"""Tells the user of a choice that was made for them."""

BLOCK_BYTES = 1 << 18
FREE_EXPANSION_BYTES = 64_000_000
MAX_EXPANSION_RATIO = 200

_PROBE_BYTES = 4096
_TABLE_SUFFIXES = {
    **dict.fromkeys([".jsonl", ".ndjson", ".json"], "json"),
    **dict.fromkeys([".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"], "excel"),
    **dict.fromkeys([".tsv", ".tab"], "tsv"),
    ".csv": "csv",
    ".parquet": "parquet",
}
_DOCUMENT_SUFFIXES = {".txt", ".text", ".md", ".rst", ".html", ".htm"}
_NOTE_NAMES = {"readme", "license", "licence"}
_SYSTEM_NAMES = (".", "~$", "__MACOSX", "_SUCCESS")
_STANDARD_INPUT = Path("-")


@dataclass(frozen=True)
class Source:
    """One file to read."""

    path: Path
    name: str
    """What `row` and messages call it."""
    folder: str | None = None
    """The top-level sub-folder, for a file found in a folder."""
    is_document: bool = False
    """Whether the whole file is one document."""
    records: Callable[[], Iterable[Record]] | None = None
    """For a table that is in memory and has no file: its records, anew at each call."""

    @property
    def format_by_name(self) -> str | None:
        return _TABLE_SUFFIXES.get(_suffix(self.path))


Inputs = Sequence[str] | Source
"""The paths that the user gave, or one table in memory."""


def find_sources(inputs: Inputs, input_format: str | None, announce: Announce) -> list[Source]:
    if isinstance(inputs, Source):
        return [inputs]
    if not inputs:
        raise InputError("There is no input. Name a file or a folder, or - for standard input.")
    paths = [_full_path(os.fspath(given)) for given in inputs]
    sources = []
    for path, name in zip(paths, _distinct_names(paths), strict=True):
        if path != _STANDARD_INPUT and path.is_dir():
            sources += _folder_sources(path, name, input_format, announce)
        else:
            sources.append(Source(path, name))
    return sources


def _full_path(given: str) -> Path:
    if given == "-":
        return _STANDARD_INPUT
    path = Path(given)
    with _os_errors(given):
        if not given or not path.exists():
            raise InputError(f'"{printable(given)}" does not exist. Check the path.')
        # A link to a file keeps its own name, whose ending tells the format.
        return path.resolve() if path.is_dir() else path.parent.resolve() / path.name


def _distinct_names(paths: Sequence[Path]) -> list[str]:
    """The shortest ending of each path that no other path shares."""
    names: dict[Path, str] = {}
    for depth in range(1, max(len(path.parts) for path in paths) + 1):
        endings: dict[str, list[Path]] = {}
        for path in paths:
            ending = "stdin" if path == _STANDARD_INPUT else printable(Path(*path.parts[-depth:]).as_posix())
            endings.setdefault(ending, []).append(path)
        names = {owners[0]: ending for ending, owners in endings.items() if len(owners) == 1} | names
    for path in paths:
        if path not in names:
            raise InputError(f"{printable(str(path))} is among the inputs twice. Name it once.")
    return [names[path] for path in paths]


def printable(path: str) -> str:
    """A path that is spelled the same in every locale and can be written as UTF-8."""
    return os.fsencode(path).decode(errors="backslashreplace")


def _suffix(path: Path) -> str:
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    return suffix if suffix[1:].isalnum() and not suffix[1:].isdigit() else ""


def _folder_sources(root: Path, name: str, input_format: str | None, announce: Announce) -> list[Source]:
    """Read the commonest of tables, text files and files with no ending. The rest are stray files."""
    with _os_errors(name):
        files = {path: printable(path.relative_to(root).as_posix()) for path in _walk(root, ())}
    tables = {path for path in files if _suffix(path) in _TABLE_SUFFIXES or path.name.startswith("part-0")}
    others = {path for path in files if path not in tables and path.stem.lower() not in _NOTE_NAMES}
    documents = {path for path in others if _suffix(path) in _DOCUMENT_SUFFIXES}
    bare = {path for path in others if not _suffix(path)}
    chosen = max(tables, documents, bare, key=len) or (others if input_format else set())
    if not chosen:
        raise InputError(f"The folder {name} has no text files or tables. Put .txt, .csv or .jsonl files in it.")
    if stray := [relative for path, relative in files.items() if path not in chosen]:
        more = f" and {len(stray) - 3:,} more" if len(stray) > 3 else ""
        announce(f"{name}: skipped {', '.join(stray[:3])}{more}")
    is_document = chosen is not tables and input_format is None
    return [
        Source(path, f"{name}:{relative}", relative.split("/")[0] if "/" in relative else "", is_document)
        for path, relative in files.items()
        if path in chosen
    ]


def _walk(folder: Path, above: tuple[Path, ...]) -> Iterator[Path]:
    real = folder.resolve()
    if real in above:  # a link back to an enclosing folder
        return
    for path in sorted(folder.iterdir(), key=os.fsencode):
        if path.name.startswith(_SYSTEM_NAMES):
            continue
        if path.is_dir():
            yield from _walk(path, (*above, real))
        elif path.is_file():
            yield path


@contextmanager
def _os_errors(name: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(
            f"Cannot read {printable(str(error.filename or name))}: {error.strerror or error}. "
            "Check the path and its permissions."
        ) from error


@contextmanager
def open_source(source: Source) -> Iterator[BinaryIO]:
    """The file at its start, open for seeking."""
    with _os_errors(source.name):
        if source.path != _STANDARD_INPUT and source.path.is_file():
            with source.path.open("rb") as file:
                yield file
        else:
            copy = _spooled(sys.stdin.buffer if source.path == _STANDARD_INPUT else source.path)
            with os.fdopen(copy.fileno(), "rb", closefd=False) as file:
                file.seek(0)
                yield file


@cache
def _spooled(pipe: BinaryIO | Path) -> IO[bytes]:
    """A pipe gives its bytes once, so they wait in a nameless temporary file for as long as the process lives."""
    import shutil
    import tempfile

    copy = tempfile.TemporaryFile()  # noqa: SIM115
    if isinstance(pipe, Path):
        with pipe.open("rb") as file:
            shutil.copyfileobj(file, copy)
    else:
        shutil.copyfileobj(pipe, copy)
    copy.flush()
    return copy


def unpacked(file: BinaryIO, name: str) -> BinaryIO:
    """The file's bytes from its start, unpacked if they are gzip. Closing the stream leaves the file open."""
    file.seek(0)
    # Parsing up to the limit can take a minute, so a file that starts out too dense is first only measured.
    with suppress(igzip_lib.IsalError):  # type: ignore[arg-type]
        if len(isal_zlib.decompressobj(31).decompress(file.read(_PROBE_BYTES))) > MAX_EXPANSION_RATIO * _PROBE_BYTES:
            deque(iter(partial(_Unpacked(file, name).read, BLOCK_BYTES), b""), maxlen=0)
    return io.BufferedReader(_Unpacked(file, name), BLOCK_BYTES)


class _Unpacked(io.RawIOBase):
    def __init__(self, file: BinaryIO, name: str) -> None:
        file.seek(0)
        self._file, self._name = file, name
        self._stream: Any = igzip.open(file) if file.read(2) == b"\x1f\x8b" else file
        file.seek(0)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            count = self._stream.readinto(buffer)
        except (EOFError, BadGzipFile, igzip_lib.IsalError) as error:  # type: ignore[misc]
            raise InputError(
                f"{self._name} is a truncated or damaged gzip file: it breaks off within its first "
                f"{self._file.tell():,} bytes. Copy or compress it again."
            ) from error
        check_expansion(self._name, self._file.tell(), self._stream.tell())
        return count


def check_expansion(name: str, packed: int, expanded: int) -> None:
    if expanded > max(FREE_EXPANSION_BYTES, MAX_EXPANSION_RATIO * packed):
        raise InputError(
            f"{name} expands to more than the limit of {MAX_EXPANSION_RATIO} times its size, which real text does not. "
            "If you trust it, unpack it or save it as CSV first."
        )
