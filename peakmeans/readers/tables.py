"""Rows of cells as records."""

import re
from collections.abc import Iterator, Sequence
from itertools import count, dropwhile, takewhile, zip_longest
from typing import Any

from local_core.errors import InputError
from peakmeans.readers.columns import count_words, distinct_names, is_number, peek
from peakmeans.readers.headers import (
    FAMILIAR_NAMES,
    Header,
    Row,
    commonest,
    find_header,
    is_header_again,
    starts_with_text,
    trimmed,
)
from peakmeans.readers.records import Record, as_typed, column_key
from peakmeans.readers.sources import Notices, ReadOptions

_MAX_NOTES = 5
_MAX_GAP = 1000
"""More empty rows than this lead to a stray cell."""
_TOTALS = {"Total", "TOTAL", "Grand Total", "Sum", "合计", "总计", "合計", "總計"}
_JIRA_STAMP = re.compile(r"\A\d[^;\n]{5,20} \d\d?:\d\d[^;\n]{0,6};[^;\s]*;")
"""The time and the author, which Jira puts before each comment."""


def table_records(
    rows: Iterator[Row],
    options: ReadOptions,
    notices: Notices,
    delimiter: str | None = None,
    column_numbers: Sequence[int] | None = None,
) -> Iterator[tuple[int, Record]]:
    """`column_numbers` are those of a sheet whose table does not start in column A."""
    head, rows = peek(rows, lambda row: sum(len(as_typed(cell)) for cell in row[1]))
    filled = [(number, cells) for number, row in head if (cells := trimmed(row))]
    if not filled:
        return
    header = find_header(filled, options, notices)
    known = set(map(column_key, header.cells))
    below = (row for number, row in head if number >= header.start and _has_content(row))
    data = list(takewhile(lambda row: known.isdisjoint(row) or not is_header_again(trimmed(row), known), below))
    if _lacks_name_for_row_names(header, data):
        header.cells.insert(0, "")
    width = _width(header, len(dict(head).get(header.number, ())), data, delimiter)
    has_row_names = all(row[0] != "" for row in data)
    names = _column_names(header.cells, width, column_numbers, has_row_names)
    body = without_empty_rows(dropwhile(lambda row: row[0] < header.start, rows), keep_gaps=width == 1)
    if width == 1:
        yield from ((number, {names[0]: _rejoined(cells, delimiter)}) for number, cells in body)
        return
    above = [cells for number, cells in filled if number < header.start and number != header.number]
    signs = {
        spelling
        for cells in [header.cells, *above, FAMILIAR_NAMES]
        for cell in cells
        if cell
        for spelling in _spellings(cell)
    }
    signs |= _TOTALS
    layouts = {tuple(map(column_key, dict(filled).get(header.number, ()))): names}
    stamped = _jira_comments(names)
    shape = _Shape(data, delimiter, notices)
    for number, cells in body:
        # Joined exports repeat the header, and what stands around it.
        if not signs.isdisjoint(cells) and (texts := trimmed(cells)):
            if texts in above:
                continue
            if texts[0] in _TOTALS and all(is_number(text) for text in texts[1:] if text):
                notices.doubt(number, "a row of totals, which is kept like any other")
            if is_header_again(texts, known):
                layout = tuple(map(column_key, texts))
                if layout not in layouts:
                    notices.announce(f"row {number} is another header, and the rows below it follow that one")
                    layouts[layout] = _column_names(texts, len(cells), column_numbers, has_row_names)
                names = layouts[layout]
                stamped = _jira_comments(names)
                continue
        if len(cells) == len(names) and not shape.loose_lines:
            record: Record = dict(zip(names, cells))  # noqa: B905 (the keyword would slow reading by a tenth)
        else:
            record = shape.record(number, cells, names)
        for name in stamped:
            record[name] = _JIRA_STAMP.sub("", as_typed(record.get(name)))
        yield number, record


