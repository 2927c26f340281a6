"""Parquet files as numbered records."""

import os
from collections.abc import Iterator
from itertools import count
from typing import Any, BinaryIO

from local_core.errors import InputError, import_extra
from peakmeans.readers.columns import distinct_names
from peakmeans.readers.records import Record, as_record, undecodable
from peakmeans.readers.sources import Notices
from peakmeans.readers.streams import MAX_EXPANSION_RATIO, check_expansion

_BYTES_PER_VALUE, _BYTES_PER_ROW = 4, 32


def parquet_records(file: BinaryIO, notices: Notices) -> Iterator[tuple[int, Record]]:
    name, size = notices.name, os.fstat(file.fileno()).st_size
    parquet = import_extra("pyarrow.parquet", "parquet", f"Reading {name}")
    from pyarrow import ArrowException

    try:
        table = parquet.ParquetFile(file, coerce_int96_timestamp_unit="us", pre_buffer=False)
        groups = map(table.metadata.row_group, range(table.num_row_groups))
        chunks = [group.column(at) for group in groups for at in range(group.num_columns)]
        check_expansion(name, size, sum(map(_declared_bytes, chunks)) + _BYTES_PER_ROW * table.metadata.num_rows)
        # A value that is stored once may fill every row, and a batch's size is known only when it is there.
        batch_size = 4 if any(map(_may_hide_a_long_value, chunks)) else 256
        names = distinct_names(table.schema_arrow.names, count(1))
        number = expanded = 0
        for batch in table.iter_batches(batch_size=batch_size, use_threads=False):
            columns = [_plain(column) for column in batch.columns]
            expanded += sum(column.nbytes for column in columns)
            check_expansion(name, size, expanded)
            for cells in zip(*(_values(column, number, notices) for column in columns), strict=True):
                number += 1
                yield number, as_record(dict(zip(names, cells, strict=True)), f"{name}, row {number}")
    except MemoryError:  # Arrow's is one of its own errors too.
        raise
    except (ArrowException, OSError, UnicodeDecodeError) as error:
        raise InputError(f"{name} is damaged or not a Parquet file ({error}). Export it again.") from error


def _may_hide_a_long_value(chunk: Any) -> bool:
    return chunk.total_uncompressed_size > max(1_000_000, 20 * chunk.total_compressed_size)


def _declared_bytes(chunk: Any) -> int:
    """A list may repeat a long value without end in one row, so the worst is assumed of one that is too dense."""
    size = chunk.total_uncompressed_size
    is_too_dense = size > max(1_000_000, MAX_EXPANSION_RATIO * chunk.total_compressed_size)
    if is_too_dense and ".list." in chunk.path_in_schema and chunk.has_dictionary_page:
        return size * chunk.num_values
    return max(size, _BYTES_PER_VALUE * chunk.num_values)


def _plain(column: Any) -> Any:
    """With categories spelled out, and times no finer than Python's."""
    import pyarrow as pa

    if pa.types.is_dictionary(column.type):
        column = column.dictionary_decode()
    if getattr(column.type, "unit", None) == "ns" and pa.types.is_timestamp(column.type):
        return column.cast(pa.timestamp("us", column.type.tz), safe=False)
    return column


def _values(column: Any, rows_above: int, notices: Notices) -> list[Any]:
    try:
        return column.to_pylist()
    except (ValueError, OverflowError, LookupError):
        return [_value(cell, number, notices) for number, cell in enumerate(column, rows_above + 1)]


def _value(cell: Any, number: int, notices: Notices) -> Any:
    import pyarrow as pa

    try:
        return cell.as_py()
    except (ValueError, OverflowError, LookupError) as error:
        if isinstance(cell, pa.StructScalar):
            return {name: _value(cell[name], number, notices) for name in cell}
        if isinstance(cell, pa.ListScalar):
            return [_value(item, number, notices) for item in cell.values]
        if isinstance(error, UnicodeDecodeError):
            notices.fault(undecodable(f"{notices.name}, row {number}", "utf-8"))
            return cell.as_buffer().to_pybytes().decode(errors="replace")
        return str(getattr(cell, "value", ""))  # A time that Python cannot hold stays the number that was stored.
