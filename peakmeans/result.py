"""What a use case gives back, and the folder of results that it writes."""

import dataclasses
import functools
import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from local_core.data.block_maker import PREVIEW_LENGTH
from local_core.engine.parallel import meanwhile
from local_core.engine.stage import Columns, Engine
from local_core.errors import InputError
from local_core.run import Run
from local_core.topics.labelling import Label, as_rows
from local_core.topics.summary import typical_documents
from local_core.topics.table import TopicTable, subtopic_rows, topic_rows
from peakmeans.exports.files import CARRIED_ON, OutputFiles
from peakmeans.exports.model_file import save_model, versions
from peakmeans.exports.tables import require_writer, write_batches, write_table
from peakmeans.exports.trend_files import TREND_FILES, group_columns, trend_columns, trend_files, write_trend_files
from peakmeans.fitted import FittedModel
from peakmeans.io.history.folder import HISTORY_FILE, Folder, origin_records, save_history
from peakmeans.io.history.inputs import Origin
from peakmeans.io.history.rows import SavedRows
from peakmeans.options import Options
from peakmeans.readers.inputs import Input
from peakmeans.readers.records import with_kept_columns
from peakmeans.report import write_report

_ROWS_WRITTEN_MEANWHILE = range(5_000, 200_000)
"""Fewer take no time. Beside more, the other files take none, and a second process would only need memory."""


@dataclasses.dataclass
class Past:
    """What results are made from."""

    origins: list[Origin]
    model_file: Path | None = None
    """That of the model which was edited or updated."""
    folder: Folder | None = None
    rows: Iterable[Columns] | None = None
    """The assignments of the documents that are not read again."""


