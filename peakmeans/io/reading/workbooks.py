"""Excel and OpenDocument workbooks as numbered rows of cells."""

import functools
import os
import zipfile
import zlib
from collections.abc import Iterator
from typing import Any, BinaryIO

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from local_core.errors import InputError
from peakmeans.io.reading.columns import find_column
from peakmeans.io.reading.sources import Announce, Source, check_expansion, open_source
from peakmeans.io.reading.tables import Row

MAX_WORKBOOK_BYTES = 2_000_000_000


def workbook_rows(source: Source, status: os.stat_result, sheet_name: str | None, announce: Announce) -> Iterator[Row]:
    sheets = _load(source, (status.st_ino, status.st_size, status.st_mtime_ns), sheet_name)
    # Cover pages, notes and summaries are shorter than the data.
    sheet = max(sheets, key=lambda sheet: sheet.height, default=None)
    if sheet is not None and sheet.height:
        if len(sheets) > 1:
            names = ", ".join(other.name for other in sheets)
            announce(f'reading "{sheet.name}", the longest of the sheets {names} (--sheet changes this)')
        for number, cells in enumerate(sheet.iter_rows(), 1):
            yield number, list(map(_as_shown, cells))
    _load.cache_clear()


@functools.lru_cache(maxsize=1)
def _load(source: Source, version: tuple[int, ...], sheet_name: str | None) -> list[CalamineSheet]:
    """A sheet loads whole, so a look at its first rows leaves it here for the reading that follows."""
    try:
        with open_source(source) as file:
            _check_size(file, source.name)
            file.seek(0)
            with CalamineWorkbook.from_filelike(file) as workbook:
                names = _sheet_names(workbook, source.name, sheet_name)
                return [workbook.get_sheet_by_name(name, load_merged_cells=False) for name in names]
    except (CalamineError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise InputError(
            f"{source.name} cannot be read as a workbook ({error}). Save it again as .xlsx or .csv with no password, "
            "or unpack it if it is an archive."
        ) from error


def _as_shown(cell: Any) -> Any:
    """Workbooks store whole numbers as floats."""
    return int(cell) if isinstance(cell, float) and cell.is_integer() else cell


def _check_size(file: BinaryIO, name: str) -> None:
    if not zipfile.is_zipfile(file):
        return
    with zipfile.ZipFile(file) as archive:
        expanded = sum(member.file_size for member in archive.infolist())
        check_expansion(name, file.seek(0, 2), expanded)
        if expanded > MAX_WORKBOOK_BYTES:
            raise InputError(f"{name} expands to more than the limit of 2 GB for a workbook. Save it as CSV.")
        if damaged := archive.testzip():  # the sizes above are only what the archive claims
            raise zipfile.BadZipFile(f"bad part {damaged}")


def _sheet_names(workbook: CalamineWorkbook, name: str, wanted: str | None) -> list[str]:
    if wanted is None:
        return [
            sheet.name
            for sheet in workbook.sheets_metadata
            if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible
        ]
    found = find_column(wanted, workbook.sheet_names)
    if found is None:
        raise InputError(f'{name} has no sheet "{wanted}". Choose from: {", ".join(workbook.sheet_names)}.')
    return [found]
