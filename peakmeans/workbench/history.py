"""The states that undo and redo move between. They are on disk, so that they survive a restart."""

import dataclasses
import json
import secrets
import shutil
import threading
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from local_core.engine.progress import log
from local_core.methods.base import Fit
from local_core.run import Run
from peakmeans.exports.files import replacing
from peakmeans.exports.model_file import read_record, write_record

MOST_STEPS = 50
_RECORD, _STATE = "history.json", "state.npz"
_KEPT = [part.name for part in dataclasses.fields(Run) if part.name not in ("data", "fit")]


@dataclass(frozen=True)
class State:
    action: dict[str, Any]
    """What led to it, for the page to put into words."""
    name: str = field(default_factory=lambda: secrets.token_hex(8))

    @property
    def is_batch(self) -> bool:
        return self.action.get("kind") == "batch"


class History:
    """A state is a run without its documents. On either side of a batch it is also a copy of the folder."""

    def __init__(self, path: Path, fingerprint: str) -> None:
        """An earlier history goes on only if nobody has changed the results since."""
        self._path, self._lock = path, threading.RLock()
        try:
            record = json.loads((path / _RECORD).read_bytes())
            self._states = [State(**state) for state in record["states"]]
            self._at, self.saved, self.fingerprint = record["at"], record["saved"], record["fingerprint"]
        except (OSError, ValueError, LookupError, TypeError):
            self.restart(fingerprint)
        if self.fingerprint != fingerprint:
            if not self.is_saved:
                log.warning(
                    "warning: the results changed while your last changes were unsaved. Check that they are there."
                )
            self.restart(fingerprint)

    def restart(self, fingerprint: str) -> None:
        with self._lock:
            self._states, self._at = [State({})], 0
            self.mark_saved(self.current, fingerprint)
            self.tidy()

    @property
    def current(self) -> State:
        with self._lock:
            return self._states[self._at]

    @property
    def is_saved(self) -> bool:
        """Whether the results folder holds the current state."""
        return self.saved == self.current.name

    @property
    def has_batch(self) -> bool:
        return any(state.is_batch for state in self._states)

    def step(self, direction: int) -> tuple[State, State] | None:
        """For undo (-1) or redo (1): the state that it leads to, and the one whose action is at stake."""
        with self._lock:
            target = self._at + direction
            if not 0 <= target < len(self._states):
                return None
            return self._states[target], self._states[max(target, self._at)]

    def go(self, direction: int) -> None:
        with self._lock:
            self._at += direction
            self._write()

    def push(self, state: State) -> None:
        with self._lock:
            self._states = [*self._states[: self._at + 1], state][-MOST_STEPS - 1 :]
            self._at = len(self._states) - 1
            self._write()

    def mark_saved(self, state: State, fingerprint: str) -> None:
        with self._lock:
            self.saved, self.fingerprint = state.name, fingerprint
            self._write()

    def keep(self, state: State, run: Run) -> None:
        if not (path := self._path / state.name / _STATE).exists():
            with replacing(path) as draft, draft.open("wb") as file:
                evidence = run.fit and [run.fit.n_iter, run.fit.peaks, run.fit.choice, run.fit.details]
                write_record(file, {name: getattr(run, name) for name in _KEPT} | {"fit": evidence})

    def kept(self, state: State) -> Run:
        parts = read_record(self._path / state.name / _STATE)
        parts["fit"] = parts["fit"] and Fit(parts["model"].rules[0].classifier, *parts["fit"])
        return Run(data=None, **parts)

    def results_of(self, state: State) -> Path:
        return self._path / state.name / "results"

    def tidy(self) -> None:
        """Remove the files of states that can no longer be reached."""
        with self._lock:
            reachable = {state.name for state in self._states}
        for path in self._path.iterdir():
            if path.is_dir() and path.name not in reachable and not path.name.startswith("."):
                shutil.rmtree(path)

    def _write(self) -> None:
        states = [dataclasses.asdict(state) for state in self._states]
        record = {"states": states, "at": self._at, "saved": self.saved, "fingerprint": self.fingerprint}
        with replacing(self._path / _RECORD) as draft:
            draft.write_text(json.dumps(record))
