"""summary.xlsx: an overview with findings and Excel's own charts, and a sheet for each table."""

import datetime
import io
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import xlsxwriter
from xlsxwriter.chart import Chart
from xlsxwriter.worksheet import Worksheet

from local_core.trends.analysis import Trends
from local_core.trends.tables import Timeline
from peakmeans.exports.sheets import LEADING_COLUMNS, Rows, Sheets
from peakmeans.exports.tables import language_of

_COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00")
"""Of Okabe and Ito, which colour-blind readers can tell apart."""
_PALE = "#B5D5E8"
_MOST_BARS, _MOST_GROUPS, _FEWEST_SERIES = 20, 8, 4
_WIDTH, _HEIGHT, _ROW_HEIGHT = 940, 380, 20
_GRID = {"major_gridlines": {"visible": True, "line": {"color": "#E3E3E3"}}, "line": {"none": True}}


def sizes(sheets: Sheets, sheet: Worksheet) -> Chart:
    n_bars = min(len(sheets.topics), _MOST_BARS)
    title = "Documents in each topic" if n_bars == len(sheets.topics) else "Documents in the {} largest topics"
    chart = _chart(sheets, "bar", sheets.say(title, n_bars), has_legend=False)
    bars = {"fill": {"color": _COLOURS[0]}, "gap": 40, "data_labels": {"value": True}}
    chart.add_series(_series(sheet, range(1, n_bars + 1), 1, 2) | bars)
    chart.set_y_axis({"reverse": True, "interval_unit": 1})
    chart.set_x_axis({"visible": False, "min": 0, "major_gridlines": {"visible": False}})
    chart.set_size({"width": _WIDTH, "height": max(80 + 22 * n_bars, 200)})
    return chart


def over_time(sheets: Sheets, timeline: Timeline, counts: Worksheet, shares: Worksheet) -> list[Chart]:
    rows = range(1, len(timeline.names) + 1)[timeline.usual]
    lines = _chart(sheets, "line", sheets.say("Share of the documents in each period"))
    for topic, colour in _featured(sheets, column=""):
        marker = {"type": "circle", "size": 5, "fill": {"color": colour}, "border": {"color": colour}}
        style = {"line": {"color": colour, "width": 2}} | ({"marker": marker} if len(rows) <= 40 else {})
        lines.add_series(_series(shares, rows, 0, LEADING_COLUMNS + topic) | style)
    lines.set_y_axis(_GRID | {"num_format": "0%", "min": 0})

    is_partial = timeline.is_partial[timeline.usual]
    title = "Documents in each period" + " (pale: incomplete)" * bool(is_partial.any())
    volume = _chart(sheets, "column", sheets.say(title), has_legend=False)
    points = [{"fill": {"color": _PALE}} if partial else None for partial in is_partial]
    volume.add_series(_series(counts, rows, 0, 2) | {"fill": {"color": _COLOURS[0]}, "gap": 40, "points": points})
    volume.set_y_axis(_GRID | {"min": 0})
    return [lines, volume]


def by_group(sheets: Sheets, shares: Worksheet, first_rows: list[int]) -> list[Chart]:
    drawn = []
    for table, first in zip(sheets.trends.groups, first_rows, strict=True):
        # The closing quote keeps a name such as x!A1 from being taken for a reference.
        chart = _chart(sheets, "column", sheets.say("Share of the documents, by “{}”", table.column))
        rows = range(first, first + min(len(table.names), _MOST_GROUPS))
        for topic, colour in _featured(sheets, table.column):
            chart.add_series(_series(shares, rows, 1, LEADING_COLUMNS + topic) | {"fill": {"color": colour}})
        chart.set_y_axis(_GRID | {"num_format": "0%", "min": 0})
        drawn.append(chart)
    return drawn


def place(sheet: Worksheet, row: int, drawn: Iterable[Chart]) -> None:
    """One under another, with none cut by the end of a printed page."""
    tops = []
    for chart in drawn:
        sheet.insert_chart(row, 0, chart)
        tops.append(row)
        row += -(-chart.height // _ROW_HEIGHT) + 1
    sheet.set_h_pagebreaks(tops[2::3])


def _featured(sheets: Sheets, column: str) -> list[tuple[int, str]]:
    """Topics with their colours: those with a finding in this column or in time, and then the largest."""
    notable = dict.fromkeys(finding.cluster for finding in sheets.trends.findings if finding.column == column)
    topics = dict.fromkeys([*notable, *map(sheets.topics.index, sheets.by_size)])
    return list(zip(topics, _COLOURS[: max(len(notable), _FEWEST_SERIES)], strict=False))


def _chart(sheets: Sheets, kind: str, title: str, has_legend: bool = True) -> Chart:
    chart = sheets.book.add_chart({"type": kind})
    chart.set_title({"name": title, "name_font": {"size": 13}})
    chart.set_legend({"position": "bottom"} if has_legend else {"none": True})
    chart.set_size({"width": _WIDTH, "height": _HEIGHT})
    chart.set_chartarea({"border": {"color": "#E3E3E3"}})
    return chart


def _series(sheet: Worksheet, rows: range, labels: int, values: int) -> dict[str, Any]:
    return {
        "name": [sheet.name, 0, values],
        "categories": [sheet.name, rows[0], labels, rows[-1], labels],
        "values": [sheet.name, rows[0], values, rows[-1], values],
    }


def write_workbook(path: Path, trends: Trends, topics: Rows, subtopics: Rows, language: str | None) -> None:
    with io.BytesIO() as zipped:
        book = xlsxwriter.Workbook(zipped, {"in_memory": True})
        book.set_properties({"created": datetime.datetime(2000, 1, 1)})  # The same results give the same bytes.
        sheets = Sheets(book, trends, topics, subtopics, language or language_of(topics))
        overview, first_free_row = sheets.overview()
        drawn = [sizes(sheets, sheets.topic_sheet())]
        if subtopics:
            sheets.subtopic_sheet()
        if trends.timeline:
            drawn += over_time(sheets, trends.timeline, *sheets.trend_sheets(trends.timeline))
        if trends.groups:
            drawn += by_group(sheets, *sheets.group_sheets())
        if len(trends.findings) > sheets.FINDINGS_IN_OVERVIEW:
            sheets.finding_sheet()
        place(overview, first_free_row, drawn)
        book.close()
        path.write_bytes(zipped.getbuffer())
