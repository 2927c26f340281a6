"""Tables for the terminal, with columns that stay in line beside Chinese text."""

import unicodedata
from collections.abc import Sequence

MEASURE_TITLES = {"ari": "ARI", "nmi": "NMI", "ami": "AMI", "f": "F"}


def text_table(rows: Sequence[Sequence[object]]) -> str:
    """The first column is set to the left, and the others to the right."""
    cells = [["".join(char if char.isprintable() else " " for char in str(cell)) for cell in row] for row in rows]
    widths = [max(map(_width, column)) for column in zip(*cells, strict=True)]
    lines = []
    for row in cells:
        gaps = [" " * (width - _width(cell)) for cell, width in zip(row, widths, strict=True)]
        lines.append("  ".join([row[0] + gaps[0], *map(str.__add__, gaps[1:], row[1:])]).rstrip())
    return "\n".join(lines) + "\n"


def _width(text: str) -> int:
    return sum(1 + (unicodedata.east_asian_width(char) in "WF") for char in text if not unicodedata.combining(char))
