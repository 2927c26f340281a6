"""Score a run's assignments against the known classes of its input."""

import dataclasses
from collections.abc import Sequence
from pathlib import Path

from jobs.task.records import as_typed
from local_core.data.documents import Documents
from local_core.errors import InputError
from peakmeans.evaluation.hdfs_rows import rows_on_hdfs
from peakmeans.evaluation.labels import labels_of, report_unscored, require_labels
from peakmeans.evaluation.metrics import Evaluation, evaluate
from peakmeans.io.output.tables import FORMATS, as_spreadsheet_text
from peakmeans.io.reading.options import ReadOptions
from peakmeans.io.reading.reader import read_documents

_REASONS = {
    "without_label": "have no label",
    "only_in_input": "are missing from the assignments",
    "only_in_assignments": "are missing from the input",
}


def score_run(assignments: str, paths: Sequence[str], options: ReadOptions) -> tuple[Evaluation, dict[str, int]]:
    """The scores, and how many rows were scored or were left out for each reason."""
    assigned = _read_assignments(assignments)
    documents = Documents.concatenate(read_documents(paths, dataclasses.replace(options, skip_text=True)))
    renamed = rows_on_hdfs(assigned, paths, options.input_format)
    documents.rows = [renamed.get(row, row) for row in documents.rows]
    labels = labels_of(documents)
    require_labels(labels, options)
    truth, clusters, unscored = _join(documents, labels, assigned)
    for kind, rows in unscored.items():
        report_unscored(rows, _REASONS[kind])
    return evaluate(truth, clusters), {"scored": len(truth), **{kind: len(rows) for kind, rows in unscored.items()}}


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
