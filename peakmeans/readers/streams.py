"""The bytes of a file, a pipe or an archive, within the limits on how far they may expand."""

import io
import os
import sys
import zipfile
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache, partial
from gzip import BadGzipFile
from pathlib import Path
from typing import IO, Any, BinaryIO

from local_core.errors import InputError
from peakmeans.readers.sources import STANDARD_INPUT, Source, os_errors

BLOCK_BYTES = 1 << 18
FREE_EXPANSION_BYTES = 64_000_000
MAX_EXPANSION_RATIO = 200
_MAX_ARCHIVE_BYTES = 2_000_000_000

_PROBE_BYTES = 4096


@contextmanager
def open_source(source: Source) -> Iterator[BinaryIO]:
    """The file at its start, open for seeking."""
    with os_errors(source.name):
        if _is_plain_file(source):
            with source.path.open("rb") as file:
                before = os.fstat(file.fileno())
                yield file
                _check_unchanged(source.name, before, os.fstat(file.fileno()))
        else:
            with os.fdopen(_copy_of(source), "rb", closefd=False) as file:
                file.seek(0)
                yield file


@contextmanager
def keeping_place(source: Source) -> Iterator[None]:
    """For a look ahead in the midst of a reading. All readers of a pipe's copy share one position in it."""
    if source.records or _is_plain_file(source):
        yield
        return
    position = os.lseek(_copy_of(source), 0, os.SEEK_CUR)
    try:
        yield
    finally:
        os.lseek(_copy_of(source), position, os.SEEK_SET)


def _is_plain_file(source: Source) -> bool:
    is_listed = source.folder is not None  # The listing of a folder holds nothing else.
    return is_listed or (source.path != STANDARD_INPUT and source.path.is_file())


def _copy_of(source: Source) -> int:
    return _spooled(sys.stdin.buffer if source.path == STANDARD_INPUT else source.path).fileno()


def _check_unchanged(name: str, before: os.stat_result, after: os.stat_result) -> None:
    """A log may grow while it is read. Any other change may have cost rows."""
    if after.st_size < before.st_size or (after.st_size == before.st_size and after.st_mtime_ns != before.st_mtime_ns):
        raise InputError(f"{name} changed while it was being read. Wait until it is written, and run again.")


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
    from isal import igzip_lib, isal_zlib  # Not above: Spark's executors import this module, and have no isal.

    with suppress(igzip_lib.IsalError):  # type: ignore[arg-type]
        if len(isal_zlib.decompressobj(31).decompress(file.read(_PROBE_BYTES))) > MAX_EXPANSION_RATIO * _PROBE_BYTES:
            deque(iter(partial(_Unpacked(file, name).read, BLOCK_BYTES), b""), maxlen=0)
    return io.BufferedReader(_Unpacked(file, name), BLOCK_BYTES)


class _Unpacked(io.RawIOBase):
    def __init__(self, file: BinaryIO, name: str) -> None:
        from isal import igzip, igzip_lib

        file.seek(0)
        self._file, self._name = file, name
        self._stream: Any = igzip.open(file) if file.read(2) == b"\x1f\x8b" else file
        self._damage: tuple[Any, ...] = EOFError, BadGzipFile, igzip_lib.IsalError
        file.seek(0)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            count = self._stream.readinto(buffer)
        except self._damage as error:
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


def checked_archive(file: BinaryIO, name: str) -> zipfile.ZipFile:
    """A zip archive, as workbooks and Word files are, that claims to expand no further than the limits."""
    archive = zipfile.ZipFile(file)
    check_expansion(name, file.seek(0, os.SEEK_END), _claimed_size(archive))
    if _claimed_size(archive) > _MAX_ARCHIVE_BYTES:
        raise InputError(f"{name} expands to more than the limit of 2 GB. Save it as CSV or as plain text.")
    return archive


def archive_size(file: BinaryIO, name: str) -> int:
    """The size of a zip archive unpacked, or else the file's own, for a library that would not keep to the claim."""
    if not zipfile.is_zipfile(file):
        return file.seek(0, os.SEEK_END)
    with checked_archive(file, name) as archive:
        if damaged := archive.testzip():
            raise zipfile.BadZipFile(f"bad part {damaged}")
        return _claimed_size(archive)


def _claimed_size(archive: zipfile.ZipFile) -> int:
    return sum(member.file_size for member in archive.infolist())
