"""Assignments that stay on HDFS."""

import secrets

from jobs.driver.stores import HdfsStore
from jobs.driver.submitter import Files, Submitter
from local_core.errors import InputError

_MARK = "_PEAKMEANS"


class HdfsOutput:
    """A folder of part files. An earlier one is replaced only if it is ours, and only by a complete one."""

    def __init__(self, submitter: Submitter, path: str) -> None:
        if not isinstance(submitter.store, HdfsStore) or "://" not in path:
            raise InputError(f"Assignments stay on the cluster with --runner hadoop and an hdfs:// place, not {path}.")
        self._store, self.path = submitter.store, path.rstrip("/")
        if any(character in self.path for character in "*?[{\\"):
            raise InputError(f"Hadoop would read {path} as a pattern. Choose a name without * ? [ {{ or a backslash.")
        self._is_taken()

    def _is_taken(self) -> bool:
        taken = self._store.exists(self.path)
        if taken and not self._store.exists(f"{self.path}/{_MARK}"):
            raise InputError(f"{self.path} exists, and peakmeans did not write it. Choose another place.")
        return taken

    def adopt(self, labelled: Files) -> None:
        self._store.touch(f"{labelled.paths[0]}/{_MARK}")
        self._store.make_folder(self.path.rpartition("/")[0] + "/")
        earlier = f"{self.path}.earlier-{secrets.token_hex(4)}" if self._is_taken() else None
        if earlier:
            self._store.move(self.path, earlier)
        self._store.move(labelled.paths[0], self.path)
        if earlier:
            self._store.remove(earlier)
