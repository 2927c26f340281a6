"""The rows of the assignments, and a file of them on its own, as `predict` writes it."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from jobs.task.kept import with_kept_columns
from local_core.engine.progress import log
from local_core.engine.stage import Columns
from local_core.errors import InputError
from peakmeans.io.output.batch_summary import BatchSummary
from peakmeans.io.output.files import OutputFiles, file_digest
from peakmeans.io.output.tables import FORMATS, require_writer, write_batches
from peakmeans.io.reading.options import ReadOptions
from peakmeans.io.reading.reader import read_documents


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

    def write(self, batches: Iterable[Columns], is_ragged: bool, summary: BatchSummary | None = None) -> None:
        """With a `summary`, trends and groups go beside the file: new.trends.csv beside new.csv."""
        counts: Counter[str] = Counter()

        def counted() -> Iterator[Columns]:
            for batch in with_kept_columns(summary.counting(batches) if summary else batches):
                counts.update(documents=len(batch["row"]), unfamiliar=sum(batch["unfamiliar"]))
                yield batch

        with self.writing({}) as drafts:
            write_batches(drafts / self._file.name, self._format, counted(), is_ragged)
            # new.csv and new.jsonl may share a folder.
            beside = summary.write(drafts, f"{self._file.name.removesuffix('.csv')}.") if summary else []
            self._names = [self._file.name, *beside]
        log.info(
            "Wrote %d rows to %s. Unlike any known topic: %d.", counts["documents"], self._file, counts["unfamiliar"]
        )
        if beside:
            log.info("Beside it: %s.", ", ".join(beside))
