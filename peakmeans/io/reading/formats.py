"""One file of any format as numbered records."""

import io
import os
import re
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import BinaryIO

from jobs.task.records import MAX_DOCUMENT_CHARACTERS, Record, as_record, too_long
from local_core.errors import InputError, import_extra
from peakmeans.io.reading.columns import count_words
from peakmeans.io.reading.decoding import ENCODINGS, TextFile
from peakmeans.io.reading.delimited import choose_dialect, delimited_rows, regularity
from peakmeans.io.reading.json_files import json_records
from peakmeans.io.reading.options import INPUT_FORMATS, ReadOptions
from peakmeans.io.reading.sources import Announce, Source, open_source
from peakmeans.io.reading.streams import peek
from peakmeans.io.reading.tables import table_records, without_empty_rows

_SIGNATURES = {b"PK\x03\x04": "excel", b"\xd0\xcf\x11\xe0": "excel", b"PAR1": "parquet"}
_JSON_START = re.compile(r'\s*(\[\s*)?\{\s*"|\s*\[\s*"')


def read_records(source: Source, options: ReadOptions, announce: Announce) -> Iterator[tuple[int, Record]]:
    if options.input_format not in (None, *INPUT_FORMATS):
        raise InputError(f'"{options.input_format}" is not an input format. Choose from: {", ".join(INPUT_FORMATS)}.')
    name = source.name
    with open_source(source) as file:
        # Exports are often misnamed, such as tab-separated text called .xls, so binary formats go by content.
        binary_format = _SIGNATURES.get(file.read(4))
        file.seek(0)
        if binary_format == "excel":
            from peakmeans.io.reading.workbooks import workbook_rows

            rows = workbook_rows(source, os.fstat(file.fileno()), options.sheet, announce)
            yield from table_records(rows, name, options, announce)
        elif "parquet" in (binary_format, options.input_format or source.format_by_name):
            yield from _parquet_records(file, name)
        else:
            yield from _text_records(TextFile(file, name, options.encoding, announce), source, options, announce)


def read_whole(source: Source, encoding: str | None, announce: Announce, candidates: Sequence[str] = ENCODINGS) -> str:
    with open_source(source) as file:
        text = ""
        for block in TextFile(file, source.name, encoding, announce, candidates).blocks():
            text += block
            if len(text) > MAX_DOCUMENT_CHARACTERS:
                raise too_long(source.name)
    return io.StringIO(text, newline=None).read()


def _text_records(
    text: TextFile, source: Source, options: ReadOptions, announce: Announce
) -> Iterator[tuple[int, Record]]:
    name, form = source.name, options.input_format or source.format_by_name
    if form in ("json", "jsonl") or (form is None and _JSON_START.match(text.start)):
        return json_records(text, announce)
    head, lines = peek(text.lines(), len, count=200)
    if form == "text" or (form is None and not _is_table(head, options)):
        rows = ((number, [line.rstrip("\r\n")]) for number, line in enumerate(lines, 1))
        return ((number, {"text": cells[0]}) for number, cells in without_empty_rows(rows, keep_gaps=True))
    delimiter, escape = choose_dialect(head, "\t" if form == "tsv" else ",")
    return table_records(delimited_rows(lines, name, delimiter, escape), name, options, announce, delimiter)


def _is_table(lines: list[str], options: ReadOptions) -> bool:
    """Whether a file whose name gives no hint is a table. Sentences have commas too, so those need a header."""
    if options.header_row is not None or options.id_column or set(options.text_columns) - {"text"}:
        return True
    delimiter, escape = choose_dialect(lines, "\t")
    # A tab that indents a paragraph separates no columns.
    regular, share = regularity([line.lstrip("\t") for line in lines], delimiter, escape)
    if regular < 2 or share < 0.8:
        return False
    first = lines[0].strip().split(delimiter)
    return delimiter == "\t" or (len(first) > 1 and all(count_words(cell) <= 2 for cell in first))


def _parquet_records(file: BinaryIO, name: str) -> Iterator[tuple[int, Record]]:
    parquet = import_extra("pyarrow.parquet", "parquet", f"Reading {name}")
    from pyarrow import ArrowException

    try:
        batches = parquet.ParquetFile(file).iter_batches(batch_size=1000, use_threads=False)
        for number, row in enumerate(chain.from_iterable(batch.to_pylist() for batch in batches), 1):
            yield number, as_record(row, name)
    except (ArrowException, OSError, UnicodeDecodeError) as error:
        raise InputError(f"{name} is damaged or not a Parquet file ({error}). Export it again.") from error
