"""The options for reading input."""

import argparse

from jobs.task.dates import DATE_ORDERS
from local_core.trends.periods import PERIODS
from peakmeans.io.reading.options import INPUT_FORMATS


def add_read_arguments(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("reading the input")
    group.add_argument(
        "--text-column",
        action="append",
        metavar="C",
        help="the column with the text; repeat it to join several (default: the one that holds prose)",
    )
    group.add_argument("--id-column", metavar="C", help="the column with your own ids (default: one named id)")
    group.add_argument("--encoding", metavar="E", help="such as utf-8, gbk, big5 or cp1252 (default: detected)")
    group.add_argument("--sheet", metavar="NAME", help="the sheet of a workbook (default: the longest)")
    group.add_argument(
        "--header-row", type=int, metavar="N", help="the row that names the columns, or 0 for none (default: detected)"
    )
    group.add_argument(
        "--input-format", choices=INPUT_FORMATS, help="text is one document a line (default: by name and content)"
    )
    group.add_argument(
        "--keep-going", action="store_true", help="name each damaged line or document and go on, instead of stopping"
    )


def add_trend_arguments(parser: argparse.ArgumentParser) -> argparse._ArgumentGroup:
    group = parser.add_argument_group("time and groups")
    group.add_argument("--date-column", metavar="C", help="the column with each document's date (default: detected)")
    group.add_argument(
        "--date-order",
        choices=DATE_ORDERS,
        help="how to read 01/02/2025: dmy is day first (default: as the column shows)",
    )
    group.add_argument("--no-dates", action="store_true", help="look for no dates, and write no trends")
    group.add_argument("--period", choices=PERIODS, help="what to count the dates by (default: chosen from their span)")
    group.add_argument(
        "--by", action="append", metavar="C", help="break the topics down by this column; repeat it for several"
    )
    return group
