"""How to read the inputs."""

from dataclasses import dataclass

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
    skip_text: bool = False
    """Look for no text column and leave the texts empty, for a caller that wants only labels."""
