"""Records from all the inputs as documents, or as vectors."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain
from typing import TYPE_CHECKING, Any

from jobs.task.records import Fields, Record, as_typed, cell_of, column_key
from local_core.data.documents import Documents, is_full
from local_core.errors import InputError
from peakmeans.io.reading.columns import is_number, listed, number_columns
from peakmeans.io.reading.decoding import WORD_LIST_ENCODINGS, TextFile
from peakmeans.io.reading.fields import FieldChooser, checked_records
from peakmeans.io.reading.formats import WHOLE_FILE, Records, read_records, whole_text
from peakmeans.io.reading.identify import binary_format, check_is_text
from peakmeans.io.reading.listing import find_sources, is_assignment
from peakmeans.io.reading.notices import Notices, logger
from peakmeans.io.reading.options import ReadOptions
from peakmeans.io.reading.samples import peek
from peakmeans.io.reading.sources import Inputs, Source, Unread
from peakmeans.io.reading.streams import open_source

if TYPE_CHECKING:
    import numpy as np


@dataclass
class _File:
    source: Source
    notices: Notices
    sample: list[Record]
    """The first records that could be read."""
    records: Records
    is_one_of_several: bool


def read_documents(inputs: Inputs, options: ReadOptions, chosen: list[Fields] | None = None) -> Iterator[Documents]:
    """Stream the documents of files, folders and standard input (`-`) in batches, in input order.

    `chosen` receives the columns that are taken from the first file. If it has them, this is a second reading, and
    nothing is said again.
    """
    batch, characters = Documents(), 0
    for row, record, fields in _records_with_fields(inputs, options, quiet=bool(chosen)):
        if chosen == []:
            chosen.append(fields)
        characters += _append(batch, row, record, fields, options)
        if is_full(len(batch.rows), characters):
            yield batch
            batch, characters = Documents(), 0
    if batch:
        yield batch


def read_vectors(inputs: Inputs, options: ReadOptions) -> "tuple[Documents, np.ndarray] | None":
    """The rows of a table of numbers, which may also have ids, classes and the kept columns. None for text."""
    first = None if options.text_columns else next(_files(inputs, options, quiet=True))
    others = [*options.label_columns, *(["folder"] if first and first.source.folder else [])]
    columns = number_columns(first.sample, first.source.name, options.id_column, others) if first else []
    if not columns:
        return None
    from array import array

    import numpy as np

    logger.info("No text, so the rows are vectors of %d numbers: %s", len(columns), ", ".join(columns[:10]))
    documents, numbers, seen = Documents(), array("d"), set(first.sample[0]) if first else set()
    for row, record, fields in _records_with_fields(inputs, replace(options, skip_text=True)):
        _append(documents, row, record, fields, options)
        if not seen.issuperset(record):
            known = {*map(column_key, [*seen, *columns, fields.id_column or ""])}
            if new := [name for name in record if column_key(name) not in known and is_number(record[name])]:
                raise InputError(f"The columns differ: {row} also has {listed(new)}. Give all rows the same columns.")
        for column in columns:
            value = cell_of(record, column)
            if not is_number(value) or not math.isfinite(number := float(value)):
                raise InputError(
                    f'{row} has "{as_typed(value)[:40]}" in the column "{column}", where a number is needed. '
                    "Fill it in or remove the row."
                )
            numbers.append(number)
    return documents, np.array(numbers).reshape(len(documents), len(columns))


def read_word_list(path: str) -> list[str]:
    """The non-empty lines of a stop list or a dictionary."""
    source = find_sources([path], None, _keep_quiet)[0]
    if source.folder is not None:
        raise InputError(f"{path} is a folder. Name a text file with one word on each line.")
    with open_source(source) as file:
        if binary_format(file, source):
            raise InputError(f"{path} is not plain text. Save it as .txt, with one word on each line.")
        # A damaged word matches nothing, so it is enough to name its line.
        text = TextFile(file, Notices(source.name, keep_going=True), None, WORD_LIST_ENCODINGS)
        check_is_text(text, source)
        return [word for line in whole_text(text).split("\n") if (word := line.strip())]


def _keep_quiet(message: str) -> None:
    """Stands in for the logger during a look ahead, so that nothing is announced twice."""


def _files(inputs: Inputs, options: ReadOptions, quiet: bool = False) -> Iterator[_File]:
    """Those that have records, and are not results of ours that lie in a folder."""
    found = False
    said: set[str] = set()
    sources = find_sources(inputs, options.input_format, _keep_quiet if quiet else logger.info)
    for source in sources:
        # What holds for many files of a folder is said for the first of them.
        notices = Notices(source.name, options.keep_going, None if source.folder is None else said, quiet)
        head, records = peek(_records(source, options, notices), _size)
        if not head and source.folder is None:
            raise InputError(f"{source.name} is empty: it has no documents. Check the export, or leave it out.")
        if not head or (source.folder is not None and is_assignment(head[0][1])):
            if not quiet:
                logger.info("%s: skipped, as %s", source.name, "peakmeans wrote it" if head else "it is empty")
            continue
        found = True
        sample = [record for _, record in head if not isinstance(record, Unread)]
        yield _File(source, notices, sample, records, len(sources) > 1)
    if not found:
        raise InputError("The files in the input folder are all empty, or results of peakmeans. Check the export.")


def _size(item: tuple[int, Record]) -> int:
    return sum(len(cell) for cell in item[1].values() if isinstance(cell, str))


def _records(source: Source, options: ReadOptions, notices: Notices) -> Records:
    records = enumerate(source.records(), 1) if source.records else read_records(source, options, notices)
    if source.is_document:
        records = _or_unread(records, notices)
    if source.folder or source.is_document:
        return ((number, _with_folder(record, source)) for number, record in records)
    return records


def _or_unread(records: Records, notices: Notices) -> Records:
    try:
        yield from records
    except InputError as error:
        yield WHOLE_FILE, notices.fault(error)


def _with_folder(record: Record, source: Source) -> Record:
    record.setdefault("folder", source.folder)
    return record


def _records_with_fields(
    inputs: Inputs, options: ReadOptions, quiet: bool = False
) -> Iterator[tuple[str, Record, Fields]]:
    chooser = None
    for file in _files(inputs, options, quiet):
        chooser = chooser or FieldChooser(options, file.is_one_of_several)
        name, records = file.source.name, file.records
        fields = chooser.choose(file.sample, file.notices) if file.sample else Fields(())
        if fields.text_columns:
            is_guess = not options.text_columns and not options.remembered.get("text_columns")
            records = checked_records(chooser.watching(records), file.sample, fields, is_guess, file.notices)
        for number, record in records:
            yield name if number == WHOLE_FILE else f"{name}:{number}", record, fields
        file.notices.finish()
    if chooser:
        chooser.finish()


def _append(documents: Documents, row: str, record: Record, fields: Fields, options: ReadOptions) -> int:
    """Add one document, and return its length."""
    document_id, text = fields.id_and_text(record, row)
    documents.rows.append(row)
    documents.ids.append(document_id)
    documents.texts.append(text)
    if options.label_columns or options.keep_columns:
        kept: dict[str, Any] = {column: cell_of(record, column) for column in options.label_columns}
        if options.keep_columns:
            used = {column_key(name) for name in chain(fields.text_columns, kept, [fields.id_column or ""])}
            kept.update((str(name), cell) for name, cell in record.items() if column_key(name) not in used)
        documents.columns.append(kept)
    return len(text)
