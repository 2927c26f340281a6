"""The lines of a delimited table on HDFS as records."""

import csv
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass

from jobs.task.records import MAX_DOCUMENT_CHARACTERS, Fields, Record, column_key
from local_core.errors import InputError

Line = tuple[str, str]
"""A row's name, and the line without its ending."""

HIVE_DELIMITER, _HIVE_NULL = "\x01", "\\N"


@dataclass(frozen=True)
class TableLayout:
    """What the first file showed."""

    delimiter: str
    names: tuple[str, ...]
    escape: str | None = None
    header: tuple[str, ...] = ()
    """Its cells as `column_key` spells them; none if the files have no header."""
    header_row: int = 0
    first_row: int = 1
    """Where the data starts, below any titles and the header."""
    spans_lines: bool = False
    """A quoted cell may hold line breaks."""

    @property
    def needs_whole_files(self) -> bool:
        """A task that started in the middle of a file would not know its header, or whether it is inside quotes."""
        return self.spans_lines or self.first_row > 1

    def records(self, lines: Iterator[Line], fields: Fields) -> Iterator[tuple[str, Record | InputError]]:
        names, header, lacking = self.names, self.header, None
        splitter = _Splitter(lines, self)
        for number, (row, cells) in enumerate(splitter, 1):
            if number == self.header_row and (header := header_key(cells)) != self.header:
                names = tuple(cell.strip() for cell in cells)
                splitter.width, lacking = len(names), _lacking_column(header, fields)
                if lacking:  # Then it may be no header at all, and must not vanish.
                    yield row, InputError(f'{row} is not a header with the column "{lacking}".')
            if number < self.first_row or not any(map(str.strip, cells)) or _is_again(header, cells):
                continue
            if lacking:
                yield row, InputError(f'{row} is in a file without the column "{lacking}".')
            elif len(names) == 1:
                yield row, {names[0]: self.delimiter.join(cells)}
            elif _fits(cells, len(names)):
                yield row, {name: None if cell == _HIVE_NULL else cell for name, cell in zip(names, cells)}  # noqa: B905
            else:
                yield row, InputError(f"{row} has {len(cells)} cells, but the table has {len(names)} columns.")


def header_key(cells: list[str]) -> tuple[str, ...]:
    keys = list(map(column_key, cells))
    while keys and not keys[-1]:
        keys.pop()
    return tuple(keys)


def _is_again(header: tuple[str, ...], cells: list[str]) -> bool:
    """Files that were joined repeat their header."""
    return bool(header) and column_key(cells[0][:1000]) == header[0] and header_key(cells) == header


def _lacking_column(header: tuple[str, ...], fields: Fields) -> str | None:
    if set(header).isdisjoint(map(column_key, fields.text_columns)):
        return fields.text_columns[0]
    return fields.id_column if fields.id_column and column_key(fields.id_column) not in header else None


def _fits(cells: list[str], width: int) -> bool:
    return len(cells) == width or (len(cells) > width and not any(cells[width:]))


class _Splitter:
    """Cuts lines into cells. Where quoting makes no row of a line, its quotes are only characters."""

    def __init__(self, lines: Iterator[Line], layout: TableLayout) -> None:
        csv.field_size_limit(max(csv.field_size_limit(), MAX_DOCUMENT_CHARACTERS))
        self._lines, self._layout, self.width = lines, layout, len(layout.names)
        self._ahead: deque[Line] = deque()
        # Spark writes a quote inside a cell as \" and other programs as "". The first file may have had neither.
        self._escapes = (layout.escape, None if layout.escape else "\\")

    def __iter__(self) -> Iterator[tuple[str, list[str]]]:
        delimiter = self._layout.delimiter
        while self._ahead or self._look_ahead():
            row, line = self._ahead[0]
            quoted = self._quoted_row() if '"' in line and delimiter != HIVE_DELIMITER else None
            cells, n_lines = quoted or ([cell.lstrip(" ") for cell in line.split(delimiter)], 1)
            for _ in range(n_lines):
                self._ahead.popleft()
            yield row, cells

    def _look_ahead(self) -> bool:
        if line := next(self._lines, None):
            self._ahead.append(line)
        return line is not None

    def _feed(self, taken: list[str]) -> Iterator[str]:
        while not taken or (self._layout.spans_lines and (len(taken) < len(self._ahead) or self._look_ahead())):
            taken.append(self._ahead[len(taken)][1])
            yield taken[-1] + "\n"

    def _quoted_row(self) -> tuple[list[str], int] | None:
        """The cells of the row that starts at the next line, and its number of lines."""
        delimiter, fallback = self._layout.delimiter, None
        for escape in self._escapes:
            taken: list[str] = []
            feed = self._feed(taken)
            try:
                cells = next(
                    csv.reader(feed, delimiter=delimiter, escapechar=escape, skipinitialspace=True, strict=True)
                )
            except csv.Error:
                continue
            # Tabs are rare in text, so lines that each have a row's worth of them are rows with stray quotes.
            are_rows = delimiter == "\t" and all(line.count("\t") == self.width - 1 > 0 for line in taken)
            if _fits(cells, self.width) and not (are_rows and len(taken) > 1):
                return cells, len(taken)
            if len(taken) == 1 and not are_rows:
                fallback = fallback or (cells, 1)
        return fallback
