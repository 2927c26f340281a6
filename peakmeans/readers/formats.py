"""One file of any format as numbered records."""

import io
from collections.abc import Iterator
from typing import BinaryIO

from local_core.errors import InputError
from peakmeans.readers.binary_tables import parquet_records, read_sheet
from peakmeans.readers.columns import peek
from peakmeans.readers.decoding import TextFile
from peakmeans.readers.delimited import choose_dialect, delimited_rows, looks_like_table
from peakmeans.readers.documents import page_table, pdf_text, reference_records, word_text
from peakmeans.readers.identify import binary_format, check_is_text, text_format
from peakmeans.readers.json_files import json_records
from peakmeans.readers.mail import mail_record, mbox_records
from peakmeans.readers.memory import remembered_encoding
from peakmeans.readers.records import MAX_DOCUMENT_CHARACTERS, BareText, Record, too_long
from peakmeans.readers.sources import INPUT_FORMATS, Notices, Prepared, ReadOptions, Source
from peakmeans.readers.streams import open_source, unpacked
from peakmeans.readers.tables import table_records, without_empty_rows

Records = Iterator[tuple[int, Record]]
"""Each with its position, which is WHOLE_FILE for a file that is one document."""

WHOLE_FILE = 0


def read_records(source: Source, options: ReadOptions, notices: Notices) -> Records:
    if options.input_format not in (None, *INPUT_FORMATS):
        raise InputError(f'"{options.input_format}" is not an input format. Choose from: {", ".join(INPUT_FORMATS)}.')
    try:
        with open_source(source) as file:
            yield from _file_records(file, source, options, notices)
    except MemoryError:
        raise InputError(f"{source.name} needs more memory to read than there is. Split it.") from None


def _file_records(file: BinaryIO, source: Source, options: ReadOptions, notices: Notices) -> Records:
    form = binary_format(file, source)
    file.seek(0)
    if form == "excel":
        columns, rows = read_sheet(source, options, notices)
        yield from table_records(rows, options, notices, column_numbers=columns)
    elif form in ("word", "pdf"):
        yield WHOLE_FILE, Prepared(text=(word_text if form == "word" else pdf_text)(file, notices))
    elif "parquet" in (form, options.input_format or source.format_by_name):
        yield from parquet_records(file, notices)
    else:
        yield from _text_records(file, source, options, notices)


def whole_text(text: TextFile) -> str:
    whole = ""
    for block in text.blocks():
        whole += block
        if len(whole) > MAX_DOCUMENT_CHARACTERS:
            raise too_long(text.name)
    return io.StringIO(whole, newline=None).read()


def _text_records(file: BinaryIO, source: Source, options: ReadOptions, notices: Notices) -> Records:
    text = TextFile(file, notices, options.encoding or remembered_encoding(options, unpacked(file, source.name)))
    check_is_text(text, source)
    form = options.input_format or text_format(text, source)
    if form in ("json", "jsonl"):
        return json_records(text, notices)
    if form == "mail":
        return iter([(WHOLE_FILE, mail_record(unpacked(file, source.name), source.name, options.encoding, notices))])
    if form == "mbox":
        return mbox_records(unpacked(file, source.name), options, notices)
    if form in ("ris", "wos"):
        return reference_records(text.lines(), form, notices)
    if form == "html" and (rows := page_table(text)):
        return table_records(iter(rows), options, notices)
    if form == "html" or source.is_document:
        return iter([(WHOLE_FILE, Prepared(text=whole_text(text)))])
    return _line_records(text, form, options, notices)


def _line_records(text: TextFile, form: str | None, options: ReadOptions, notices: Notices) -> Records:
    """A delimited table, or one document a line."""
    head, lines = peek(text.lines(has_header=form in ("csv", "tsv")), len, count=200)
    names_columns = options.header_row is not None or options.id_column or set(options.text_columns) - {"text"}
    remembered = {*options.remembered.get("text_columns", ())} - {"text"}
    if form == "text" or (form is None and not names_columns and not looks_like_table(head, remembered)):
        rows = ((number, [line.rstrip("\r\n")]) for number, line in enumerate(lines, 1))
        return ((number, BareText(text=cells[0])) for number, cells in without_empty_rows(rows, keep_gaps=True))
    delimiter, escape = choose_dialect(head, "\t" if form == "tsv" else ",")
    return table_records(delimited_rows(lines, delimiter, escape, notices), options, notices, delimiter)
