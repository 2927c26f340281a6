"""The trends and groups of the documents that `predict` labels."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from local_core.engine.progress import log
from local_core.engine.stage import Columns
from local_core.errors import InputError
from local_core.model.dated_labels import split_off_breakdown
from local_core.model.model import Model
from local_core.model.table import subtopic_rows, topic_rows
from local_core.run import Run
from local_core.trends.analysis import find_trends
from local_core.trends.breakdown import Breakdown
from peakmeans.io.output.files import OutputFiles
from peakmeans.io.output.trend_files import TREND_FILES, trend_files, write_trend_files
from peakmeans.io.reading.facets import remembered_facets
from peakmeans.io.reading.options import ReadOptions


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
