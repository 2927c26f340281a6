"""Excel and OpenDocument workbooks as numbered rows of cells."""

import zipfile
import zlib
from collections.abc import Iterator
from typing import Any, BinaryIO

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from local_core.errors import InputError
from local_core.records import find_column
from peakmeans.reading.sources import Announce, check_expansion
from peakmeans.reading.tables import Row

MAX_WORKBOOK_BYTES = 2_000_000_000


def workbook_rows(file: BinaryIO, name: str, sheet_name: str | None, announce: Announce) -> Iterator[Row]:
    try:
        _check_size(file, name)
        file.seek(0)
        with CalamineWorkbook.from_filelike(file) as workbook:
            sheet = _choose_sheet(workbook, name, sheet_name, announce)
    except (CalamineError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise InputError(
            f"{name} is damaged, protected by a password or not a workbook ({error}). "
            "Save it again as .xlsx or .csv, or unpack it if it is an archive."
        ) from error
    if sheet is not None and sheet.height:
        for number, cells in enumerate(sheet.iter_rows(), 1):
            yield number, list(map(_as_shown, cells))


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


def _choose_sheet(
    workbook: CalamineWorkbook, name: str, wanted: str | None, announce: Announce
) -> CalamineSheet | None:
    if wanted is not None:
        found = find_column(wanted, workbook.sheet_names)
        if found is None:
            raise InputError(f'{name} has no sheet "{wanted}". Choose from: {", ".join(workbook.sheet_names)}.')
        return workbook.get_sheet_by_name(found)
    names = [
        sheet.name
        for sheet in workbook.sheets_metadata
        if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible
    ]
    # Cover pages, notes and summaries are shorter than the data.
    sheet = max(map(workbook.get_sheet_by_name, names), key=lambda sheet: sheet.height, default=None)
    if sheet is not None and len(names) > 1:
        announce(f'{name}: reading "{sheet.name}", the longest of the sheets {", ".join(names)} (--sheet changes this)')
    return sheet
