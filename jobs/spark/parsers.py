"""From a row as Spark hands it over to a record."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import orjson

from jobs.spark.frames import Unreadable
from jobs.task.lines import LineFormat
from jobs.task.records import DAMAGE, MARK_DAMAGE, Record, column_key, undecodable
from local_core.errors import InputError


@dataclass(frozen=True)
class TableParser:
    """The payloads are the text columns, and then those to which the text may have moved in some files."""

    text_columns: tuple[str, ...]
    rivals: tuple[str, ...]
    typed: tuple[str, ...]
    """Truth values and fractions that name groups. Spark writes `true` and `5.0`, and our readers `True` and `5`."""
    keep_going: bool

    @cached_property
    def text_fields(self) -> tuple[str, ...]:
        """Where a record has its texts. The columns themselves may be kept too, in their own types."""
        return tuple(f"\0{name}" for name in self.text_columns)

    def __call__(self, payloads: list[bytes], cells: Record, row: str, is_first: bool) -> Record:
        for name in self.typed:
            with suppress(orjson.JSONDecodeError):  # null, NaN and infinity stay as they are
                cells[name] = orjson.loads(cells[name])
        texts = [payload.decode(errors=MARK_DAMAGE) for payload in payloads[: len(self.text_columns)]]
        if not any(texts):
            for rival, payload in zip(self.rivals, payloads[len(texts) :], strict=True):
                if payload:
                    raise Unreadable(f'{row} has its text in "{rival}", not "{self.text_columns[0]}".', cells)
        if any(DAMAGE in text for text in texts):
            if not self.keep_going:
                raise Unreadable(str(undecodable(row, "utf-8")), cells)
            texts = [text.replace(DAMAGE, "\ufffd") for text in texts]
        return cells | dict(zip(self.text_fields, texts, strict=True))


@dataclass(frozen=True)
class LineParser:
    """The one payload is a line, which is read as on Hadoop."""

    line_format: LineFormat

    def __call__(self, payloads: list[bytes], cells: Record, row: str, is_first: bool) -> Record | None:
        [line] = payloads
        if self.line_format.is_json and not line.strip():
            return None
        try:
            record = self.line_format.record(line, row) | cells
        except InputError as error:
            raise Unreadable(str(error), cells) from None
        wanted = self.line_format.text_columns
        if wanted[0] not in record and set(map(column_key, wanted)).isdisjoint(map(column_key, record)):
            raise Unreadable(f'{row} has no field "{wanted[0]}".', record)
        return record
