"""Tables for the terminal."""

import sys
from collections.abc import Sequence

from tabulate import tabulate

from local_core.engine.progress import for_terminal
from local_core.model.model import Model

MEASURE_TITLES = {"ari": "ARI", "nmi": "NMI", "ami": "AMI", "f": "F"}


def text_table(rows: Sequence[Sequence[object]], words_in: Sequence[int] = (0,)) -> str:
    """The columns `words_in` are set to the left, and the others to the right. No cell can steer the terminal."""
    cells = [[for_terminal(str(cell)) for cell in row] for row in rows]
    alignments = ["left" if column in words_in else "right" for column in range(len(cells[0]))]
    return (
        tabulate(cells, tablefmt="plain", colalign=alignments, disable_numparse=True, preserve_whitespace=True) + "\n"
    )


def print_topics(model: Model) -> None:
    table, rows = model.topics, [["cluster", "size", "share", "title", "keywords"]]
    for cluster, (size, name) in enumerate(zip(table.sizes, table.names, strict=True)):
        share, title = size / max(table.sizes.sum(), 1), f"[{name}] " * bool(name) + table.titles[cluster]
        rows.append([str(cluster), f"{size:,}", f"{share:.1%}", title, ", ".join(table.keywords[cluster])])
    sys.stdout.write(text_table(rows, words_in=(3, 4)))
