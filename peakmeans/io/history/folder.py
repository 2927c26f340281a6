"""A folder of results, as a later command finds it."""

import dataclasses
import functools
import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from local_core.methods.base import Fit
from local_core.run import Run
from local_core.topics.model import Model
from local_core.topics.summary import typical_documents
from peakmeans.exports.files import RUN_FILE, file_digest, read_ledger
from peakmeans.exports.model_file import read_record, write_record
from peakmeans.io.history.inputs import Origin
from peakmeans.io.history.rows import SavedRows

HISTORY_FILE = "history.npz"
_QUOTES_KEPT = 12
_FIELDS = ("showcase", "phrases", "counts", "tally", "ignored", "news", "breakdown")


def save_history(path: Path, run: Run, origins: list[Origin]) -> None:
    """What the model lacks to write the folder again: the counts by date and group, and a few quotes of each topic."""
    model, showcase = run.model, run.showcase
    levels = [(model.topics, showcase.labels), *([(model.subtopics, showcase.parts)] if model.subtopics else [])]
    typical = [
        rows for table, labels in levels for rows in typical_documents(table, showcase.points, labels, _QUOTES_KEPT)
    ]
    kept = replace(run, showcase=showcase.take(np.unique(np.concatenate(typical))[: 0 if model.no_text else None]))
    parts = {name: getattr(kept, name) for name in _FIELDS} | {"skipped": [one.skipped for one in origins]}
    if fit := run.fit:
        parts["fit"] = [fit.n_iter, fit.peaks, fit.choice, fit.details]
    with path.open("wb") as file:
        write_record(file, parts)


def origin_records(origins: list[Origin], folder: str | os.PathLike[str]) -> list[dict[str, Any]]:
    """For run.json. Relative paths find the inputs again after they were moved together with the folder."""
    return [
        dataclasses.asdict(origin)
        | {"skipped": len(origin.skipped), "relative_paths": [_relative(path, folder) for path in origin.paths]}
        for origin in origins
    ]


def _relative(path: str, folder: str | os.PathLike[str]) -> str:
    is_near = Path(path).is_absolute() and Path(path).drive == Path(folder).absolute().drive
    return os.path.relpath(path, folder) if is_near else path


@dataclass
class Folder:
    path: Path
    ledger: dict[str, Any]
    digest: str
    """Of run.json when it was read."""

    @classmethod
    def holding(cls, model_file: Path) -> "Folder | None":
        """None if the model is no part of a folder of results."""
        path = model_file.parent
        digest = file_digest(path / RUN_FILE) if (path / RUN_FILE).is_file() else ""
        ledger = read_ledger(path / RUN_FILE)
        return cls(path, ledger, digest) if model_file.name in ledger.get("files", ()) else None

    @property
    def parameters(self) -> dict[str, Any]:
        return self.ledger.get("parameters", {})

    @property
    def assignments(self) -> Path | None:
        """None if they stayed on a cluster."""
        return next((self.path / name for name in self.ledger["files"] if name.startswith("assignments.")), None)

    def is_as_written(self, name: str) -> bool:
        files, path = self.ledger["files"], self.path / name
        return isinstance(files, dict) and path.is_file() and files.get(name) == file_digest(path)

    @functools.cached_property
    def _history(self) -> dict[str, Any] | None:
        if not self.is_as_written(HISTORY_FILE):
            return None
        return read_record(self.path / HISTORY_FILE)

    def run(self, model: Model) -> Run | None:
        """None for a folder of release 0.1.0, and if its model or its history has been replaced."""
        if self._history is None or not self.is_as_written("model.npz"):
            return None
        fit = Fit(model.rules[0].classifier, *self._history["fit"]) if "fit" in self._history else None
        return Run(model, None, fit=fit, **{name: self._history[name] for name in _FIELDS})

    def rows(self) -> SavedRows | None:
        """None if the user has changed the file, since what she made of it cannot be told."""
        path = self.assignments
        return SavedRows(path) if path and self.is_as_written(path.name) else None

    def origins(self) -> list[Origin]:
        if "batches" not in self.ledger:  # Release 0.1.0 recorded the inputs as they were typed.
            return [Origin.of_format1(self.parameters, self.path)]
        records = self.ledger["batches"]
        skipped = self._history["skipped"] if self._history else [[] for _ in records]
        return [
            Origin(
                list(map(self._found, one["paths"], one["relative_paths"])),
                one["reading"],
                one["vectors"],
                one["mark"],
                rows,
            )
            for one, rows in zip(records, skipped, strict=True)
        ]

    def _found(self, path: str, relative: str) -> str:
        nearby = os.path.abspath(self.path / relative)  # noqa: PTH100
        return nearby if not Path(path).exists() and Path(nearby).exists() else path
