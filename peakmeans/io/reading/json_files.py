"""JSON Lines, JSON arrays and indented JSON as numbered records."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any

from jobs.task.records import (
    JSON_DECODER,
    Record,
    as_record,
    broken_json,
    parse_json_line,
    too_long,
    without_surrogates,
)
from local_core.errors import InputError
from peakmeans.io.reading.columns import count_words
from peakmeans.io.reading.decoding import MAX_RECORD_BYTES, TextFile
from peakmeans.io.reading.sources import BLOCK_BYTES, Announce

_ARRAY_OR_INDENTED = re.compile(r"\s*(\[|\{([^\r\n]*[\[{,])?[ \t]*[\r\n])")
_BETWEEN_VALUES = re.compile(r"[\s,]*")


def json_records(text: TextFile, announce: Announce) -> Iterator[tuple[int, Record]]:
    """Records numbered by line in JSON Lines, and otherwise by their place in the list."""
    name = text.name
    is_lines = not _ARRAY_OR_INDENTED.match(text.start)
    records = _line_records(text) if is_lines else _item_records(_values(text.blocks(), name), name)
    head = list(islice(records, 2))
    if len(head) == 1 and (items := _table_by_columns(head[0][1]) or _wrapped_list(head[0][1], announce)):
        return _item_records(items, name)
    return chain(head, records)


def _table_by_columns(record: Record) -> list[Record]:
    """The rows of {"text": {"0": ..., "1": ...}}, which is what pandas writes by default."""
    rows: dict[str, Record] = {}
    for name, cell in record.items():
        column, _, index = name.rpartition(".")
        if not (column and index.isdigit()):
            return []
        rows.setdefault(index, {})[column] = cell
    return list(rows.values())


def _wrapped_list(record: Record, announce: Announce) -> list[Any]:
    """The documents of an answer such as {"count": 2, "data": [...]}; none if the record is itself a document."""
    has_prose = any(isinstance(cell, str) and count_words(cell) >= 4 for cell in record.values())
    kinds = dict if has_prose else (dict, str)
    lists = [name for name, cell in record.items() if isinstance(cell, list) and cell and isinstance(cell[0], kinds)]
    if not lists or "text" in record:
        return []
    longest = max(lists, key=lambda name: len(record[name]))
    announce(f'the documents are the items of "{longest}"')
    return record[longest]


def _line_records(text: TextFile) -> Iterator[tuple[int, Record]]:
    for number, line in text.json_lines():
        if line and not line.isspace():
            yield number, parse_json_line(line, f"{text.name}, line {number}")


def _item_records(items: Iterable[Any], name: str) -> Iterator[tuple[int, Record]]:
    for number, value in enumerate(items, 1):
        yield number, as_record(value, f"{name}, item {number}")


def _values(blocks: Iterator[str], name: str) -> Iterator[Any]:
    """The items of top-level arrays, and the values outside them, holding about one block at a time."""
    text, at, line, in_array = "", 0, 1, False
    while True:
        # Reading as much again as the unfinished value keeps its repeated parsing linear in time.
        block = "".join(islice(filter(None, blocks), 1 + (len(text) - at) // BLOCK_BYTES))
        line += text.count("\n", 0, at)
        text, at = text[at:] + block, 0
        while (at := _BETWEEN_VALUES.match(text, at).end()) < len(text):  # type: ignore[union-attr]
            if text[at] == ("]" if in_array else "["):
                in_array, at = not in_array, at + 1
                continue
            try:
                value, at = JSON_DECODER.raw_decode(text, at)
                value = without_surrogates(value)
            except (ValueError, RecursionError) as error:
                place = line + text.count("\n", 0, getattr(error, "pos", at))
                # Only an open string, or a fault in the last few characters, may be the end of the block.
                is_cut = isinstance(error, json.JSONDecodeError) and (
                    error.msg.startswith("Unterminated") or error.pos > len(text) - 16
                )
                if not (block and is_cut):
                    raise broken_json(f"{name}, line {place}", error) from error
                if len(text) - at > MAX_RECORD_BYTES:
                    raise too_long(f"{name}, line {place}") from error
                break
            yield value
        if not block:
            break
    if in_array:
        raise InputError(f"{name} ends before its list is closed, so it is probably cut short. Export it again.")
