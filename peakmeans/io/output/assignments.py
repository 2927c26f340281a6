"""The rows of the assignments, and a file of them on its own, as `predict` writes it."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from local_core.engine.progress import log
from local_core.engine.stage import Columns
from local_core.errors import InputError
from local_core.model.labelling import COLUMNS, KEPT, as_columns
from peakmeans.io.output.files import OutputFiles, file_digest
from peakmeans.io.output.tables import FORMATS, require_writer, write_batches
from peakmeans.io.reading.options import ReadOptions
from peakmeans.io.reading.reader import read_documents


def with_kept_columns(batches: Iterable[Columns]) -> Iterator[Columns]:
    """Our columns, and then those that the user kept."""
    renamed: dict[str, str] = {}
    taken: set[str] = set()
    for batch in batches:
        kept = as_columns(batch.get(KEPT, []))
        # A user's column may be called "score" too, and even "input_score". Those that can keep their names do.
        for name in sorted((name for name in kept if name not in renamed), key=lambda name: name.casefold() in COLUMNS):
            free = name
            while free in taken or free.casefold() in COLUMNS:
                free = f"input_{free}"
            renamed[name] = free
            taken.add(free)
        ours = {name: cells for name, cells in batch.items() if name != KEPT}
        yield ours | {renamed[name]: cells for name, cells in kept.items()}


class AssignmentsFile(OutputFiles):
    """Its ledger is a hidden file beside it."""

    def __init__(self, path: Path, table_format: str | None, inputs: Sequence[str]) -> None:
        """Refuse at once, before any work, if `path` is anything but earlier assignments."""
        ending = path.suffix.lower().removeprefix(".")
        self._file = path
        self._format = table_format or (ending if ending in FORMATS else "csv")
        require_writer(self._format)
        if str(path) == "-":
            raise InputError("-o needs the name of a file, such as new.csv. It does not write to standard output.")
        if path.is_dir():
            raise InputError(f"{path} is a folder, but -o needs the name of a file, such as {path / 'new.csv'}.")
        super().__init__(path.parent, [path.name], inputs, ledger=f".{path.name}.peakmeans")

    def recorded(self) -> dict[str, str | None]:
        if found := super().recorded():
            return found
        if self._file.is_file() and self._file.stat().st_size == 0:  # as mktemp leaves it
            return {self._file.name: file_digest(self._file)}
        return {self._file.name: None} if self._file.is_file() and self._holds_assignments() else {}

    def _holds_assignments(self) -> bool:
        columns, input_format = ("row", "cluster", "score", "also"), self._format.replace("xlsx", "excel")
        try:
            options = ReadOptions(label_columns=columns, skip_text=True, input_format=input_format)
            next(read_documents([str(self._file)], options))
        except InputError:
            return False
        return True

    def write(self, batches: Iterable[Columns], is_ragged: bool) -> None:
        counts: Counter[str] = Counter()

        def counted() -> Iterator[Columns]:
            for batch in with_kept_columns(batches):
                counts.update(documents=len(batch["row"]), unfamiliar=sum(batch["unfamiliar"]))
                yield batch

        with self.writing({}) as drafts:
            write_batches(drafts / self._file.name, self._format, counted(), is_ragged)
        log.info(
            "Wrote %d rows to %s. Unlike any known topic: %d.", counts["documents"], self._file, counts["unfamiliar"]
        )
