"""Hash the cells of records, so that a row is known again in a later export of any format."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from local_core.arrays import hash_strings
from local_core.data.documents import DATE, joined_cells
from peakmeans.readers.dates import Facets, instant_of
from peakmeans.readers.records import Fields, Record, as_typed, column_key

_RECORDS_AT_ONCE = 256
"""Enough for work on whole columns to pay. The records may hold far more than their texts, so few are kept."""
_EMPTY = hash_strings([""])[0]
_WHOLE_NUMBER = re.compile(r"-?\d+\.0")
_PANDAS_INDEX = "__index_level_0__"
"""Positions that pandas adds to a Parquet file."""


def hash_cells(
    records: Sequence[Record], fields: Fields, facets: Facets, ignored: Sequence[str] = ()
) -> dict[str, np.ndarray]:
    """A hash of each cell, or 0 for an empty one, by `DATE` or `column_key`. The text and the id are left out."""
    left_out = {*map(column_key, [*fields.text_columns, *filter(None, [fields.id_column]), *ignored]), _PANDAS_INDEX}
    date_key = facets.date_column and column_key(facets.date_column)
    found: dict[str, np.ndarray] = {}
    for name in sorted(set().union(*records)):
        key = DATE if column_key(name) == date_key else column_key(name)
        if key not in left_out:
            cells = [record.get(name, "") for record in records]
            hashes = hash_strings(_comparable(cells, key == DATE, facets.date_order if key == DATE else None))
            hashes[hashes == _EMPTY] = 0
            # Records may spell one column's name differently.
            found[key] = np.where(found[key], found[key], hashes) if key in found else hashes
    return found


def _comparable(cells: list[Any], holds_dates: bool, order: str | None) -> list[str]:
    """One spelling for equal cells. The looks at the whole column only save time: each depends on its cell alone."""
    try:
        texts = list(map(str.strip, cells))
    except TypeError:
        texts = [str(cell) if type(cell) is int else as_typed(cell).strip() for cell in cells]
    whole = "".join(texts)
    if ".0" in whole:  # pandas writes 12 as 12.0 in a column that has a gap.
        texts = [text[:-2] if text.endswith(".0") and _WHOLE_NUMBER.fullmatch(text) else text for text in texts]
    if holds_dates or ":" in whole:
        instants = {text: instant_of(text, holds_dates, order) or text for text in set(texts)}
        return list(map(instants.__getitem__, texts))
    return texts


@dataclass
class CellHasher:
    """Gathers `Documents.cells` for one batch after another, from records that come one at a time."""

    is_wanted: bool
    _waiting: list[Record] = field(default_factory=list)
    _columns: tuple[Fields, Facets, Sequence[str]] | None = None
    _parts: list[dict[str, np.ndarray]] = field(default_factory=list)
    _lengths: list[int] = field(default_factory=list)

    def use(self, fields: Fields, facets: Facets, ignored: Sequence[str] = ()) -> None:
        """Set the columns of the records that follow."""
        if (fields, facets, ignored) != self._columns:
            self._flush()
            self._columns = fields, facets, ignored

    def add(self, record: Record) -> None:
        if self.is_wanted:
            self._waiting.append(record)
            if len(self._waiting) == _RECORDS_AT_ONCE:
                self._flush()

    def take(self) -> dict[str, np.ndarray]:
        """The hashes of the records that were added since the last call."""
        self._flush()
        cells = joined_cells(self._parts, self._lengths)
        self._parts, self._lengths = [], []
        return cells

    def _flush(self) -> None:
        if self._waiting and self._columns:
            self._parts.append(hash_cells(self._waiting, *self._columns))
            self._lengths.append(len(self._waiting))
            self._waiting = []
