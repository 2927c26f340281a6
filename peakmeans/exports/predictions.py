"""What `predict` writes: a file of assignments, and the trends and groups of its documents."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from local_core.engine.progress import log
from local_core.engine.stage import Columns
from local_core.errors import InputError
from local_core.run import Run
from local_core.topics.dated_labels import split_off_breakdown
from local_core.topics.model import Model
from local_core.topics.table import subtopic_rows, topic_rows
from local_core.trends.analysis import find_trends
from local_core.trends.breakdown import Breakdown
from peakmeans.exports.files import OutputFiles, file_digest
from peakmeans.exports.tables import FORMATS, require_writer, write_batches
from peakmeans.exports.trend_files import TREND_FILES, trend_files, write_trend_files
from peakmeans.readers.facets import remembered_facets
from peakmeans.readers.reader import read_documents
from peakmeans.readers.records import with_kept_columns
from peakmeans.readers.sources import ReadOptions


class SummaryFolder(OutputFiles):
    """For trends that cannot lie beside the assignments, because those stay on a cluster."""

    def write(self, run: Run, language: str | None) -> None:
        parts = run.model.subtopics
        self._names = trend_files(run.trends)
        with self.writing({}) as drafts:
            write_trend_files(
                drafts, run.trends, topic_rows(run.model.topics), subtopic_rows(parts) if parts else [], language
            )
        log.info("Wrote %s to %s.", ", ".join(self._names), self.path)


def summary_folder(
    path: str | os.PathLike[str] | None, output: str, options: ReadOptions, is_dry_run: bool, inputs: Sequence[str]
) -> SummaryFolder | None:
    """Refuse at once if trends were asked for and could not be written."""
    if path is None:
        if "://" in output and (options.by or options.period or options.date_column):
            raise InputError(f"Trends and groups cannot lie in {output}. Name a local folder for them with --summary.")
        return None
    if "://" in os.fspath(path):
        raise InputError(f"--summary is a folder on this machine, not {path}.")
    if is_dry_run:
        raise InputError("--dry-run shows the one job of `predict`, and --summary takes more. Leave one out.")
    return SummaryFolder(path, TREND_FILES, inputs, ledger=".summary.peakmeans")


class BatchSummary:
    """Counts the assignments on their way to a file."""

    def __init__(self, model: Model, options: ReadOptions, language: str | None = None) -> None:
        self._model, self._period, self._language = model, remembered_facets(options, None).get("period"), language
        self._breakdown = Breakdown()
        self._sizes: dict[str, Counter[int]] = {"cluster": Counter(), "subtopic": Counter()}

    def counting(self, batches: Iterable[Columns]) -> Iterator[Columns]:
        """Pass on what `DatedLabel` made, as plain assignments."""
        for batch in batches:
            plain, breakdown = split_off_breakdown(batch)
            self._breakdown += breakdown
            for name, sizes in self._sizes.items():
                sizes.update(plain.get(name, ()))
            yield plain

    def write(self, folder: Path, prefix: str) -> list[str]:
        """The names of the files; none if the documents had neither dates nor groups."""
        table, parts = self._model.topics, self._model.subtopics
        trends = find_trends(self._breakdown, len(table), parts.parents if parts else None, self._period)
        if not trends.timeline and not trends.groups:
            return []
        topics, subtopics = (
            [row | {"size": self._sizes[name][row[name]]} for row in rows]
            for name, rows in (("cluster", topic_rows(table)), ("subtopic", subtopic_rows(parts) if parts else []))
        )
        write_trend_files(folder, trends, topics, subtopics, self._language, prefix)
        return trend_files(trends, prefix)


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
