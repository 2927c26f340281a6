"""Replace output only when the new version is whole, and only if the old one is ours."""

import json
import os
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from local_core.errors import InputError

RUN_FILE = "run.json"
_DRAFT_PREFIX = ".peakmeans-draft-"


@contextmanager
def _drafts(folder: Path) -> Iterator[Path]:
    """A folder on the same file system, from which a rename is atomic."""
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=_DRAFT_PREFIX, dir=folder) as drafts:
        yield Path(drafts)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a draft to write, which takes the place of `path` if no error occurs."""
    with _drafts(path.parent) as drafts:
        yield drafts / path.name
        (drafts / path.name).replace(path)


def not_ours(path: Path) -> InputError:
    return InputError(f"{path} exists, and peakmeans did not write it. Move it away, or choose another place with -o.")


class OutputFolder:
    """A folder of results. Its `run.json` lists the files that are ours; all others are left alone."""

    def __init__(self, path: str | os.PathLike[str], names: Sequence[str], inputs: Sequence[str] = ()) -> None:
        """Refuse at once, before any work, if the files `names` could not be written."""
        self.path, self._names = Path(path), [RUN_FILE, *names]
        self._inputs = {Path(name).resolve() for name in inputs}
        existing = next(folder for folder in (self.path, *self.path.absolute().parents) if folder.exists())
        if not existing.is_dir():
            raise InputError(f"{existing} is a file, but -o needs a folder. Choose another place.")
        if not os.access(existing, os.W_OK):
            raise InputError(f"{existing} cannot be written to. Choose another place with -o.")
        self._earlier_files()

    def _earlier_files(self) -> set[str]:
        try:
            record = json.loads((self.path / RUN_FILE).read_bytes())
            ours = {Path(name).name for name in record["files"]} if record["program"] == "peakmeans" else set()
        except (OSError, ValueError, LookupError, TypeError):
            ours = set()
        if ours - {RUN_FILE} and ours.isdisjoint(self._names[1:]):
            raise InputError(f"{self.path} holds another command's results, which would be lost. Choose another -o.")
        for name in self._names:
            if (self.path / name).resolve() in self._inputs:
                raise InputError(f"{self.path / name} is an input, and would be overwritten. Choose another -o.")
            if (self.path / name).exists() and name not in ours:
                raise not_ours(self.path / name)
        return ours

    @contextmanager
    def writing(self, record: dict[str, object]) -> Iterator[Path]:
        """Yield a folder for drafts. When they are all there, `record` goes into `run.json` and they move in."""
        with _drafts(self.path) as drafts:
            yield drafts
            run = {"program": "peakmeans", **record, "files": self._names}
            (drafts / RUN_FILE).write_text(
                json.dumps(run, ensure_ascii=False, indent=2, default=str) + "\n", "utf-8", "replace"
            )
            stale = self._earlier_files() - set(self._names)
            try:
                self._move_in(drafts)
            except KeyboardInterrupt:
                self._move_in(drafts)  # Stopping here would leave a mixture of two runs.
                raise
        for name in stale:
            if (self.path / name).resolve() not in self._inputs:
                (self.path / name).unlink(missing_ok=True)

    def _move_in(self, drafts: Path) -> None:
        for name in self._names:
            if (drafts / name).exists():
                (drafts / name).replace(self.path / name)
