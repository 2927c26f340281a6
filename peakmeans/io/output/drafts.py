"""Write new files out of sight, and then swap them in all together or not at all."""

import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import portalocker
from xxhash import xxh3_64_hexdigest

from local_core.engine.workers import uninterrupted
from local_core.errors import InputError

_PREFIX = ".peakmeans-draft-"
_NEW, _OLD, _SWAPPED = "new", "old", "swapped"


class Draft:
    """A hidden folder beside the files that it will replace, so that moving them is only a rename."""

    def __init__(self, path: Path) -> None:
        self._path, self.files = path, path / _NEW

    def swap_in(self, old_names: Iterable[str]) -> None:
        """The old files go first, so that the folder never mixes two runs. If one cannot, they all come back."""
        (self._path / _OLD).mkdir()
        for name in old_names:
            try:
                (self._path.parent / name).replace(self._path / _OLD / name)
            except PermissionError:
                raise InputError(
                    f"{self._path.parent / name} is locked, so nothing was replaced. Close it in Excel or in "
                    "whichever program has it open, and run again."
                ) from None
        (self._path / _SWAPPED).touch()


@contextmanager
def drafting(folder: Path, name: str) -> Iterator[Draft]:
    """Only one run at a time may draft under one `name`. What was not swapped in is thrown away."""
    folder.mkdir(parents=True, exist_ok=True)
    clear_abandoned_drafts(folder)
    path = folder / f"{_PREFIX}{xxh3_64_hexdigest(name.encode(errors='replace'))}"
    try:
        path.mkdir(mode=0o700)
    except FileExistsError:
        raise InputError(f"Another run is writing to {folder}. Wait for it, or choose another place with -o.") from None
    with _settling(path):
        (path / _NEW).mkdir()
        yield Draft(path)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a file to write, which takes the place of `path` if no error occurs."""
    with drafting(path.parent, path.name) as draft:
        yield draft.files / path.name
        (draft.files / path.name).replace(path)


def clear_abandoned_drafts(folder: Path) -> None:
    """Finish or undo what a killed run left. A living run holds its draft's lock."""
    for path in folder.glob(f"{_PREFIX}*"):
        with suppress(portalocker.LockException, FileNotFoundError, PermissionError), _settling(path):
            pass


@contextmanager
def _settling(path: Path) -> Iterator[None]:
    """Hold a draft's lock. At the end, move its new files in if they were swapped, and else its old ones back."""
    with (path / "lock").open("a") as lock:
        portalocker.lock(lock, portalocker.LOCK_EX | portalocker.LOCK_NB)
        try:
            yield
        finally:
            with uninterrupted():
                for file in (path / (_NEW if (path / _SWAPPED).exists() else _OLD)).glob("*"):
                    if not (path.parent / file.name).exists():
                        file.replace(path.parent / file.name)
                # The old files go before the mark, or a kill here would bring them back.
                shutil.rmtree(path / _OLD, ignore_errors=True)
                lock.close()
                shutil.rmtree(path, ignore_errors=True)
