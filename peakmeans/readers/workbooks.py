"""Excel and OpenDocument workbooks as numbered rows of cells, loaded within a limit on memory."""

import functools
import json
import os
import pickle
import subprocess
import sys
import tempfile
import threading
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import suppress
from typing import IO, Any, BinaryIO

from local_core.errors import InputError
from peakmeans.readers.headers import Row
from peakmeans.readers.sources import Notices, ReadOptions, Source
from peakmeans.readers.streams import archive_size, open_source

FREE_MEMORY_BYTES = 400_000_000
MAX_MEMORY_RATIO = 10
"""To the workbook's unpacked size. A full sheet needs less than half of it."""

_SPOOL_LOCK = threading.Lock()


def read_sheet(source: Source, options: ReadOptions, notices: Notices) -> tuple[list[int], Iterator[Row]]:
    """The numbers of the sheet's columns, and its rows."""
    with open_source(source) as file:
        status = os.fstat(file.fileno())
    wanted = options.sheet or options.remembered.get("sheet")
    spool = _loaded(source, (status.st_ino, status.st_size, status.st_mtime_ns), wanted)
    about, position = _unpickle(spool, 0)
    if options.sheet and not about["found"]:
        raise InputError(f'{source.name} has no sheet "{wanted}". Choose from: {", ".join(about["sheets"])}.')
    if len(about["among"]) > 1:
        names = ", ".join(about["among"])
        notices.announce(f'reading "{about["name"]}", the longest of the sheets {names} (`sheet` changes this)')
    return about["columns"], _rows(spool, position)


def _rows(spool: IO[bytes], position: int) -> Iterator[Row]:
    while True:
        batch, position = _unpickle(spool, position)
        if not batch:
            break
        yield from batch


def _unpickle(spool: IO[bytes], position: int) -> tuple[Any, int]:
    with _SPOOL_LOCK:
        spool.seek(position)
        return pickle.load(spool), spool.tell()


@functools.lru_cache(maxsize=1)
def _loaded(source: Source, version: tuple[int, ...], sheet: str | None) -> IO[bytes]:
    """A sheet loads whole, so a look at its first rows leaves it in a nameless file for the reading that follows."""
    from peakmeans.readers import sheet_loader

    spool = tempfile.TemporaryFile()  # noqa: SIM115
    with open_source(source) as file:
        try:
            max_bytes = FREE_MEMORY_BYTES + MAX_MEMORY_RATIO * archive_size(file, source.name)
        except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, UnicodeError) as error:
            raise _unreadable(source, str(error)) from error
        command = [sys.executable, "-P", sheet_loader.__file__, json.dumps([sheet, max_bytes])]
        status, complaint = _run_within(max_bytes, command, file, spool)
    if status == sheet_loader.UNREADABLE:
        raise _unreadable(source, complaint.splitlines()[-1])
    if status:
        raise InputError(
            f"{source.name} needs more memory than the limit of {max_bytes // 10**6:,} MB for a workbook of its size, "
            "or than there is. The cause may be a stray cell far from the table (Ctrl+End finds it), or a long text "
            "in very many cells. Delete those, or save the table as CSV."
        )
    return spool


def _run_within(max_bytes: int, command: list[str], given: BinaryIO, output: IO[bytes]) -> tuple[int, str]:
    """The exit status and standard error of a program, which is ended if it takes too much memory."""
    import psutil

    with subprocess.Popen(command, stdin=given, stdout=output, stderr=subprocess.PIPE) as program:
        try:
            while True:
                with suppress(subprocess.TimeoutExpired):
                    complaint = program.communicate(timeout=0.02)[1]
                    return program.returncode, complaint.decode(errors="replace").strip() or "no cause given"
                with suppress(psutil.Error):  # It has just ended.
                    # On Windows, the Python of a virtual environment starts the real one as its child.
                    process = psutil.Process(program.pid)
                    family = [process, *(process.children() if os.name == "nt" else ())]
                    if sum(member.memory_info().rss for member in family) > max_bytes:
                        program.kill()
        finally:
            program.kill()


def _unreadable(source: Source, cause: str) -> InputError:
    return InputError(
        f"{source.name} cannot be read as a workbook ({cause}). Save it again as .xlsx or .csv with no password."
    )
