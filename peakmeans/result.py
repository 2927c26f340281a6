"""What a use case gives back, and the folder of results that it writes."""

import dataclasses
import functools
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from local_core.data.block_maker import PREVIEW_LENGTH
from local_core.engine.stage import Engine
from local_core.errors import InputError
from local_core.model.labelling import Label, as_rows
from local_core.model.summary import typical_documents
from local_core.model.table import TopicTable, subtopic_rows, topic_rows
from local_core.pipeline import Run
from peakmeans.fitted import FittedModel
from peakmeans.io.inputs import Input
from peakmeans.io.model_file import save_model, versions
from peakmeans.io.output.assignments import with_kept_columns
from peakmeans.io.output.files import OutputFiles
from peakmeans.io.output.tables import require_writer, write_batches, write_table
from peakmeans.io.output.trend_files import TREND_FILES, group_columns, trend_columns, trend_files, write_trend_files
from peakmeans.options import Options
from peakmeans.report import write_report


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
    model : FittedModel
        It labels new documents, and can be edited and saved.
    boilerplate, repeated : list of dict
        The passages that were ignored, and the messages that were set apart; see docs/boilerplate.md.
    """

    def __init__(self, run: Run, engine: Engine, source: Input, options: Options, edited: Path | None = None) -> None:
        """`edited` is the file of the model that this one was made from."""
        self.columns = engine.label(Label(run.model, previews=not options.no_text), run.data)
        self.run = run.without_text() if options.no_text else run
        self._engine, self._source, self._options, self._edited = engine, source, options, edited
        method = {"method": run.model.method, **run.model.parameters}
        self.parameters = {"inputs": list(source.paths), **method, **options.record(), **engine.facts}
        self.parameters |= {"edited_from": edited} if edited else {}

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
        if place := self._engine.facts.get("assignments"):
            raise InputError(f"The assignments stayed on the cluster, in {place}.")
        return list(as_rows(with_kept_columns(self.columns)))

    @functools.cached_property
    def model(self) -> FittedModel:
        return FittedModel.of(self.run.model, self.columns)

    def write(self, folder: str | os.PathLike[str]) -> None:
        """Write the files that `peakmeans cluster` writes."""
        run, progress, table_format = self.run, self._engine.progress, _table_format(self._options, self._engine)
        record: dict[str, object] = {
            "parameters": self.parameters,
            "versions": versions(run.model.form.encoder),
            "counts": run.counts
            | {
                "terms": len(run.model.vocabulary.terms),
                "clusters": run.model.n_clusters,
                "subtopics": len(self.subtopics),
            },
            "fit": run.fit and {"iterations": run.fit.n_iter, **run.fit.details},
            "choice_of_k": run.fit and run.fit.choice and dataclasses.asdict(run.fit.choice),
            "boilerplate": self.boilerplate,
            "repeated": self.repeated,
            "seconds": progress.seconds,
        }
        tables = {"clusters.csv": self.topics} | ({"subtopics.csv": self.subtopics} if self.subtopics else {})
        names = [*tables, *trend_files(run.trends)]
        files = results_folder(folder, self._source, self._options, self._engine, self._edited, names)
        with files.writing(record) as drafts:
            with progress.stage("tables"):
                if table_format:
                    batches, is_ragged = with_kept_columns(self.columns), self._options.reading.keep_columns
                    write_batches(drafts / f"assignments.{table_format}", table_format, batches, is_ragged)
                for name, rows in tables.items():
                    write_table(drafts / name, "csv", [row | {"keywords": ", ".join(row["keywords"])} for row in rows])
                write_trend_files(drafts, run.trends, self.topics, self.subtopics, self._options.language)
                save_model(run.model, drafts / "model.npz")
            with progress.stage("report"):
                write_report(drafts / "report.html", run, self.parameters)


def _table_format(options: Options, engine: Engine) -> str | None:
    return None if "assignments" in engine.facts else options.format or "csv"


def results_folder(
    path: str | os.PathLike[str],
    source: Input,
    options: Options,
    engine: Engine,
    edited: Path | None = None,
    tables: Sequence[str] = ("clusters.csv", "subtopics.csv", *TREND_FILES),
) -> OutputFiles:
    """Called before any work too, to refuse at once if the results could not be written."""
    table_format = _table_format(options, engine)
    require_writer(table_format or "")
    names = [*([f"assignments.{table_format}"] if table_format else []), *tables, "model.npz", "report.html"]
    return OutputFiles(path, names, source.paths, renewed=[edited] if edited else [])
