"""The user's own columns beside ours, named alike on one machine and in a mapper."""

from collections.abc import Iterable, Iterator

from local_core.engine.stage import Columns
from local_core.model.labelling import COLUMNS, KEPT, as_columns


def with_kept_columns(batches: Iterable[Columns]) -> Iterator[Columns]:
    """Our columns, and then those that the user kept."""
    renamed: dict[str, str] = {}
    taken: set[str] = set()
    for batch in batches:
        kept = as_columns(batch.get(KEPT, []))
        # A user's column may be called "score" too, and even "input_score". Those that can keep their names do.
        for name in sorted((name for name in kept if name not in renamed), key=lambda name: name.casefold() in COLUMNS):
            free = name
            while free in taken or free.casefold() in COLUMNS:
                free = f"input_{free}"
            renamed[name] = free
            taken.add(free)
        ours = {name: cells for name, cells in batch.items() if name != KEPT}
        yield ours | {renamed[name]: cells for name, cells in kept.items()}
