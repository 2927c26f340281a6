"""What a model keeps of how its documents were read, so that later commands need not repeat the options."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, BinaryIO

from peakmeans.readers.decoding import detect
from peakmeans.readers.facets import Choice, remembered_facets
from peakmeans.readers.records import Fields, column_key
from peakmeans.readers.sources import ReadOptions, ending


def to_remember(options: ReadOptions, fields: Fields | None, paths: Sequence[str]) -> dict[str, Any]:
    """Only what would not be worked out again, and nothing of where the files were."""
    found = [column for column in fields.text_columns if column_key(column) != "text"] if fields else []
    memory = {
        "text_columns": list(options.text_columns) or found or None,
        **{name: getattr(options, name) for name in ("id_column", "encoding", "sheet", "header_row")},
        "column_names": list(fields.column_names) or None if isinstance(fields, Choice) else None,
        **remembered_facets(options, fields),
    }
    if options.input_format in ("text", "csv", "tsv") and paths:  # The other formats show in a file's content.
        memory |= {"input_format": options.input_format, "ending": ending(Path(paths[0]))}
    return {name: value for name, value in memory.items() if value is not None}


def recalling(options: ReadOptions, paths: Sequence[str]) -> ReadOptions:
    """With the remembered format, if the files have the same ending. The readers try the other entries on each file."""
    if options.input_format or {ending(Path(path)) for path in paths} != {options.remembered.get("ending")}:
        return options
    return replace(options, input_format=options.remembered.get("input_format"))


def remembered_encoding(options: ReadOptions, stream: BinaryIO) -> str | None:
    """Only legacy encodings are in doubt, so a file in Unicode is read as that."""
    encoding = options.remembered.get("encoding")
    return encoding if encoding and not encoding.lower().startswith("utf") and "utf" not in detect(stream) else None
