"""The selected documents as a table to download."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from local_core.engine.stage import Columns
from local_core.errors import InputError
from peakmeans.exports.tables import write_batches
from peakmeans.workbench.editions import Edition
from peakmeans.workbench.workbench import Workbench

_ROWS_PER_BATCH = 4000


def export_table(workbench: Workbench, edition: Edition, positions: np.ndarray, table_format: str) -> bytes:
    with tempfile.TemporaryDirectory(dir=workbench.places.cache) as scratch:
        path = Path(scratch) / f"documents.{table_format}"
        try:
            write_batches(path, table_format, _batches(workbench, edition, positions))
        except InputError as error:
            raise InputError(str(error).replace("Choose another --format", "Export as CSV")) from None
        return path.read_bytes()


def _batches(workbench: Workbench, edition: Edition, positions: np.ndarray) -> Iterator[Columns]:
    catalogue, labels = edition.catalogue, edition.labels
    names = [*edition.topic_labels, ""]
    for start in range(0, max(len(positions), 1), _ROWS_PER_BATCH):
        chosen = positions[start : start + _ROWS_PER_BATCH]
        batch: Columns = {
            "row": [catalogue.rows[at] for at in chosen],
            "id": [catalogue.ids[at] for at in chosen],
            "cluster": labels.clusters[chosen].tolist(),
            "topic": [names[cluster] for cluster in labels.clusters[chosen]],
            "score": labels.scores[chosen].tolist(),
        }
        if edition.n_subtopics:
            batch["subtopic"] = labels.subtopics[chosen].tolist()
        if catalogue.timeline:
            batch["date"] = [catalogue.day_of(at) for at in chosen]
        if edition.texts != "none" and not workbench.keeps_no_text:
            batch["text" if edition.texts == "whole" else "preview"] = [
                *map(workbench.index.text, catalogue.texts[chosen])
            ]
        taken = {name: f"input_{name}" if name in batch else name for name in catalogue.groups}
        groups = [{taken[name]: value for name, value in catalogue.groups_of(at).items()} for at in chosen]
        yield batch | {name: [values.get(name) for values in groups] for name in taken.values()}
