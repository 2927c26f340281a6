"""Which rows of a table are titles, which name the columns, and where the data starts."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from itertools import takewhile, zip_longest
from typing import Any

from local_core.errors import InputError
from peakmeans.readers.columns import count_words, is_number, names_text
from peakmeans.readers.records import as_text, as_typed, column_key
from peakmeans.readers.sources import Notices, ReadOptions

Row = tuple[int, list[Any]]
Cells = Sequence[str]

_MAX_TITLE_ROWS, _MAX_STACKED_ROWS, _ROWS_COMPARED = 20, 3, 100
_USUAL_NAMES = {"id", "text", "content", "body", "comment", "review", "message", "文本", "内容", "正文", "评论", "评价"}
FAMILIAR_NAMES = {*_USUAL_NAMES, "description", "label", "category", "date", "编号", "序号", "类别", "时间", "日期"}
_SIGN_OF_DATA = re.compile(r"\d|\w@\w|://")
_QUESTION_ENDS = ("?", "？", ":", "：")
_SURVEY_MARKS = ('{"ImportId"', "Open-Ended Response")
"""What Qualtrics and SurveyMonkey write under their column names."""


@dataclass
class Header:
    cells: list[str]
    """Empty for a table with no header."""
    start: int
    """The number of the first row that may hold data."""
    number: int = 0
    stacked: list[Row] = field(default_factory=list)
    """The rows under it that also describe the columns."""


def find_header(filled: Sequence[Row], options: ReadOptions, notices: Notices) -> Header:
    """`filled` are the table's first rows that are not empty, trimmed."""
    if options.header_row is not None:
        number, cells = options.header_row, dict(filled).get(options.header_row, [])
        if number and not cells:
            raise InputError(f"{notices.name} has no header in row {number}. Check `header_row`.")
        header = Header(cells, number + 1, number)
    else:
        header = _named_header(filled, options) or _detected_header(filled, options.remembered.get("header_row") == 0)
        if filled[0][0] < (header.number or header.start):
            notices.announce(f"the table starts at row {header.number or header.start} (`header_row` changes this)")
        if not header.cells:
            notices.announce("no header, so the columns are named 1, 2, ... (`header_row` changes this)")
        elif _could_be_data(header.cells, [cells for number, cells in filled if number >= header.start]):
            shown = max(header.cells, key=len)[:60]
            notices.announce(f'row {header.number}, with "{shown}", is the header (`header_row` 0 if there is none)')
    if header.cells:
        _add_stacked_rows(header, [row for row in filled if row[0] >= header.start], options.header_row is None)
    for number, _ in header.stacked:
        notices.announce(f"row {number} belongs to the header (`header_row` changes this)")
    return header


def is_header_again(cells: Cells, known: Collection[str]) -> bool:
    """Whether a row amid the data starts another export, whose columns may have another order or other names."""
    keys = [column_key(cell) for cell in cells if cell]
    others = [key for key in keys if key not in known]
    familiar = {key for key in keys if key in known or names_text(key) or key in FAMILIAR_NAMES}
    return len(familiar) >= max(2, len(set(keys)) / 2) and not any(
        _is_typed(key) or (count_words(key) > 3 and not key.endswith(_QUESTION_ENDS)) for key in others
    )


def trimmed(cells: Sequence[Any]) -> list[str]:
    texts = [as_typed(cell).strip() for cell in cells]
    while texts and not texts[-1]:
        texts.pop()
    return texts


def starts_with_text(rows: Sequence[Sequence[Any]]) -> bool:
    return sum(count_words(as_typed(row[0])) >= 3 for row in rows[:_ROWS_COMPARED]) > len(rows[:_ROWS_COMPARED]) / 2


def commonest(widths: Sequence[int]) -> int:
    counts = Counter(widths)
    return max(counts, key=lambda width: (counts[width], width))


