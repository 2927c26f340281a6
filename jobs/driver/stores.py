"""Where the jobs' data lives: a local folder, or HDFS."""

import shutil
import subprocess
import tempfile
from collections.abc import Generator, Iterator
from pathlib import Path
from typing import NamedTuple

from jobs.driver.mended_runners import in_utf8
from jobs.task.base import part_lines
from local_core.errors import InputError, JobError

SUCCESS = "_SUCCESS"


class LocalStore:
    def exists(self, path: str) -> bool:
        return Path(path).exists()

    def remove(self, path: str) -> None:
        shutil.rmtree(path, ignore_errors=True)

    def lines(self, folder: str) -> Iterator[bytes]:
        return part_lines(Path(folder))


class HdfsFile(NamedTuple):
    path: str
    size: int


class HdfsStore:
    """Judges `hadoop fs` by its exit status alone, so a warning about the native library does no harm."""

    def __init__(self, hadoop: list[str]) -> None:
        self._fs = [*hadoop, "fs"]

    def _run(self, *arguments: str, check: bool = True) -> subprocess.CompletedProcess[str]:
        try:
            done = subprocess.run(
                [*self._fs, *arguments], capture_output=True, encoding="utf-8", errors="replace", env=in_utf8()
            )
        except FileNotFoundError:
            raise InputError(f"There is no {self._fs[0]} command. Put it on PATH, or set HADOOP_HOME.") from None
        if check and done.returncode:
            raise _failure(arguments, done.stderr)
        return done

    def exists(self, path: str) -> bool:
        return self._run("-test", "-e", path, check=False).returncode == 0

    def remove(self, path: str) -> None:
        self._run("-rm", "-r", "-f", "-skipTrash", path)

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

    def files(self, pattern: str) -> list[HdfsFile]:
        """The files that a job would read: not those whose names begin with a dot or an underscore."""
        listing = self._run("-ls", pattern, check=False)
        if listing.returncode and "No such file" not in listing.stderr:
            raise _failure(("-ls", pattern), listing.stderr)
        entries = (line.split(maxsplit=7) for line in listing.stdout.splitlines() if line.startswith("-"))
        return [HdfsFile(path, int(size)) for *_, size, _, _, path in entries if Path(path).name[0] not in "._"]

    def stamps(self, pattern: str) -> str:
        """Changes whenever a file does. A listing gives times only to the minute."""
        return self._run("-stat", "%b %Y %n", pattern, pattern.rstrip("/") + "/*", check=False).stdout

    def lines(self, folder: str) -> Iterator[bytes]:
        return self.stream("-cat", f"{folder}/part-*")

    def stream(self, *arguments: str) -> Generator[bytes, None, None]:
        with (
            tempfile.TemporaryFile() as errors,
            subprocess.Popen(
                [*self._fs, *arguments],
                2**20,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=errors,
                env=in_utf8(),
            ) as process,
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


def _failure(arguments: tuple[str, ...], errors: str) -> JobError:
    reason = [line for line in errors.splitlines() if "NativeCodeLoader" not in line]
    return JobError(f"hadoop fs {' '.join(arguments)} failed: {' '.join(reason[:3])}")
