"""From the rows that Spark hands over to documents. A row that cannot be read keeps its place, and says why."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import orjson

from jobs.spark.frames import RawRow
from jobs.task.facets import Facets
from jobs.task.lines import LineFormat
from jobs.task.records import DAMAGE, MARK_DAMAGE, Fields, undecodable
from local_core.data.documents import Documents, is_full
from local_core.errors import InputError


@dataclass(frozen=True)
class LineReader:
    """The one payload is a line, which is read as on Hadoop."""

    line_format: LineFormat

    def __call__(self, file: str, rows: Iterator[RawRow]) -> Iterator[Documents]:
        lines: Iterator[tuple[Any, bytes]] = ((row.position, row.payloads[0]) for row in rows)
        return self.line_format.batches(lines, file)


@dataclass(frozen=True)
class TableReader:
    """The payloads are the text columns, and then the `rivals`."""

    fields: Fields
    facets: Facets = field(default_factory=Facets)
    kept: tuple[str, ...] = ()
    rivals: tuple[str, ...] = ()
    """Columns to which the text may have moved in some files."""
    typed: tuple[str, ...] = ()
    """Truth values and fractions that name groups. Spark writes `true` and `5.0`, and our readers `True` and `5`."""
    keep_going: bool = False

    def __call__(self, file: str, rows: Iterator[RawRow]) -> Iterator[Documents]:
        batch, characters = Documents(), 0
        for row in rows:
            characters += self._append(batch, f"{file}:{row.position}", row)
            if is_full(len(batch), characters):
                yield batch
                batch, characters = Documents(), 0
        if batch:
            yield batch

    def _append(self, batch: Documents, name: str, row: RawRow) -> int:
        """Add one document, and return about how many characters it holds."""
        try:
            text, problem = self._text(name, row.payloads), ""
        except InputError as error:
            text, problem = "", str(error)
        batch.rows.append(name)
        batch.ids.append(row.cells.get(self.fields.id_column or "") or "")
        batch.texts.append(text)
        batch.problems.append(problem)
        kept = {column: row.cells[column] for column in self.kept}
        batch.columns += [kept] if kept else []
        for column in self.typed:
            with suppress(orjson.JSONDecodeError):  # null, NaN and infinity stay as they are
                row.cells[column] = orjson.loads(row.cells[column])
        self.facets.append(batch, row.cells)
        return len(text) + sum(len(cell) for cell in kept.values() if cell)

    @cached_property
    def _text_fields(self) -> Fields:
        return Fields(self.fields.text_columns)

    def _text(self, name: str, payloads: list[bytes]) -> str:
        columns = self.fields.text_columns
        record = {column: cell.decode(errors=MARK_DAMAGE) for column, cell in zip(columns, payloads, strict=False)}
        _, text = self._text_fields.id_and_text(record, name)
        for rival, cell in zip(self.rivals, payloads[len(columns) :], strict=True):
            if cell and not text:
                raise InputError(f'{name} has its text in "{rival}", not "{columns[0]}".')
        if DAMAGE in text and not self.keep_going:
            raise undecodable(name, "utf-8")
        return text.replace(DAMAGE, "\ufffd")
