"""summary.xlsx: topics, subtopics, trends and groups, with charts that Excel can edit."""

from pathlib import Path
from typing import Any

import xlsxwriter

from local_core.trends.analysis import Trends


def write_workbook(
    path: Path, trends: Trends, topics: list[dict[str, Any]], subtopics: list[dict[str, Any]], language: str | None
) -> None:
    with xlsxwriter.Workbook(path, {"strings_to_formulas": False, "strings_to_urls": False}) as book:
        sheet = book.add_worksheet("Topics")
        for at, row in enumerate(topics):
            sheet.write_row(at, 0, [row["cluster"], row["name"] or row["title"], row["size"]])
