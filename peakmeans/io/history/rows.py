"""Read back the assignments that we wrote, so that they can be written again beside new rows or with new names."""

import csv
import itertools
import json
import shutil
import tempfile
import weakref
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from local_core.engine.stage import Columns
from local_core.topics.labelling import COLUMNS, as_columns
from local_core.topics.numbering import without_aside
from peakmeans.exports.tables import as_spreadsheet_text, require_writer

_ROWS_PER_BATCH = 4000
_TYPES: dict[str, Callable[[Any], Any]] = {
    "cluster": int,
    "subtopic": int,
    "score": float,
    "also": lambda cell: list(map(int, cell.split())),
    "unfamiliar": lambda cell: cell in (True, "True"),
}


def read_assignments(path: Path) -> Iterator[Columns]:
    """With the values that they were written from."""
    table_format = path.suffix.removeprefix(".")
    require_writer(table_format)
    return {"csv": _read_csv, "jsonl": _read_json, "parquet": _read_parquet, "xlsx": _read_xlsx}[table_format](path)


def _in_batches(rows: Iterator[Any]) -> Iterator[list[Any]]:
    return iter(lambda: list(itertools.islice(rows, _ROWS_PER_BATCH)), [])


def _typed(names: Sequence[str], rows: Iterator[Sequence[Any]], other: Callable[[Any], Any]) -> Iterator[Columns]:
    for batch in _in_batches(rows):
        columns = zip(names, zip(*batch, strict=True), strict=True)
        yield {name: list(map(_TYPES.get(name, other), cells)) for name, cells in columns}


def _without_apostrophe(cell: str) -> str:
    return cell[1:] if cell[:1] == "'" and as_spreadsheet_text(cell[1:]) == cell else cell


def _read_csv(path: Path) -> Iterator[Columns]:
    csv.field_size_limit(2**31 - 1)
    with path.open(encoding="utf-8-sig", newline="") as file:
        rows = csv.reader(file)
        yield from _typed(list(map(_without_apostrophe, next(rows))), rows, _without_apostrophe)


def _read_json(path: Path) -> Iterator[Columns]:
    with path.open("rb") as file:
        yield from map(as_columns, _in_batches(map(json.loads, file)))


def _read_parquet(path: Path) -> Iterator[Columns]:
    import pyarrow.parquet as pq

    with pq.ParquetFile(path) as file:
        yield from (batch.to_pydict() for batch in file.iter_batches(_ROWS_PER_BATCH))


def _read_xlsx(path: Path) -> Iterator[Columns]:
    from python_calamine import CalamineWorkbook

    with CalamineWorkbook.from_path(path) as workbook:
        rows = iter(workbook.get_sheet_by_index(0, load_merged_cells=False).to_python())
    yield from _typed(list(map(str, next(rows))), rows, lambda cell: cell)


class SavedRows:
    """A private copy of a file of assignments, which outlasts that file's replacement."""

    def __init__(self, path: Path) -> None:
        folder = tempfile.mkdtemp()
        weakref.finalize(self, shutil.rmtree, folder, ignore_errors=True)
        self._path = Path(shutil.copy(path, folder))

    def __iter__(self) -> Iterator[Columns]:
        return read_assignments(self._path)

    def put_before(self, path: Path) -> bool:
        """Copy the bytes in front of another file's rows, which is far quicker than writing them again.

        False, and nothing is done, unless both are text files with the same columns.
        """
        if path.suffix != self._path.suffix or path.suffix not in (".csv", ".jsonl"):
            return False
        joined = path.with_name(f"joined{path.suffix}")
        with self._path.open("rb") as earlier, path.open("rb") as later:
            if path.suffix == ".csv" and not _skip_equal_headers(earlier, later):
                return False
            shutil.copyfile(self._path, joined)
            with joined.open("ab") as file:
                shutil.copyfileobj(later, file)
        joined.replace(path)
        return True


def _skip_equal_headers(one: BinaryIO, other: BinaryIO) -> bool:
    header = one.readline()
    return header == other.readline() and header.count(b'"') % 2 == 0  # A column's name may hold a line break.


@dataclass
class EditedRows:
    """Assignments after their topics were named, merged or dropped, without the documents to ask again."""

    batches: Iterable[Columns]
    numbers: np.ndarray
    parts: np.ndarray
    names: list[str]

    def __iter__(self) -> Iterator[Columns]:
        numbers, parts = (np.append(without_aside(table), -1).tolist() for table in (self.numbers, self.parts))
        for batch in self.batches:
            clusters = [numbers[cluster] for cluster in batch["cluster"]]
            edited: Columns = {
                "cluster": clusters,
                "score": [score * (cluster >= 0) for score, cluster in zip(batch["score"], clusters, strict=True)],
                "also": [
                    [
                        other
                        for other in dict.fromkeys(numbers[old] for old in also)
                        if -1 not in (other, own) and other != own
                    ]
                    for also, own in zip(batch["also"], clusters, strict=True)
                ],
            }
            if "subtopic" in batch:
                edited["subtopic"] = [parts[part] for part in batch["subtopic"]]
            if any(self.names):
                edited["topic"] = [self.names[cluster] if cluster >= 0 else "" for cluster in clusters]
            columns = {name: cells for name, cells in batch.items() if name != "topic"} | edited
            yield {name: columns[name] for name in COLUMNS if name in columns} | columns
