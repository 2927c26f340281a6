"""Any file system that Spark reaches, and publishing assignments there."""

import datetime
import posixpath
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pyspark import SparkContext

from local_core.errors import JobError
from peakmeans.runners.publishing import Entry, Publisher


class SparkFolders:
    """What a `Publisher` needs, and a way to copy one file in and out."""

    def __init__(self, context: SparkContext) -> None:
        assert context._jvm is not None
        self._hadoop: Any = context._jvm.org.apache.hadoop
        self._gateway: Any = context._gateway
        self._settings = context._jsc.hadoopConfiguration()

    def _at(self, place: str) -> tuple[Any, Any]:
        path = self._hadoop.fs.Path(place)
        system = path.getFileSystem(self._settings)
        # The local one would hide its checksums from us, and write one beside each lock.
        return system.getRaw() if system.getUri().getScheme() == "file" else system, system.makeQualified(path)

    def _statuses(self, patterns: Iterable[str]) -> Iterator[tuple[Any, Any]]:
        for system, path in map(self._at, patterns):
            yield from ((system, status) for status in system.globStatus(path) or ())

    def matches(self, *patterns: str) -> list[Entry]:
        return [
            Entry(
                status.getPath().toString(),
                status.getLen(),
                datetime.datetime.fromtimestamp(status.getModificationTime() // 60_000 * 60),
                status.isDirectory(),
            )
            for _, status in self._statuses(patterns)
        ]

    def make_folder(self, place: str) -> None:
        system, path = self._at(place)
        system.mkdirs(path)

    def touch(self, place: str) -> None:
        system, path = self._at(place)
        system.create(path).close()

    def move(self, source: str, target: str) -> None:
        system, path = self._at(source)
        if not system.rename(path, self._at(target)[1]):
            raise JobError(f"{source} could not be moved to {target}.")

    def replace(self, source: str, target: str) -> None:
        """Move a file over another. HDFS and local disks do that in one step."""
        system, path = self._at(source)
        if system.getUri().getScheme() == "file":
            Path(path.toUri().getPath()).replace(self._at(target)[1].toUri().getPath())
            return
        options = self._gateway.new_array(self._hadoop.fs.Options.Rename, 1)
        options[0] = self._hadoop.fs.Options.Rename.OVERWRITE
        context = self._hadoop.fs.FileContext.getFileContext(system.getUri(), self._settings)
        context.rename(path, self._at(target)[1], options)

    def remove(self, *places: str) -> None:
        for system, status in self._statuses(places):
            system.delete(status.getPath(), True)

    def ends(self, place: str, n_bytes: int) -> tuple[bytes, bytes]:
        """The first and the last bytes of a file as it is stored."""
        system, path = self._at(place)
        size, stream = system.getFileStatus(path).getLen(), system.open(path)
        try:
            n_bytes = min(n_bytes, size)
            head = bytes(stream.read() for _ in range(n_bytes))
            stream.seek(size - n_bytes)
            return head, bytes(stream.read() for _ in range(n_bytes))
        finally:
            stream.close()

    def put(self, file: Path, place: str) -> None:
        system, path = self._at(place)
        system.copyFromLocalFile(self._at(f"file:{file}")[1], path)

    def get(self, place: str, file: Path) -> None:
        system, path = self._at(place)
        system.copyToLocalFile(False, path, self._at(f"file:{file}")[1], True)


@dataclass
class SparkPublisher(Publisher):
    """A folder takes two renames to replace, and is missing between them. A file takes one."""

    folders: SparkFolders

    def swap(self, draft: str, is_taken: bool) -> None:
        parts = [entry.path for entry in self.folders.matches(f"{draft}/part-*")]
        if len(parts) == 1:
            # Spark names its files anew in each run, and on a local disk keeps a checksum beside each.
            name = f"part-00000.{parts[0].rpartition('-c000.')[2]}"
            self.folders.move(parts[0], f"{draft}/{name}")
            self.folders.remove(f"{draft}/.*.crc")
            if is_taken and self._names(draft) == self._names(self.path):
                self.folders.replace(f"{draft}/{name}", f"{self.path}/{name}")
                return
        super().swap(draft, is_taken)

    def _names(self, folder: str) -> set[str]:
        return {posixpath.basename(entry.path) for entry in self.folders.matches(f"{folder}/*")}
