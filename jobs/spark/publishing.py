"""Publish assignments in one step, where they fit one file."""

import posixpath
from dataclasses import dataclass

from jobs.driver.publishing import Publisher
from jobs.spark.files import SparkFolders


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