def _named_header(filled: Sequence[Row], options: ReadOptions) -> Header | None:
    """The row that has the most of the columns that the user, or the model, names."""
    texts = options.text_columns or options.remembered.get("text_columns", ())
    named = (*texts, *options.label_columns, options.id_column or "")
    wanted = {column_key(column) for column in named if column and not column.isdigit()}
    top = [*filled[:_MAX_TITLE_ROWS], *(row for row in filled if row[0] == options.remembered.get("header_row"))]
    number, cells = max(top, key=lambda row: len(wanted.intersection(map(column_key, row[1]))))
    # A remembered name may be missing from this file's header, and be a word in one of its rows.
    is_data = not options.text_columns and any(map(is_number, cells))
    return Header(cells, number + 1, number) if wanted.intersection(map(column_key, cells)) and not is_data else None


def _detected_header(filled: Sequence[Row], expects_none: bool) -> Header:
    width = commonest([len(cells) for _, cells in filled])
    for index, (number, cells) in enumerate(filled[:_MAX_TITLE_ROWS]):
        below = _until(cells if width > 1 else [], filled[index + 1 :]) or [row for _, row in filled[index + 1 :]]
        if _USUAL_NAMES.issuperset(map(column_key, cells)):
            return Header(cells, number + 1, number)
        if _is_wide_enough(cells, below, width) and not _is_grouping(cells, below):
            if not expects_none and (_is_header(cells, below) or any(map(_is_marked, below[:2]))):
                return Header(cells, number + 1, number)
            break
    # With no header, a row whose last cells are empty is data like any other.
    has_no_title = width == 1 or starts_with_text([cells for _, cells in filled])
    return Header([], next((number for number, cells in filled if len(cells) > 1 or has_no_title), filled[0][0]))


def _is_wide_enough(cells: Cells, below: Sequence[Cells], width: int) -> bool:
    """Titles and notes are narrower than the table."""
    if len(cells) >= width or len(cells) == 1 or not below:
        return len(cells) >= width
    # So is a header that leaves a column unnamed, and one whose export has a wider one joined to it.
    if len(cells) + 1 == len(below[0]) == width and not _is_header(below[0], below[1:]):
        return True
    n_alike = len(list(takewhile(lambda row: len(row) == len(cells), below)))
    is_header = n_alike >= 3 and _has_usual_name(cells, below) and not any(map(_is_typed, cells))
    return is_header or n_alike >= _MAX_TITLE_ROWS or _has_stacked_row(cells, below)


def _until(header: Cells, rows: Sequence[Row]) -> list[Cells]:
    """Examples of the data, which end where a joined export repeats the header."""
    return list(takewhile(lambda cells: cells != header, (cells for _, cells in rows[:_ROWS_COMPARED])))


def _is_grouping(cells: Cells, below: Sequence[Cells]) -> bool:
    """Whether a row only has headings for groups of columns, all of which the next row names."""
    if not below or len(below[0]) < len(cells) or _is_marked(below[0]):
        return False
    names, data = below[0], below[1:]
    if any(cell and not name for cell, name in zip(cells, names, strict=False)) or not _is_header(names, data):
        return False
    has_gaps = "" in cells[1:] and cells.count("") > names.count("")
    adds_names = len(cells) > 1 and _has_usual_name(names, data) and not any(map(names_text, cells))
    return has_gaps or len(names) > len(cells) or (adds_names and "id" in map(column_key, names))


def _column(rows: Sequence[Cells], index: int) -> list[str]:
    return [row[index] for row in rows if index < len(row) and as_text(row[index])]


def _is_typed(value: str) -> bool:
    """Whether it is a number, a date, a code or an address."""
    return is_number(value) or bool(_SIGN_OF_DATA.search(value) and count_words(value) <= 2)


def _mostly(test: Callable[[str], bool], column: Sequence[str]) -> bool:
    """A few cells may be further header rows, totals or notes."""
    return sum(map(test, column)) >= 0.8 * len(column) > 0


def _is_marked(cells: Cells) -> bool:
    return any(cell.startswith(_SURVEY_MARKS) for cell in cells)


def _has_usual_name(cells: Cells, below: Sequence[Cells]) -> bool:
    return any(column_key(cell) in _USUAL_NAMES and cell not in _column(below[:3], at) for at, cell in enumerate(cells))


