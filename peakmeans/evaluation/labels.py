"""The known classes that `evaluate` and `compare` score against."""

import dataclasses
from collections.abc import Sequence
from pathlib import Path

from jobs.task.records import as_typed
from local_core.data.documents import Documents
from local_core.engine.progress import log
from local_core.errors import InputError
from peakmeans.io.reading.options import ReadOptions


def with_labels(options: ReadOptions, paths: Sequence[str], label_column: str | None) -> ReadOptions:
    """Keeping the column also stops it from being taken for a dimension of vectors."""
    default = "folder" if all(Path(path).is_dir() for path in paths) else "label"
    return dataclasses.replace(options, label_columns=(label_column or default,))


def labels_of(documents: Documents) -> list[str]:
    """Each document's class, or an empty string."""
    return [" ".join(as_typed(cell).split()) for columns in documents.columns for cell in columns.values()]


def require_labels(labels: Sequence[str], options: ReadOptions) -> None:
    if not any(labels):
        raise InputError(
            f'The column "{options.label_columns[0]}" is empty in every row. Name another with --label-column, '
            "or put the files of each class in a sub-folder."
        )


def report_unscored(rows: Sequence[str], reason: str) -> None:
    if rows:
        examples = ", ".join(rows[:3]) + (", ..." if len(rows) > 3 else "")
        log.warning("warning: rows that are not scored, as they %s: %s (%s)", reason, f"{len(rows):,}", examples)
