"""`peakmeans evaluate`."""

import argparse
import dataclasses
import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from jobs.task.records import as_typed
from local_core.data.documents import Documents
from local_core.errors import InputError
from peakmeans.cli.labels import add_label_argument, label_read_options, labels_of, report_unscored, require_labels
from peakmeans.cli.reading import add_read_arguments
from peakmeans.cli.text_table import MEASURE_TITLES, text_table
from peakmeans.evaluation.hdfs_rows import rows_on_hdfs
from peakmeans.io.output.tables import FORMATS, as_spreadsheet_text
from peakmeans.io.reading.options import ReadOptions
from peakmeans.io.reading.reader import read_documents

if TYPE_CHECKING:
    from peakmeans.evaluation.metrics import Evaluation

_WIDEST_CONFUSION = 30
_REASONS = {
    "without_label": "have no label",
    "only_in_input": "are missing from the assignments",
    "only_in_assignments": "are missing from the input",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "assignments", metavar="ASSIGNMENTS", help="a file of assignments, a folder of results or of part files"
    )
    parser.add_argument("inputs", nargs="+", metavar="INPUT", help="the same files or folders that were clustered")
    add_label_argument(parser)
    parser.add_argument("--json", action="store_true", help="print JSON with exact values")
    add_read_arguments(parser)


def run(args: argparse.Namespace) -> None:
    assigned = _read_assignments(args.assignments)
    options = dataclasses.replace(label_read_options(args), skip_text=True)
    documents = Documents.concatenate(read_documents(args.inputs, options))
    renamed = rows_on_hdfs(assigned, args.inputs, options.input_format)
    documents.rows = [renamed.get(row, row) for row in documents.rows]
    labels = labels_of(documents)
    require_labels(labels, options)
    truth, clusters, unscored = _join(documents, labels, assigned)
    for kind, rows in unscored.items():
        report_unscored(rows, _REASONS[kind])
    from peakmeans.evaluation.metrics import evaluate

    evaluation = evaluate(truth, clusters)
    counts = {"scored": len(truth), **{kind: len(rows) for kind, rows in unscored.items()}}
    sys.stdout.write(_as_json(evaluation, counts) if args.json else _as_text(evaluation, counts))


def _read_assignments(path: str) -> dict[str, tuple[str, int]]:
    """The id and the cluster of each row. Rows and ids are spelled as in CSV, whatever the format."""
    inside = (Path(path) / name for name in (*(f"assignments.{ending}" for ending in FORMATS), "assignments"))
    path = str(next(filter(Path.exists, inside), path))
    assigned: dict[str, tuple[str, int]] = {}
    for batch in read_documents([path], ReadOptions(label_columns=("row", "cluster"), skip_text=True)):
        for place, given_id, cells in zip(batch.rows, batch.ids, batch.columns, strict=True):
            row, cluster = as_spreadsheet_text(as_typed(cells["row"])), as_typed(cells["cluster"]).strip()
            if not (cluster.removeprefix("-").isdecimal() and len(cluster) < 19):
                raise InputError(f'{place} has "{cluster[:40]}" for a cluster. Put a whole number there.')
            if row in assigned:
                raise InputError(f"{place} repeats the row {row}. Give the assignments of one run.")
            assigned[row] = as_spreadsheet_text(given_id), int(cluster)
    return assigned


def _join(
    documents: Documents, labels: list[str], assigned: dict[str, tuple[str, int]]
) -> tuple[list[str], list[int], dict[str, list[str]]]:
    """The class and the cluster of each row that has both, and the other rows by what they lack."""
    left, truth, clusters = dict(assigned), [], []
    unscored: dict[str, list[str]] = {kind: [] for kind in _REASONS}
    # An id that stands in another row shows that the input was sorted or edited after the run.
    known_ids = {given_id for given_id, _ in assigned.values()} - {""}
    for row, given_id, label in zip(documents.rows, map(as_spreadsheet_text, documents.ids), labels, strict=True):
        found = left.pop(as_spreadsheet_text(row), None)
        if found and found[0] != given_id and given_id in known_ids:
            raise InputError(
                f'{row} has the id "{given_id}", but was "{found[0]}" when it was clustered. '
                "Give the input as it was then, with the same --id-column."
            )
        if found and label:
            truth.append(label)
            clusters.append(found[1])
        else:
            unscored["without_label" if found else "only_in_input"].append(row)
    if not truth:
        raise InputError(
            f"No labelled row of the input is in the assignments: its rows look like {documents.rows[0]}, and theirs "
            f"like {next(iter(assigned))}. Give the files that were clustered, under the same names."
        )
    return truth, clusters, unscored | {"only_in_assignments": list(left)}


def _as_json(evaluation: "Evaluation", counts: dict[str, int]) -> str:
    result = {
        **evaluation.overall,
        "rows": counts,
        "classes": list(map(dataclasses.asdict, evaluation.classes)),
        "clusters": evaluation.clusters,
        "confusion": evaluation.confusion.tolist(),
    }
    return json.dumps(result, ensure_ascii=False) + "\n"


def _as_text(evaluation: "Evaluation", counts: dict[str, int]) -> str:
    unscored = sum(counts.values()) - counts["scored"]
    summary = [["rows scored", f"{counts['scored']:,}"], *([["rows not scored", f"{unscored:,}"]] if unscored else [])]
    summary += [[MEASURE_TITLES.get(name, name), f"{value:.4f}"] for name, value in evaluation.overall.items()]
    classes = [["class", "size", "cluster", "precision", "recall", "F"]] + [
        [
            score.label,
            f"{score.size:,}",
            str(score.cluster),
            *(f"{x:.4f}" for x in (score.precision, score.recall, score.f)),
        ]
        for score in evaluation.classes
    ]
    return "\n".join([text_table(summary), text_table(classes), text_table(_confusion_rows(evaluation))])


def _confusion_rows(evaluation: "Evaluation") -> list[list[object]]:
    """Classes by clusters. Too many clusters for a line are listed as their cells that are not 0."""
    rows = [(score.label, counts) for score, counts in zip(evaluation.classes, evaluation.confusion, strict=True)]
    if len(evaluation.clusters) <= _WIDEST_CONFUSION:
        return [["class \\ cluster", *evaluation.clusters], *([label, *counts] for label, counts in rows)]
    cells = ([label, evaluation.clusters[at], counts[at]] for label, counts in rows for at in counts.nonzero()[0])
    return [["class", "cluster", "rows"], *cells]