def _is_header(cells: Cells, below: Sequence[Cells]) -> bool:
    """Whether a row differs in kind from the rows below it. In doubt it is data, so that no document is lost."""
    like_data = False
    for index, cell in enumerate(cells):
        column = _column(below, index)
        if not as_text(cell) or not column:
            continue
        if _mostly(is_number, column):
            if not is_number(cell) and cell not in column:
                return True
            like_data = True
        elif _mostly(_is_typed, column):
            if not _SIGN_OF_DATA.search(cell) and cell not in column:
                return True
            like_data |= _is_typed(cell) and len(cell) >= min(map(len, column))
        like_data |= cell in column
    if _has_usual_name(cells, below) and not (like_data and max(map(count_words, cells)) > 3):
        return True
    if len(cells) == 1:
        return not like_data and _is_lone_name(cells[0], _column(below, 0))
    return not like_data and all(_is_name(cell, _column(below, index)) for index, cell in enumerate(cells))


def _is_name(cell: str, column: Sequence[str]) -> bool:
    """A survey's question is one, unless the column is one of questions."""
    if cell.endswith(_QUESTION_ENDS):
        return sum(value.endswith(_QUESTION_ENDS) for value in column) <= len(column) // 10
    is_sentence = cell.endswith((".", "!", "。", "！")) and not cell.lower().endswith("no.")
    return count_words(cell) <= 3 and not is_sentence


def _could_be_data(names: Cells, below: Sequence[Cells]) -> bool:
    if _USUAL_NAMES.intersection(map(column_key, names)):
        return False
    n_typed = sum(_mostly(_is_typed, _column(below[:_ROWS_COMPARED], at)) for at in range(len(names)))
    return n_typed == 0 or (n_typed == 1 and max(map(count_words, names)) > 3)


def _is_lone_name(cell: str, column: Sequence[str]) -> bool:
    """With no other column to go by: a name such as "Customer feedback", or one word above sentences."""
    is_identifier = re.fullmatch(r"[A-Za-z_][\w.]*", cell, re.ASCII) and all(count_words(value) > 1 for value in column)
    return bool(is_identifier) or names_text(cell)


def _has_stacked_row(cells: Cells, below: Sequence[Cells]) -> bool:
    return bool(below) and not below[0][0] and _describes_columns(below[0], cells, below[1:])


def _add_stacked_rows(header: Header, rows: Sequence[Row], may_guess: bool) -> None:
    first_row = header.cells
    for index, (number, cells) in enumerate(rows[:_MAX_STACKED_ROWS]):
        data = _until(first_row, rows[index + 1 :])
        is_marked = any(map(_is_marked, [cells, *data[:1]]))
        # The next row may be a header row too, so it is no example of the data.
        if not is_marked and not (may_guess and _describes_columns(cells, header.cells, data[1:] or data)):
            break
        header.stacked.append((number, cells))
        header.start = number + 1
        padded = header.cells + [""] * (len(cells) - len(header.cells))
        header.cells = [name or (cells[at] if at < len(cells) else "") for at, name in enumerate(padded)]


def _describes_columns(cells: Cells, names: Cells, data: Sequence[Cells]) -> bool:
    """Whether the row under a header holds labels, questions or units, and no record."""
    columns = [_column(data, at) for at in range(max(map(len, [cells, *data])))]
    triples = list(zip_longest(cells, names, columns, fillvalue=""))
    over_typed = [as_text(cell) for cell, _, column in triples if _mostly(_is_typed, column)]
    if not over_typed or any(map(_SIGN_OF_DATA.search, over_typed)) or cells == names:
        return False
    if any(_letters(cell) == _letters(name) != "" for cell, name, _ in triples):
        return True
    if not cells[0] and any(cell and not name for cell, name, _ in triples):  # It names the parts of a group.
        return True
    n_labels = sum(map(bool, over_typed))
    if not cells[0] and n_labels == sum(map(bool, cells)):  # Units, and nothing else.
        return True
    are_names = all(_is_name(cell, column) and cell not in column for cell, _, column in triples if cell)
    return are_names and (n_labels > 1 or (n_labels == 1 and any(map(names_text, cells))))


def _letters(name: str) -> str:
    return re.sub(r"[\W_]", "", name).lower()
