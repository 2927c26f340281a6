"""The user's own columns beside ours, named alike on one machine and in a mapper."""

from collections.abc import Iterable, Iterator
from typing import Any

from jobs.task.records import Record, as_typed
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


def as_json_values(record: Record) -> Record:
    """Dates, decimals and whole numbers beyond 64 bits become text, which JSON carries without loss."""
    return {name: _as_json(cell) for name, cell in record.items()}


def _as_json(cell: Any) -> Any:
    if isinstance(cell, list):
        return list(map(_as_json, cell))
    if isinstance(cell, dict):
        return as_json_values(cell)
    is_plain = cell is None or isinstance(cell, str | float) or (isinstance(cell, int) and abs(cell) < 2**63)
    return cell if is_plain else as_typed(cell)