class _Shape:
    """Deals with rows that have more or fewer cells than the header."""

    def __init__(self, data: Sequence[list[Any]], delimiter: str | None, notices: Notices) -> None:
        self._delimiter, self._notices = delimiter, notices
        self._usual_width = commonest([len(row) for row in data] or [0])
        self._starts_with_text = starts_with_text([row for row in data if len(row) > 1])
        self.loose_lines: list[int] = []
        """Sentences with no cells beside them. A few under the table are notes, and any others are lost texts."""

    def record(self, number: int, cells: list[Any], names: Sequence[str]) -> Record:
        name, notices = self._notices.name, self._notices
        if self.loose_lines and (len(cells) > 1 or len(self.loose_lines) >= _MAX_NOTES):
            error = InputError(
                f"{name}, row {self.loose_lines[0]} has one cell, but the table has {len(names)} columns. "
                f"Add the missing {self._delimiter!r}, or put quotes around a text of several lines."
            )
            self.loose_lines.clear()
            notices.fault(error)
        if self._delimiter and trimmed(cells[len(names) :]):
            return notices.fault(
                InputError(
                    f"{name}, row {number} has {len(cells)} cells, but the table has {len(names)} columns. "
                    f"Put quotes around cells that contain {self._delimiter!r}."
                )
            )
        if len(cells) < min(len(names), self._usual_width):
            notices.doubt(number, "fewer cells than the table has columns, so the text may be missing or cut")
            if self._delimiter and len(cells) == 1 and not self._starts_with_text and count_words(cells[0]) >= 4:
                self.loose_lines.append(number)
        return dict(zip_longest(names, cells[: len(names)], fillvalue=""))


def without_empty_rows(rows: Iterator[Row], keep_gaps: bool) -> Iterator[Row]:
    """In a single column, a gap between rows is an empty document. Elsewhere it is only spacing."""
    previous = None
    for number, cells in rows:
        if (cells and cells[0] and str(cells[0]).strip()) or _has_content(cells):  # The first test is faster.
            if keep_gaps and previous is not None and 1 < number - previous <= _MAX_GAP:
                yield from ((gap, [""]) for gap in range(previous + 1, number))
            previous = number
            yield number, cells


def _has_content(cells: Sequence[Any]) -> bool:
    return any(not isinstance(cell, str) or cell.strip() for cell in cells)


def _rejoined(cells: list[Any], delimiter: str | None) -> Any:
    """In a single column, a delimiter is part of the text."""
    return cells[0] if len(cells) == 1 else f"{delimiter or ''} ".join(trimmed(cells))


def _spellings(name: str) -> set[str]:
    return {name, name + " ", name.lower(), name.upper(), name.title()}


def _jira_comments(names: Sequence[str]) -> list[str]:
    return [name for name in names if re.fullmatch(r"Comment( \d+)?", name)] if "Issue key" in names else []


def _lacks_name_for_row_names(header: Header, data: Sequence[list[Any]]) -> bool:
    """R writes a header that is one cell short, above rows that start with their number."""
    is_short = len(header.cells) > 1 and header.cells[0] and "id" not in map(column_key, header.cells)
    rows = ((len(trimmed(row)), row[0]) == (len(header.cells) + 1, str(n)) for n, row in enumerate(data[:5], 1))
    return bool(is_short and data) and all(rows) and {len(row) for row in data} == {len(header.cells) + 1}


def _width(header: Header, header_width: int, data: Sequence[list[Any]], delimiter: str | None) -> int:
    named = max(header_width, len(header.cells))
    widths = [len(row) for row in data] or [named]
    if not delimiter:
        return max(named, *widths)
    if len(header.cells) == 1:
        return 1 if named == 1 or not any(trimmed(row[1:]) for row in data) else named
    if not header.cells:  # Sentences, only some of which have a comma, are one column.
        return 1 if delimiter == "," and 1 in widths and starts_with_text(data) else commonest(widths)
    # Cells under no name are a column if most rows have them, unless they go on with a sentence that a comma cut.
    words = [count_words(row[named]) for row in data if len(row) > named and count_words(row[named - 1]) >= 1]
    return named if sum(words) > len(data) else max(named, commonest(widths))


def _column_names(header: Sequence[str], width: int, numbers: Sequence[int] | None, has_row_names: bool) -> list[str]:
    if len(header) > 1 and not header[0] and has_row_names and "id" not in map(column_key, header):
        header = ["id", *header[1:]]  # pandas and R leave the row names unnamed
    return distinct_names([*header, *[""] * (width - len(header))], numbers or count(1))
