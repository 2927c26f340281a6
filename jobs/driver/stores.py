"""Where the jobs' data lives: a local folder, or HDFS."""

import re
import shutil
import tempfile
from collections.abc import Generator, Iterator
from datetime import datetime
from pathlib import Path
from subprocess import DEVNULL, PIPE, CompletedProcess, Popen, run

from jobs.driver.mended_runners import in_utf8
from jobs.task.base import part_lines
from local_core.errors import InputError, JobError
from peakmeans.runners.publishing import Entry

SUCCESS = "_SUCCESS"

_LISTED = re.compile(r"^([-d])[\w+-]{9,10} .*? (\d+) (\d{4}-\d\d-\d\d \d\d:\d\d) (.+)$", re.MULTILINE)
"""The owner and the group, which come before the size, may have spaces in their names, or no names at all."""
_HARMLESS = re.compile(r'No such file|Permission denied.*inode="[^"]*/[._][^/"]*"')
"""Of a listing. Jobs do not enter hidden folders, such as another user's .hive-staging."""


class LocalStore:
    def exists(self, path: str) -> bool:
        return Path(path).exists()

    def remove(self, path: str) -> None:
        shutil.rmtree(path, ignore_errors=True)

    def lines(self, folder: str) -> Iterator[bytes]:
        return part_lines(Path(folder))


class HdfsStore:
    """Judges `hadoop fs` by its exit status alone, so a warning about the native library does no harm."""

    def __init__(self, hadoop: list[str]) -> None:
        self.hadoop, self._fs = hadoop, [*hadoop, "fs"]

    def _run(self, *arguments: str, check: bool = True) -> CompletedProcess[str]:
        try:
            done = run([*self._fs, *arguments], capture_output=True, encoding="utf-8", errors="replace", env=in_utf8())
        except FileNotFoundError:
            raise InputError(f"There is no {self._fs[0]} command. Put it on PATH, or set HADOOP_HOME.") from None
        if check and done.returncode:
            raise _failure(arguments, done.stderr)
        return done

    def exists(self, path: str) -> bool:
        return self._run("-test", "-e", path, check=False).returncode == 0

    def remove(self, *paths: str) -> None:
        self._run("-rm", "-r", "-f", "-skipTrash", *paths)

    def make_private_folder(self, path: str) -> None:
        self.make_folder(path)
        self._run("-chmod", "700", path)

    def make_folder(self, path: str) -> None:
        self._run("-mkdir", "-p", path)

    def touch(self, path: str) -> None:
        self._run("-touchz", path)

    def put(self, sources: list[Path], destination: str) -> None:
        self._run("-put", "-f", *(source.absolute().as_uri() for source in sources), destination)

    def move(self, source: str, destination: str) -> None:
        self._run("-mv", source, destination)

    def copy(self, source: str, destination: str) -> None:
        self._run("-cp", source, destination)

    def matches(self, *patterns: str) -> list[Entry]:
        return self._list("-d", *patterns)

    def walk(self, *patterns: str) -> list[Entry]:
        """The files that fit, and all that lies in the folders that fit."""
        return self._list("-R", *patterns)

    def _list(self, *arguments: str) -> list[Entry]:
        listing = self._run("-ls", *arguments, check=False)
        complaints = [line for line in listing.stderr.splitlines() if line.startswith("ls:")]
        faults = [line for line in complaints if not _HARMLESS.search(line)]
        if listing.returncode and (faults or not complaints):
            raise _failure(("-ls", *arguments), "\n".join(faults) or listing.stderr)
        return [
            Entry(path, int(size), datetime.fromisoformat(minute), kind == "d")
            for kind, size, minute, path in _LISTED.findall(listing.stdout)
        ]

    def stamps(self, *patterns: str) -> str:
        """Changes whenever a file does. A listing gives times only to the minute."""
        return self._run("-stat", "%b %Y %n", *patterns, check=False).stdout

    def lines(self, folder: str) -> Iterator[bytes]:
        return self.stream("-cat", f"{folder}/part-*")

    def stream(self, *arguments: str) -> Generator[bytes, None, None]:
        with (
            tempfile.TemporaryFile() as errors,
            Popen([*self._fs, *arguments], 2**20, stdin=DEVNULL, stdout=PIPE, stderr=errors, env=in_utf8()) as process,
        ):
            assert process.stdout is not None
            try:
                yield from process.stdout
            except GeneratorExit:
                process.kill()
                raise
            if process.wait():
                errors.seek(0)
                raise _failure(arguments, errors.read().decode(errors="replace"))


def as_pattern(path: str) -> str:
    """The pattern that only this path fits."""
    return re.sub(r"([*?\[{\\])", r"\\\1", path)


def _failure(arguments: tuple[str, ...], errors: str) -> JobError:
    reason = [line for line in errors.splitlines() if "NativeCodeLoader" not in line]
    return JobError(f"hadoop fs {' '.join(arguments)} failed: {' '.join(reason[:3])}")
