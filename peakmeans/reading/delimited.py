"""CSV and its relatives as numbered rows of cells."""

import csv
from collections import Counter, deque
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice

from local_core.errors import InputError
from local_core.records import MAX_DOCUMENT_CHARACTERS
from peakmeans.reading.tables import Row

DELIMITERS = ",\t;|"


def choose_dialect(lines: Sequence[str], usual: str) -> tuple[str, str | None]:
    """The delimiter and escape character that give the most regular table; the usual ones if none gives a table."""
    escapes = [None, "\\"] if any('\\"' in line for line in lines) else [None]
    dialects = [(delimiter, escape) for escape in escapes for delimiter in dict.fromkeys(usual + DELIMITERS)]
    scores = {dialect: regularity(lines, *dialect) for dialect in dialects}
    best = max(dialects, key=scores.__getitem__)
    return best if scores[best] > 0.5 or best[0] == usual else (usual, None)


def regularity(lines: Sequence[str], delimiter: str, escape: str | None = None) -> float:
    """The share of the lines that lie in rows of the commonest width, if that is more than one cell."""
    rows: list[Row] = []
    with suppress(InputError):  # the sample may end inside a cell
        rows.extend(delimited_rows(iter(lines), "", delimiter, escape))
    widths: Counter[int] = Counter()
    for _, cells in rows:
        if cells:
            widths[len(cells)] += 1 + sum(cell.count("\n") for cell in cells)
    return max((count for width, count in widths.items() if width > 1), default=0) / max(
        widths.total(), sum(1 for line in lines if line.strip()), 1
    )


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
        put_back.extendleft(reversed(list(islice(taken, 1, None))))
        taken.clear()


def _broken_row(place: str, error: csv.Error) -> InputError:
    if "limit" in str(error):
        return InputError(
            f"{place} has an unclosed quote, or a cell longer than the limit of {MAX_DOCUMENT_CHARACTERS:,} "
            "characters. Close the quote, or split the document."
        )
    return InputError(f'{place} has an unclosed or stray quote. Close it, and write a quote inside a cell as "".')
