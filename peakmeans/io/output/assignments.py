"""The rows of the assignments, and a file of them on its own, as `predict` writes it."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from local_core.engine.progress import log
from local_core.engine.stage import Columns
from local_core.errors import InputError
from local_core.model.labelling import KEPT, as_columns
from peakmeans.io.output.files import not_ours, replacing
from peakmeans.io.output.tables import FORMATS, require_writer, write_batches
from peakmeans.io.reading.options import ReadOptions
from peakmeans.io.reading.reader import read_documents

_OUR_COLUMNS = {"row", "id", "cluster", "score", "also", "preview", "unfamiliar", "topic"}


def with_kept_columns(batches: Iterable[Columns]) -> Iterator[Columns]:
    """Our columns, and then those that the user kept."""
    for batch in batches:
        kept = as_columns(batch.get(KEPT, []))
        # A user's column may be called "score" too.
        kept = {f"input_{name}" if name.casefold() in _OUR_COLUMNS else name: cells for name, cells in kept.items()}
        yield {name: cells for name, cells in batch.items() if name != KEPT} | kept


class AssignmentsFile:
    def __init__(self, path: Path, table_format: str | None, inputs: Sequence[str]) -> None:
        """Refuse at once, before any work, if `path` is anything but earlier assignments."""
        ending = path.suffix.lower().removeprefix(".")
        self._path = path
        self._format = table_format or (ending if ending in FORMATS else "csv")
        require_writer(self._format)
        if str(path) == "-":
            raise InputError("-o needs the name of a file, such as new.csv. It does not write to standard output.")
        if path.is_dir():
            raise InputError(f"{path} is a folder, but -o needs the name of a file, such as {path / 'new.csv'}.")
        if path.resolve() in {Path(name).resolve() for name in inputs}:
            raise InputError(f"{path} is an input, and would be overwritten. Choose another -o.")
        if path.exists() and not (path.is_file() and (path.stat().st_size == 0 or self._holds_assignments())):
            raise not_ours(path)

    def _holds_assignments(self) -> bool:
        columns, input_format = ("row", "cluster", "score", "also"), self._format.replace("xlsx", "excel")
        try:
            options = ReadOptions(label_columns=columns, skip_text=True, input_format=input_format)
            next(read_documents([str(self._path)], options))
        except InputError:
            return False
        return True

    def write(self, batches: Iterable[Columns], is_ragged: bool) -> None:
        counts: Counter[str] = Counter()

        def counted() -> Iterator[Columns]:
            for batch in with_kept_columns(batches):
                counts.update(documents=len(batch["row"]), unfamiliar=sum(batch["unfamiliar"]))
                yield batch

        with replacing(self._path) as draft:
            write_batches(draft, self._format, counted(), is_ragged)
        log.info(
            "Wrote %d rows to %s. Unlike any known topic: %d.", counts["documents"], self._path, counts["unfamiliar"]
        )
