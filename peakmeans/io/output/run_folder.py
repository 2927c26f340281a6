"""Write a run's results into its folder."""

import dataclasses
import platform
from collections.abc import Iterable, Sequence
from importlib import metadata
from typing import Any

import local_core
from local_core.engine.progress import Progress, log
from local_core.model.labelling import ResultRow
from local_core.pipeline import Outcome
from peakmeans.io.model_file import save_model
from peakmeans.io.output.files import OutputFolder
from peakmeans.io.output.tables import require_writer, write_table
from peakmeans.io.output.topic_table import print_topics, topic_rows
from peakmeans.report import write_report

_LIBRARIES = ("numpy", "scipy", "rjieba", "jieba", "PyStemmer", "OpenCC")
"""Those whose version can change a label."""


class RunFolder:
    def __init__(self, path: str, inputs: Sequence[str], table_format: str | None, ragged: bool) -> None:
        """`table_format` is None if the assignments are written elsewhere."""
        self._format, self._ragged = table_format, ragged
        require_writer(table_format or "")
        tables = [f"assignments.{table_format}"] if table_format else []
        self._folder = OutputFolder(path, [*tables, "clusters.csv", "model.npz", "report.html"], inputs)

    def write(
        self, outcome: Outcome, rows: Iterable[ResultRow], parameters: dict[str, Any], progress: Progress
    ) -> None:
        record = {"parameters": parameters, **_facts(outcome), "seconds": progress.seconds}
        topics = topic_rows(outcome.model, outcome.showcase)
        with self._folder.writing(record) as drafts:
            with progress.stage("tables"):
                if self._format:
                    write_table(drafts / f"assignments.{self._format}", self._format, rows, self._ragged)
                write_table(drafts / "clusters.csv", "csv", topics)
                save_model(outcome.model, drafts / "model.npz")
            with progress.stage("report"):
                write_report(drafts / "report.html", outcome, parameters)
        _announce(outcome)
        print_topics(topics)
        log.info("The results are in %s; open report.html first.", self._folder.path)


def _facts(outcome: Outcome) -> dict[str, Any]:
    fit = outcome.fit
    versions = {"peakmeans": local_core.__version__, "python": platform.python_version()}
    return {
        "versions": versions | {name: metadata.version(name) for name in _LIBRARIES},
        "counts": {
            "documents": outcome.n_documents,
            "distinct": outcome.n_distinct,
            "without_terms": outcome.n_without_terms,
            "unassigned": outcome.n_unassigned,
            "terms": len(outcome.model.vocabulary.terms),
            "clusters": outcome.model.n_clusters,
        },
        "fit": fit and {"iterations": fit.n_iter, **fit.details},
        "choice_of_k": fit and fit.choice and dataclasses.asdict(fit.choice),
    }


def _announce(outcome: Outcome) -> None:
    choice = outcome.fit and outcome.fit.choice
    if choice and choice.has_topics and choice.runners_up:
        log.info(
            "Chose %d topics (clarity %.2f, from 0 for a tie to 1). Runners-up, to try with -k: %s.",
            outcome.model.n_clusters,
            choice.clarity,
            ", ".join(map(str, choice.runners_up)),
        )
    if outcome.n_without_terms:
        log.info("Documents that are empty or have only very rare words (cluster -1): %d.", outcome.n_without_terms)
    if outcome.n_unassigned > outcome.n_without_terms:
        log.info("Documents set aside as outliers (cluster -1): %d.", outcome.n_unassigned - outcome.n_without_terms)
