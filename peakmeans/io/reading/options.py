"""How to read the inputs."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from jobs.task.dates import DATE_ORDERS
from local_core.errors import InputError
from local_core.trends.periods import PERIODS

INPUT_FORMATS = ("jsonl", "json", "csv", "tsv", "text", "excel", "parquet")


@dataclass(frozen=True)
class ReadOptions:
    """How to read the inputs. Whatever is left out is worked out from each file."""

    text_columns: tuple[str, ...] = ()
    id_column: str | None = None
    encoding: str | None = None
    label_columns: tuple[str, ...] = ()
    """Columns to carry in `Documents.columns`, under the names given here."""
    keep_columns: bool = False
    """Also carry every column but the id, with the whole text."""
    sheet: str | None = None
    input_format: str | None = None
    header_row: int | None = None
    """The row of a table that names its columns, counted from 1; 0 if none does."""
    keep_going: bool = False
    """Name a damaged line, record or document and go on, instead of stopping there."""
    skip_text: bool = False
    """Look for no text column and leave the texts empty, for a caller that wants only labels."""
    date_column: str | None = None
    date_order: str | None = None
    """How to read a date such as 01/02/2025, where the column itself does not show it."""
    no_dates: bool = False
    period: str | None = None
    """What dates are counted by. It is chosen from their span if it is left out."""
    by: tuple[str, ...] = ()
    """Columns to break the topics down by."""
    workers: int | None = None
    """The processes that read the documents of a folder; all cores if it is left out."""
    remembered: Mapping[str, Any] = field(default_factory=dict, hash=False)
    """How a model's own input was read. Each entry stands in for an option that is left out, where it suits a file."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "by", (self.by,) if isinstance(self.by, str) else tuple(self.by))
        for name, value, known in (("date order", self.date_order, DATE_ORDERS), ("period", self.period, PERIODS)):
            if value is not None and value not in known:
                raise InputError(f"There is no {name} {value!r}. Choose from: {', '.join(known)}.")
        if self.no_dates and (self.date_column or self.date_order or self.period):
            raise InputError("--no-dates does not go with --date-column, --date-order or --period. Leave one out.")
