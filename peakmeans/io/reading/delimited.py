"""CSV and its relatives as numbered rows of cells."""

import csv
from collections import Counter, deque
from collections.abc import Iterator, Sequence
from contextlib import suppress

from jobs.task.records import MAX_DOCUMENT_CHARACTERS
from local_core.errors import InputError
from peakmeans.io.reading.tables import Row

DELIMITERS = "\t;,|"  # a tie goes to the one that is rarer in sentences and numbers


def choose_dialect(lines: Sequence[str], usual: str) -> tuple[str, str | None]:
    """The delimiter and escape character that give the most regular table; the usual ones if none gives a table."""
    escapes = [None, "\\"] if any('\\"' in line for line in lines) else [None]
    scores = {
        (delimiter, escape): regularity(lines, delimiter, escape) for escape in escapes for delimiter in DELIMITERS
    }
    tables = [dialect for dialect, (_, share) in scores.items() if share > 0.5]
    return max(tables, key=lambda dialect: scores[dialect][0], default=(usual, None))


def regularity(lines: Sequence[str], delimiter: str, escape: str | None) -> tuple[int, float]:
    """How many lines lie in rows of the commonest width above one cell, and their share of the lines that parse."""
    widths: Counter[int] = Counter()
    with suppress(InputError):  # the sample may end inside a cell, and a real fault is reported when it is read
        for _, cells in delimited_rows(iter(lines), "", delimiter, escape):
            if cells:
                widths[len(cells)] += 1 + sum(cell.count("\n") for cell in cells)
    regular = max((count for width, count in widths.items() if width > 1), default=0)
    return regular, regular / max(widths.total(), 1)


def delimited_rows(lines: Iterator[str], name: str, delimiter: str, escape: str | None) -> Iterator[Row]:
    """Rows numbered as a spreadsheet shows them, where a quoted line break starts no new row."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_DOCUMENT_CHARACTERS))
    taken: list[str] = []
    put_back: deque[str] = deque()

    def feed() -> Iterator[str]:
        while line := put_back.popleft() if put_back else next(lines, ""):
            taken.append(line)
            yield line

    number, line_number = 0, 1
    while True:
        try:
            for cells in csv.reader(feed(), delimiter=delimiter, escapechar=escape, skipinitialspace=True, strict=True):
                number += 1
                line_number += len(taken)
                taken.clear()
                yield number, cells
            return
        except csv.Error as error:
            if delimiter != "\t":
                raise _broken_row(f"{name}, line {line_number}", error) from error
        # Many programs write tab-separated files with no quoting, so there a stray quote is only a character.
        number += 1
        line_number += 1
        yield number, taken[0].rstrip("\r\n").split("\t")
        put_back.extendleft(reversed(taken[1:]))
        taken.clear()


def _broken_row(place: str, error: csv.Error) -> InputError:
    if "limit" in str(error):
        return InputError(
            f"{place} has an unclosed quote, or a cell longer than the limit of {MAX_DOCUMENT_CHARACTERS:,} "
            "characters. Close the quote, or split the document."
        )
    return InputError(f'{place} has an unclosed or stray quote. Close it, and write a quote inside a cell as "".')
