"""The options for reading input. They live apart from the readers so that `--help` imports none of those."""

import argparse
from dataclasses import dataclass

INPUT_FORMATS = ("jsonl", "json", "csv", "tsv", "text", "excel", "parquet")


@dataclass(frozen=True)
class ReadOptions:
    """How to read the inputs. Whatever is left out is worked out from each file."""

    text_columns: tuple[str, ...] = ()
    id_column: str | None = None
    encoding: str | None = None
    keep_columns: tuple[str, ...] = ()
    """Columns to carry in `Documents.columns`, under the names given here."""
    keep_other_columns: bool = False
    """Also carry every column that is neither text nor id."""
    sheet: str | None = None
    input_format: str | None = None
    header_row: int | None = None
    """The row of a table that names its columns, counted from 1; 0 if none does."""
    skip_text: bool = False
    """Look for no text column and leave the texts empty, for a caller that wants only labels."""


def add_read_arguments(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("reading the input")
    group.add_argument(
        "--text-column",
        action="append",
        metavar="C",
        help="the column with the text; repeat it to join several (default: the one that holds prose)",
    )
    group.add_argument("--id-column", metavar="C", help="the column with your own ids (default: one named id)")
    group.add_argument("--encoding", metavar="E", help="such as utf-8, gbk, big5 or cp1252 (default: detected)")
    group.add_argument("--sheet", metavar="NAME", help="the sheet of a workbook (default: the longest)")
    group.add_argument(
        "--header-row", type=int, metavar="N", help="the row that names the columns, or 0 for none (default: detected)"
    )
    group.add_argument(
        "--input-format", choices=INPUT_FORMATS, help="text is one document a line (default: by name and content)"
    )


def read_options(args: argparse.Namespace) -> ReadOptions:
    return ReadOptions(
        text_columns=tuple(args.text_column or ()),
        id_column=args.id_column,
        encoding=args.encoding,
        sheet=args.sheet,
        input_format=args.input_format,
        header_row=args.header_row,
    )
