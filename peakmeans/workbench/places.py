"""Where the workbench keeps its own files: in the user's private folders, never among the results."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import platformdirs
import portalocker
from xxhash import xxh3_64_hexdigest

_OWNER = "folder"


class InUse(Exception):
    """Another workbench has the folder open."""


class Places:
    def __init__(self, folder: Path) -> None:
        self._folder = os.fsencode(folder.resolve())
        key = xxh3_64_hexdigest(self._folder)
        self.cache = platformdirs.user_cache_path("peakmeans", appauthor=False) / "workbench" / key
        self.index, self.history, self.address = (self.cache / name for name in ("index.sqlite", "history", "address"))
        self.uploads = platformdirs.user_data_path("peakmeans", appauthor=False) / "batches" / key
        """The results record these files as inputs, so they must outlive a cache."""

    @contextmanager
    def claimed(self) -> Iterator[None]:
        """Keep other workbenches off this folder, and remove the caches of folders that are gone."""
        make_private(self.cache)
        with _locked(self.cache):
            (self.cache / _OWNER).write_bytes(self._folder)
            self.address.unlink(missing_ok=True)
            for owner in list(self.cache.parent.glob(f"*/{_OWNER}")):
                _remove_if_orphaned(owner)
            try:
                yield
            finally:
                self.address.unlink(missing_ok=True)


def make_private(folder: Path) -> None:
    """Its parent is closed to other users too, so that they cannot even list it."""
    folder.parent.mkdir(0o700, parents=True, exist_ok=True)
    folder.mkdir(0o700, exist_ok=True)


@contextmanager
def _locked(cache: Path) -> Iterator[None]:
    with (cache / "lock").open("a") as lock:
        try:
            portalocker.lock(lock, portalocker.LOCK_EX | portalocker.LOCK_NB)
        except portalocker.LockException:
            raise InUse from None
        yield


def _remove_if_orphaned(owner: Path) -> None:
    with suppress(InUse, OSError):
        if not Path(os.fsdecode(owner.read_bytes())).exists():
            with _locked(owner.parent):
                pass  # No workbench is using it. Windows could not remove the lock while it is held.
            shutil.rmtree(owner.parent)
