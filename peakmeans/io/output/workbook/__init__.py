"""summary.xlsx: an overview with findings and charts, and a sheet for each table that they are drawn from."""

import datetime
import io
from pathlib import Path

import xlsxwriter

from local_core.trends.analysis import Trends
from peakmeans.io.output.language import language_of
from peakmeans.io.output.workbook import charts
from peakmeans.io.output.workbook.sheets import Rows, Sheets


def write_workbook(path: Path, trends: Trends, topics: Rows, subtopics: Rows, language: str | None) -> None:
    with io.BytesIO() as zipped:
        book = xlsxwriter.Workbook(zipped, {"in_memory": True})
        book.set_properties({"created": datetime.datetime(2000, 1, 1)})  # The same results give the same bytes.
        sheets = Sheets(book, trends, topics, subtopics, language or language_of(topics))
        overview, first_free_row = sheets.overview()
        drawn = [charts.sizes(sheets, sheets.topic_sheet())]
        if subtopics:
            sheets.subtopic_sheet()
        if trends.timeline:
            drawn += charts.over_time(sheets, trends.timeline, *sheets.trend_sheets(trends.timeline))
        if trends.groups:
            drawn += charts.by_group(sheets, *sheets.group_sheets())
        if len(trends.findings) > sheets.FINDINGS_IN_OVERVIEW:
            sheets.finding_sheet()
        charts.place(overview, first_free_row, drawn)
        book.close()
        path.write_bytes(zipped.getbuffer())
