"""How to read the inputs."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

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
    """Also carry every column that is neither text nor id."""
    sheet: str | None = None
    input_format: str | None = None
    header_row: int | None = None
    """The row of a table that names its columns, counted from 1; 0 if none does."""
    keep_going: bool = False
    """Name a damaged line, record or document and go on, instead of stopping there."""
    skip_text: bool = False
    """Look for no text column and leave the texts empty, for a caller that wants only labels."""
    remembered: Mapping[str, Any] = field(default_factory=dict, hash=False)
    """How a model's own input was read. Each entry stands in for an option that is left out, where it suits a file."""
