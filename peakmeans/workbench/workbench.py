"""An open folder of results: its present edition, one change at a time, undo, and saving behind each change."""

import re
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any

from local_core.engine.progress import log
from local_core.errors import InputError
from peakmeans.exports.model_file import load_model
from peakmeans.reopening import has_no_text
from peakmeans.workbench import editions
from peakmeans.workbench.catalogue import heirs
from peakmeans.workbench.editions import Changes, Edition
from peakmeans.workbench.folder import copy_results, fingerprint, ledger_digest, require_results, restore_results
from peakmeans.workbench.history import History, State
from peakmeans.workbench.index import TextIndex
from peakmeans.workbench.places import Places

Action = dict[str, Any]

_OTHER_PLACE = re.compile(r"(, or|\.) [Cc]hoose another place with -o")


class Outdated(Exception):
    """A change was asked of topics that another tab or program has changed since."""


class Workbench:
    def __init__(self, folder: Path, inputs: Sequence[str], places: Places) -> None:
        self.folder, self.places = folder, places
        self.history = History(places.history, fingerprint(folder))
        self.keeps_no_text = has_no_text(folder) or load_model(folder).no_text
        if self.keeps_no_text:
            places.index.unlink(missing_ok=True)
        self.index = TextIndex(None if self.keeps_no_text else places.index)
        self.edition = editions.open_edition(folder, inputs, self.index.fill)
        self.save_error, self.n_lost_changes = "", 0
        self._heirs: list[tuple[list[int], list[int]]] = []
        self._changing, self._writing, self._saver = threading.Lock(), threading.Lock(), ThreadPoolExecutor(1)
        self._to_write: tuple[State, Edition] | None = None
        self._written: tuple[State, Edition] | None = None
        self._saving = self._saver.submit(self._save)
        if not self.history.is_saved and self.edition.result:
            log.info("Saving the change that was left unsaved last time.")
            self.edition = self.edition.restored(self.history.kept(self.history.current))
            self._save_behind()
        if editions.has_moved(self.edition):
            if self.history.has_batch:  # Its copies of the results name the old place.
                self.history.restart(self.history.fingerprint)
            self._save_behind()

    def close(self) -> None:
        with self._changing:
            self._saver.shutdown()
            self._save()
            if self.save_error:
                log.warning("warning: %s Your last changes are saved when you open the folder again.", self.save_error)
            self.index.close()

    def change(self, version: int, plan: Callable[[Edition], tuple[Changes, Action]]) -> None:
        """`version` is that of the edition that the user was looking at."""
        with self._turn(version) as edition:
            changes, action = plan(edition)
            changed, state = edition.changed(changes), State(action)
            self.history.keep(state, changed.editable().run)
            self.history.push(state)
            self._show(changed)
            self._save_behind()

    def add_batch(self, version: int, paths: Sequence[Path]) -> None:
        with self._turn(version) as edition:
            if editions.needs_rewriting(edition):
                self._save_behind()
            before, after = self.history.current, State({"kind": "batch", "files": [path.name for path in paths]})
            with self.all_saved():
                copy_results(self.folder, self.history.results_of(before))
                if editions.add_batch(self.folder, paths):
                    self._reopen(lambda: self.history.push(after))

    def travel(self, version: int, direction: int) -> None:
        """Undo (-1) or redo (1)."""
        with self._turn(version) as edition:
            if not (step := self.history.step(direction)):
                raise InputError(f"There is nothing to {'undo' if direction < 0 else 'redo'}.")
            target, at_stake = step
            if at_stake.is_batch:
                with self.all_saved():
                    copy_results(self.folder, self.history.results_of(self.history.current))
                    restore_results(self.history.results_of(target), self.folder)
                    self._reopen(lambda: self.history.go(direction))
            else:
                changed = edition.restored(self.history.kept(target))
                self.history.go(direction)
                self._show(changed)
                self._save_behind()

    def follow(self, version: int, topic: int, subtopic: int) -> tuple[int, int]:
        """The present numbers of an earlier edition's topic and subtopic, or -1."""
        for topics, subtopics in self._heirs[version:]:
            topic, subtopic = (
                numbers[old] if 0 <= old < len(numbers) else -1
                for old, numbers in ((topic, topics), (subtopic, subtopics))
            )
        return topic, subtopic

    def look_for_outside_changes(self) -> None:
        """Unless a change of our own is under way, which will look for itself."""
        if self._changing.acquire(blocking=False):
            try:
                self._catch_up()
            finally:
                self._changing.release()

    @property
    def is_saving(self) -> bool:
        return not self._saving.done()

    def save_now(self) -> None:
        self._save()
        if self.save_error:
            raise InputError(self.save_error)

    def at_rest(self) -> AbstractContextManager[bool]:
        """Keeps the saver off the folder."""
        return self._writing

    def all_saved(self) -> AbstractContextManager[bool]:
        self.save_now()
        return self.at_rest()

    @contextmanager
    def _turn(self, version: int) -> Iterator[Edition]:
        with self._changing:
            self._catch_up()
            if version != self.edition.version:
                raise Outdated
            self.history.keep(self.history.current, self.edition.editable().run)
            yield self.edition
            self.history.tidy()

    def _catch_up(self) -> None:
        """What another program wrote stands. Undo would overwrite it, so the history starts again."""
        if not self._writing.acquire(blocking=False):
            return
        try:
            if (found := fingerprint(self.folder)) != self.history.fingerprint:
                require_results(self.folder)
                if has_no_text(self.folder) and not self.keeps_no_text:
                    raise InputError(f"{self.folder} is now made with --no-text. Start the workbench again.")
                edition = editions.open_edition(self.folder, (), self.index.add)
                self.n_lost_changes += not self.history.is_saved
                self._to_write, self.save_error = None, ""
                self.history.restart(found)
                self._show(edition)
        finally:
            self._writing.release()

    def _reopen(self, move_history: Callable[[], None]) -> None:
        """If this fails, the folder is taken to have been changed from outside."""
        found, edition = fingerprint(self.folder), editions.open_edition(self.folder, (), self.index.add)
        move_history()
        self.history.mark_saved(self.history.current, found)
        self._show(edition)

    def _show(self, edition: Edition) -> None:
        old, new = self.edition, edition
        topics = heirs(old.labels.clusters, new.labels.clusters, old.model.n_clusters, new.model.n_clusters)
        subtopics = heirs(old.labels.subtopics, new.labels.subtopics, old.n_subtopics, new.n_subtopics)
        self._heirs.append((topics, subtopics))
        edition.version = len(self._heirs)
        self.edition = edition

    def _save_behind(self) -> None:
        """The history has the model on disk, so the slower writing of the results need not be waited for."""
        self._to_write = self.history.current, self.edition
        self._saving = self._saver.submit(self._save)

    def _save(self) -> None:
        with self._writing:
            if (to_write := self._to_write) is None or to_write is self._written:
                return
            state, edition = to_write
            try:
                if fingerprint(self.folder) != self.history.fingerprint:
                    raise InputError(f"Another program has changed {self.folder}, so it was left as it is.")
                edition.editable().write(self.folder, ledger_digest(self.history.fingerprint))
                self.history.mark_saved(state, fingerprint(self.folder))
                self._written, self.save_error = to_write, ""
            except Exception as error:  # Nobody waits for this thread, so the page is told of any failure.
                self.save_error = _OTHER_PLACE.sub("", str(error)) or repr(error)
