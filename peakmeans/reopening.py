"""Take up earlier results: their model, their options, and if need be their documents."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from local_core.engine.machine import BlockStore, Machine
from local_core.engine.progress import log
from local_core.engine.stage import Columns
from local_core.errors import InputError
from local_core.steering.rereading import redescribe, reread, take_stock
from local_core.topics.batches import Batch
from local_core.topics.model import Model
from peakmeans.exports.files import RUN_FILE, read_ledger
from peakmeans.exports.model_file import load_model, model_file_in
from peakmeans.io.history.folder import Folder
from peakmeans.io.history.inputs import MissingInputError, Origin, moved_to, read_again
from peakmeans.options import Options
from peakmeans.readers.inputs import Input
from peakmeans.readers.records import with_kept_columns
from peakmeans.result import Past, Result

Place = str | os.PathLike[str]

_INHERITED = ("format", "language", "keep_columns", "outliers")


@dataclass
class Earlier:
    """A saved model under some options, and those options under the model."""

    model: Model
    options: Options
    model_file: Path
    folder: Folder | None
    is_described_anew: bool
    """Some option changes what the results say of the documents."""

    @classmethod
    def open(cls, path: Place, given: dict[str, Any], inherit: bool = True) -> "Earlier":
        """With `inherit`, the options that shaped its folder's files stand in for those that are left out."""
        model_file, given = model_file_in(path), {name: value for name, value in given.items() if _is_set(value)}
        folder, model = Folder.holding(model_file), load_model(path)
        inherited = {name: folder.parameters.get(name) for name in _INHERITED} if folder and inherit else {}
        inherited.pop("keep_columns" if given.get("no_text") else "", None)
        options = Options.of(**inherited | given)
        options = replace(options, reading=replace(options.reading, remembered=model.reading))
        # A model of format 1 leaves it to its folder to remember.
        if model.no_text or has_no_text(model_file.parent):
            options = without_text(options, path)
        model = replace(model, outliers=model.outliers or options.outliers, no_text=options.no_text)
        return cls(model, options, model_file, folder, bool(given.keys() - {"language"}))

    def origins(self) -> list[Origin]:
        return self.folder.origins() if self.folder else []

    def past(self, origins: list[Origin], rows: Iterable[Columns] | None = None) -> Past:
        return Past(origins, self.model_file, self.folder, rows)

    def input(self, data: Any = None) -> tuple[Input, list[Origin]]:
        """The recorded documents, or `data`. Files stand for all the recorded ones, or for as many that are gone."""
        origins, options = self.origins(), self.options
        if data is not None:
            source = Input.of(data, options.reading, options.vectors)
            if len(origins) < 2 or not (moved := moved_to(origins, source.paths)):
                return source, [Origin.of(source, options.vectors)]
            origins = moved
        elif options.vectors is not None and len(origins) == 1:
            origins = [replace(origins[0], vectors=options.vectors)]
        return read_again(origins, options.reading), origins

    def with_documents(self, data: Any = None, may_differ: bool = False) -> Result:
        """Unless they `may_differ`, the documents must be those that the results were made from."""
        try:
            return self._read_again(*self.input(data), is_as_recorded=data is None, may_differ=may_differ)
        except MissingInputError as error:
            if data is not None or not (origins := self.origins()) or not origins[-1].skipped:
                raise
            # The latest export may hold everything, and have been saved over the earlier ones.
            latest = [replace(origins[-1], skipped=[])]
            try:
                return self._read_again(read_again(latest, self.options.reading), latest, False, False)
            except MissingInputError:
                raise error from None

    def _read_again(self, source: Input, origins: list[Origin], is_as_recorded: bool, may_differ: bool) -> Result:
        if any("://" in path for path in source.paths):
            raise InputError("Editing reads the documents on this machine. Copy them here, or edit the model alone.")
        model, engine = self.model, Machine(self.options.running.workers, source.batches)
        blocks = reread(engine, model)
        if not may_differ and not self._is_made_of(take_stock(engine, blocks)):
            paths = ", ".join(list(dict.fromkeys(source.paths))[:3]) or "the input"
            raise MissingInputError(
                f"The documents in {paths} are not those that these results were made from. "
                "Name the original files as INPUT."
            )
        stored = self.folder and self.folder.run(model)
        if stored and is_as_recorded and not self.is_described_anew:
            run = replace(stored, data=blocks)
        else:
            run = replace(redescribe(engine, blocks, model), ignored=stored.ignored if stored else [])
            run.model.reading = model.reading | source.reading()
        return Result(run, engine, source, self.options, self.past(origins))

    def _is_made_of(self, stock: Batch) -> bool:
        if self.model.batches:
            return stock.content == Batch.joined(self.model.batches).content
        return self.folder is None or stock.size == self.folder.ledger["counts"]["documents"]

    def rows(self) -> Iterable[Columns] | None:
        """The folder's assignments, or None if they are on a cluster."""
        if self.folder is None or self.folder.assignments is None:
            return None
        if (rows := self.folder.rows()) is not None:
            return rows
        try:
            return BlockStore(with_kept_columns(self.with_documents().columns))
        except MissingInputError as error:
            raise InputError(
                f"{self.folder.assignments} has been changed or removed, so its rows must be made again. {error}"
            ) from None


def _is_set(value: Any) -> bool:
    return value is not None and value is not False and not (isinstance(value, str | list | tuple) and not value)


def has_no_text(folder: Path) -> bool:
    parameters = read_ledger(folder / RUN_FILE).get("parameters")
    return isinstance(parameters, dict) and bool(parameters.get("no_text"))


def without_text(options: Options, place: Place) -> Options:
    if options.reading.keep_columns:
        raise InputError(f"{place} was made with --no-text, and --keep-columns could copy text. Leave that out.")
    if not options.no_text:
        log.info("%s was made with --no-text, so these results hold no text either.", place)
    return replace(options, no_text=True)
