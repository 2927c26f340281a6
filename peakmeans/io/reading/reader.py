"""Records from all the inputs as documents, or as vectors."""

import logging
import math
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import TYPE_CHECKING, Any

from jobs.task.records import Fields, Record, as_text, as_typed, cell_of, column_key
from local_core.data.documents import Documents, is_full
from local_core.errors import InputError
from peakmeans.io.reading.columns import choose_fields, choose_id_column, column_names, find_column, require_column
from peakmeans.io.reading.decoding import WORD_LIST_ENCODINGS
from peakmeans.io.reading.formats import read_records, read_whole
from peakmeans.io.reading.options import ReadOptions
from peakmeans.io.reading.sources import Announce, Inputs, Source, find_sources
from peakmeans.io.reading.streams import peek
from peakmeans.io.reading.tables import is_number

if TYPE_CHECKING:
    import numpy as np

_CLASS_COLUMNS = ("label", "class", "target")
"""As a dimension, such a column would give the answer away."""

logger = logging.getLogger("peakmeans")


def read_documents(inputs: Inputs, options: ReadOptions) -> Iterator[Documents]:
    """Stream the documents of files, folders and standard input (`-`) in batches, in input order."""
    batch, characters = Documents(), 0
    for row, record, fields in _records_with_fields(inputs, options):
        characters += _append(batch, row, record, fields, options)
        if is_full(len(batch.rows), characters):
            yield batch
            batch, characters = Documents(), 0
    if batch:
        yield batch


def read_vectors(inputs: Inputs, options: ReadOptions) -> "tuple[Documents, np.ndarray] | None":
    """The rows of a table whose columns, apart from the id and the kept ones, are all numbers. None for text."""
    columns = _number_columns(inputs, options)
    if not columns:
        return None
    from array import array

    import numpy as np

    logger.info("No text, so the rows are vectors of %d numbers: %s", len(columns), ", ".join(columns[:10]))
    documents, numbers = Documents(), array("d")
    for row, record, fields in _records_with_fields(inputs, replace(options, skip_text=True)):
        _append(documents, row, record, fields, options)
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
    sources = find_sources([path], None, _keep_quiet)
    if sources[0].folder is not None:
        raise InputError(f"{path} is a folder. Name a text file with one word on each line.")
    text = read_whole(sources[0], None, partial(_announce_once, set(), sources[0]), WORD_LIST_ENCODINGS)
    return [word for line in text.split("\n") if (word := line.strip())]


def _announce_once(said: set[str], source: Source, message: str) -> None:
    """What holds for many files of a folder is said for the first of them."""
    if source.folder is None or message not in said:
        said.add(message)
        logger.info("%s: %s", source.name, message)


def _keep_quiet(message: str) -> None:
    """Stands in for the logger during a look ahead, so that nothing is announced twice."""


def _records(source: Source, options: ReadOptions, announce: Announce) -> Iterator[tuple[str, Record]]:
    """The file's records with their `row`."""
    if source.is_document:
        yield source.name, {"text": read_whole(source, options.encoding, announce), "folder": source.folder}
        return
    numbered = enumerate(source.records(), 1) if source.records else read_records(source, options, announce)
    for number, record in numbered:
        if source.folder:
            record.setdefault("folder", source.folder)
        yield f"{source.name}:{number}", record


def _sampled(
    source: Source, options: ReadOptions, announce: Announce
) -> tuple[list[Record], Iterator[tuple[str, Record]]]:
    head, records = peek(
        _records(source, options, announce),
        lambda item: sum(len(cell) for cell in item[1].values() if isinstance(cell, str)),
    )
    return [record for _, record in head], records


def _records_with_fields(inputs: Inputs, options: ReadOptions) -> Iterator[tuple[str, Record, Fields]]:
    chosen: tuple[str, ...] = ()
    found = False
    said: set[str] = set()
    for source in find_sources(inputs, options.input_format, logger.info):
        announce = partial(_announce_once, said, source)
        sample, records = _sampled(source, options, announce)
        if not sample:
            if source.folder is None:
                raise InputError(f"{source.name} is empty: it has no documents. Check the export, or leave it out.")
            logger.info("%s: skipped, as it is empty", source.name)
            continue
        found = True
        names = column_names(sample)
        for column in options.label_columns:
            require_column(column, names, source.name)
        if options.skip_text:
            fields = Fields((), choose_id_column(names, source.name, options.id_column))
        else:
            # Files of one export share their text column, even where one alone would leave a doubt.
            known = chosen if chosen and find_column(chosen[0], names) else ()
            known = ("text",) if source.is_document else known
            fields = choose_fields(sample, source.name, options.text_columns or known, options.id_column)
            if not options.text_columns and not known and len(names) > 1:
                chosen = fields.text_columns
                announce(f'the text is in the column "{chosen[0]}" (--text-column changes this)')
        for row, record in records:
            yield row, record, fields
    if not found:
        raise InputError("The files in the input folder are all empty. Check the export.")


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
            kept.update((name, cell) for name, cell in record.items() if column_key(name) not in used)
        documents.columns.append(kept)
    return len(text)


def _number_columns(inputs: Inputs, options: ReadOptions) -> list[str]:
    """The columns of the vectors, judged by the start of the first file; none if it holds anything else."""
    if options.text_columns:
        return []
    source = find_sources(inputs, options.input_format, _keep_quiet)[0]
    sample, _ = _sampled(source, options, _keep_quiet)
    names = column_names(sample)
    if not names:
        return []
    others = {find_column(column, names) for column in options.label_columns}
    others |= {choose_id_column(names, source.name, options.id_column), "folder" if source.folder else None}
    columns = []
    for name in names:
        if name in others:
            continue
        values = [text for record in sample if (text := as_text(cell_of(record, name)).strip())]
        if not values and name.isdigit():  # no name and no values, as after a trailing delimiter
            continue
        if column_key(name) == "text" or not values or not all(map(is_number, values)):
            return []
        columns.append(name)
    return [name for name in columns if column_key(name) not in _CLASS_COLUMNS]