class Result:
    """The topics of some documents.

    Attributes
    ----------
    topics, subtopics : list of dict
        One row for each, with the columns of `clusters.csv` and of `subtopics.csv`.
    assignments : list of dict
        One row for each document, in input order, with the columns of `assignments.csv`.
    trends, groups : list of dict
        The rows of `trends.csv` and of `groups.csv`; none without dates, or without `by`.
    findings : list of dict
        The changes and differences that are beyond chance; see docs/trends.md.
    news : dict or None
        After an update: the `new` topics and `new_subtopics`, and the topics that `grew` and `shrank`.
    model : FittedModel
        It labels new documents, and can be edited and saved.
    boilerplate, repeated : list of dict
        The passages that were ignored, and the messages that were set apart; see docs/boilerplate.md.
    """

    def __init__(self, run: Run, engine: Engine, source: Input, options: Options, past: Past) -> None:
        label = Label(run.model, previews=not options.no_text)
        self.columns: Iterable[Columns] = () if run.data is None else engine.label(label, run.data)
        """The assignments of the documents that were read."""
        self._run = run
        self.engine, self.source, self.options, self.past = engine, source, options, past
        method = {"method": run.model.method, **run.model.parameters}
        inputs = [path for origin in past.origins for path in origin.paths] if past.model_file else list(source.paths)
        self.parameters = {"inputs": inputs, **method, **options.record(), **engine.facts}
        self.parameters |= {"edited_from": past.model_file} if past.model_file else {}

    @functools.cached_property
    def run(self) -> Run:
        self._run.describe()
        return self._run.without_text() if self.options.no_text else self._run

    @functools.cached_property
    def topics(self) -> list[dict[str, Any]]:
        return self._with_typical(topic_rows(self.run.model.topics), self.run.model.topics, self.run.showcase.labels)

    @functools.cached_property
    def subtopics(self) -> list[dict[str, Any]]:
        table = self.run.model.subtopics
        return self._with_typical(subtopic_rows(table), table, self.run.showcase.parts) if table else []

    def _with_typical(self, rows: list[dict[str, Any]], table: TopicTable, labels: np.ndarray) -> list[dict[str, Any]]:
        for row, best in zip(rows, typical_documents(table, self.run.showcase.points, labels, 1), strict=True):
            typical = self.run.showcase.documents.take(best.tolist())
            row.update(typical_row="".join(typical.rows), typical="".join(typical.texts)[:PREVIEW_LENGTH])
        return rows

    @property
    def trends(self) -> list[dict[str, Any]]:
        return list(as_rows(trend_columns(self.run.trends)))

    @property
    def groups(self) -> list[dict[str, Any]]:
        return list(as_rows(group_columns(self.run.trends)))

    @property
    def findings(self) -> list[dict[str, Any]]:
        return [dataclasses.asdict(finding) for finding in self.run.trends.findings]

    @property
    def boilerplate(self) -> list[dict[str, Any]]:
        return [dataclasses.asdict(ignored) for ignored in self.run.ignored]

    @property
    def repeated(self) -> list[dict[str, Any]]:
        return self.run.repeated

    @functools.cached_property
    def assignments(self) -> list[dict[str, Any]]:
        if place := self.engine.facts.get("assignments"):
            raise InputError(f"The assignments stayed on the cluster, in {place}.")
        return list(as_rows(self._rows()))

    def _rows(self) -> Iterator[Columns]:
        yield from self.past.rows or ()
        yield from with_kept_columns(self.columns)

    @property
    def news(self) -> dict[str, Any] | None:
        return self.run.news.record() if self.run.news else None

    @functools.cached_property
    def model(self) -> FittedModel:
        return FittedModel.of(self.run.model, self._rows())

    def saved(self, folder: str | os.PathLike[str]) -> "Result":
        """Write it. If it was made from that folder, no other command may have changed that since."""
        made_from = self.past.folder
        self.write(folder, made_from.digest if made_from and is_same_folder(made_from, folder) else None)
        return self

    def write(self, folder: str | os.PathLike[str], expected: str | None = None) -> None:
        """Write the files that `peakmeans cluster` writes. With `expected`, only if run.json still has that digest."""
        names = [
            "clusters.csv",
            *(["subtopics.csv"] if self._run.model.subtopics else []),
            *trend_files(self._run.trends),
        ]
        files, record = (
            results_folder(folder, self.source, self.options, self.engine, self.past, names),
            dict[str, Any](),
        )
        workers = self.engine.workers if self._run.counts["documents"] in _ROWS_WRITTEN_MEANWHILE else 1
        with files.writing(record, expected) as drafts:
            with self.engine.progress.stage("tables"), meanwhile(lambda: self._write_assignments(drafts), workers):
                self._write_summaries(drafts)
            record |= self._record(folder)

    def _write_summaries(self, folder: Path) -> None:
        run = self.run
        for name, rows in (("clusters.csv", self.topics), ("subtopics.csv", self.subtopics)):
            if rows:
                write_table(folder / name, "csv", [row | {"keywords": ", ".join(row["keywords"])} for row in rows])
        write_trend_files(folder, run.trends, self.topics, self.subtopics, self.options.language)
        save_model(run.model, folder / "model.npz")
        save_history(folder / HISTORY_FILE, run, self.past.origins)
        with self.engine.progress.stage("report"):
            write_report(folder / "report.html", run, self.parameters)

    def _record(self, folder: str | os.PathLike[str]) -> dict[str, Any]:
        run = self.run
        sizes = {"terms": len(run.model.vocabulary.terms), "clusters": run.model.n_clusters}
        return {
            "parameters": self.parameters,
            "batches": origin_records(self.past.origins, folder),
            CARRIED_ON: is_same_folder(self.past.folder, folder),
            "news": self.news,
            "versions": versions(run.model.form.encoder),
            "counts": run.counts | sizes | {"subtopics": len(self.subtopics)},
            "fit": run.fit and {"iterations": run.fit.n_iter, **run.fit.details},
            "choice_of_k": run.fit and run.fit.choice and dataclasses.asdict(run.fit.choice),
            "boilerplate": self.boilerplate,
            "repeated": self.repeated,
            "seconds": self.engine.progress.seconds,
        }

    def _write_assignments(self, folder: Path) -> None:
        if not (table_format := _table_format(self.options, self.engine, self.past)):
            return
        path = folder / f"assignments.{table_format}"
        earlier, is_ragged = self.past.rows, self.options.reading.keep_columns
        if isinstance(earlier, SavedRows):
            write_batches(path, table_format, with_kept_columns(self.columns), is_ragged)
            if earlier.put_before(path):
                return
        write_batches(path, table_format, self._rows(), is_ragged or earlier is not None)


def is_same_folder(folder: Folder | None, place: str | os.PathLike[str]) -> bool:
    return folder is not None and folder.path.resolve() == Path(place).resolve()


def _table_format(options: Options, engine: Engine, past: Past) -> str | None:
    return None if "assignments" in engine.facts and past.rows is None else options.format or "csv"


def results_folder(
    path: str | os.PathLike[str],
    source: Input,
    options: Options,
    engine: Engine,
    past: Past,
    tables: Sequence[str] = ("clusters.csv", "subtopics.csv", *TREND_FILES),
) -> OutputFiles:
    """Called before any work too, to refuse at once if the results could not be written."""
    table_format = _table_format(options, engine, past)
    require_writer(table_format or "")
    names = [
        *([f"assignments.{table_format}"] if table_format else []),
        *tables,
        "model.npz",
        HISTORY_FILE,
        "report.html",
    ]
    return OutputFiles(path, names, source.paths, renewed=[past.model_file] if past.model_file else [])
