"""Rows of cells as records: which row is the header, and which rows are data."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import zip_longest
from typing import Any

from jobs.task.records import Record, as_text, as_typed, column_key
from local_core.errors import InputError
from peakmeans.io.reading.columns import count_words
from peakmeans.io.reading.options import ReadOptions
from peakmeans.io.reading.sources import Announce
from peakmeans.io.reading.streams import peek

Row = tuple[int, list[Any]]

_MAX_TITLE_ROWS = 20
_USUAL_NAMES = {"id", "text", "content", "body", "comment", "review", "message", "文本", "内容", "正文", "评论", "评价"}
_DIGIT = re.compile(r"\d")


def table_records(
    rows: Iterator[Row], name: str, options: ReadOptions, announce: Announce, delimiter: str | None = None
) -> Iterator[tuple[int, Record]]:
    head, rows = peek(rows, lambda row: sum(len(as_typed(cell)) for cell in row[1]))
    filled = [(number, cells) for number, row in head if (cells := _trimmed(row))]
    if not filled:
        return
    start, header = _find_header(filled, name, options)
    if options.header_row is None:
        if filled[0][0] < start - bool(header):
            announce(f"the table starts at row {start - bool(header)} (--header-row changes this)")
        if not header:
            announce("no header, so the columns are named 1, 2, ... (--header-row changes this)")
    widths = [len(row) for number, row in head if number >= start and row] or [0]
    width = max(widths)
    if delimiter:
        # Cells under no name are a column if most rows have them, and otherwise the sign of an unquoted delimiter.
        width = 1 if len(header) == 1 else _commonest(widths)
    names = _column_names(header, max(width, len(header)))
    for number, cells in without_empty_rows((row for row in rows if row[0] >= start), keep_gaps=len(names) == 1):
        if len(cells) > len(names) and delimiter:
            if len(names) == 1:
                cells = [f"{delimiter} ".join(cells)]
            elif _trimmed(cells[len(names) :]):
                raise InputError(
                    f"{name}, row {number} has {len(cells)} cells, but the table has {len(names)} columns. "
                    f"Put quotes around cells that contain {delimiter!r}."
                )
        if cells != header or len(names) == 1:  # joined exports repeat the header
            yield number, dict(zip_longest(names, cells[: len(names)], fillvalue=""))


def without_empty_rows(rows: Iterator[Row], keep_gaps: bool) -> Iterator[Row]:
    """In a single column, a gap between rows is an empty document. Elsewhere it is only spacing."""
    previous = None
    for number, cells in rows:
        if _has_content(cells):
            if keep_gaps and previous is not None:
                yield from ((gap, [""]) for gap in range(previous + 1, number))
            previous = number
            yield number, cells


def _has_content(cells: Sequence[Any]) -> bool:
    for cell in cells:  # noqa: SIM110 (a generator would take a tenth of the time of reading)
        if type(cell) is not str or (cell and not cell.isspace()):
            return True
    return False


def _trimmed(cells: Sequence[Any]) -> list[str]:
    texts = [as_typed(cell).strip() for cell in cells]
    while texts and not texts[-1]:
        texts.pop()
    return texts


def _commonest(widths: Sequence[int]) -> int:
    counts = Counter(widths)
    return max(counts, key=lambda width: (counts[width], width))


def _find_header(filled: Sequence[Row], name: str, options: ReadOptions) -> tuple[int, list[str]]:
    """The number of the first row of data, and the header's cells, if there is a header."""
    if options.header_row is not None:
        header = dict(filled).get(options.header_row, [])
        if options.header_row and not header:
            raise InputError(f"{name} has no header in row {options.header_row}. Check --header-row.")
        return options.header_row + 1, header
    top = filled[:_MAX_TITLE_ROWS]
    named = (*options.text_columns, *options.label_columns, options.id_column or "")
    wanted = {column_key(column) for column in named if column and not column.isdigit()}
    number, cells = max(top, key=lambda row: len(wanted.intersection(map(column_key, row[1]))))
    if wanted.intersection(map(column_key, cells)):
        return number + 1, cells
    width = _commonest([len(cells) for _, cells in filled])
    for index, (number, cells) in enumerate(top):
        below = [row for _, row in filled[index + 1 : index + 50]]
        if _USUAL_NAMES.issuperset(map(column_key, cells)):
            return number + 1, cells
        # Titles and notes are narrower than the table, and a row of group headings has gaps that the header fills.
        is_grouping = (
            "" in cells[1:] and below and cells.count("") > below[0].count("") and _is_header(below[0], below[1:])
        )
        if len(cells) >= width and not is_grouping:
            return (number + 1, cells) if _is_header(cells, below) else (number, [])
    return filled[0][0], []


def _is_header(cells: Sequence[str], below: Sequence[Sequence[str]]) -> bool:
    """Whether a row differs in kind from the rows below it."""
    if _USUAL_NAMES.intersection(map(column_key, cells)):
        return True
    like_data = False
    for index, cell in enumerate(cells):
        column = [row[index] for row in below if index < len(row) and as_text(row[index])]
        if not cell or not column:
            continue
        if all(map(is_number, column)):
            if not is_number(cell):
                return True
            like_data = True
        elif all(_DIGIT.search(value) and count_words(value) <= 2 for value in column):  # dates and codes
            if not _DIGIT.search(cell):
                return True
            like_data = True
        like_data |= cell in column
    return not like_data and all(count_words(cell) <= 3 or cell.endswith(("?", "？", ":", "：")) for cell in cells)


def is_number(value: Any) -> bool:
    try:
        float(value)
    except (TypeError, ValueError, OverflowError):
        return False
    return True


def _column_names(header: Sequence[str], width: int) -> list[str]:
    """Columns without a name take their number, and a repeated name gets its column's number added."""
    if len(header) > 1 and not header[0] and "id" not in map(column_key, header):
        header = ["id", *header[1:]]  # pandas and R leave the row names unnamed
    names: dict[str, str] = {}
    for number, cell in zip_longest(range(1, width + 1), header):
        name = cell or str(number)
        while column_key(name) in names:
            name = f"{name} {number}"
        names[column_key(name)] = name
    return list(names.values())
