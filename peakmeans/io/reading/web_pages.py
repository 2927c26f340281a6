"""HTML as the text that a reader sees, or as the table that many systems export under the name .xls."""

import re
from typing import Any

from local_core.errors import InputError
from peakmeans.io.reading.decoding import MAX_RECORD_BYTES, TextFile
from peakmeans.io.reading.headers import Row
from peakmeans.io.reading.streams import check_expansion

_BREAKS = ("br", "p", "div", "li", "tr", "td", "th", "hr", "h1", "h2", "h3", "h4", "h5", "h6", "blockquote")
_CONTROL = re.compile(r"[\0-\x1f]")
_MAX_SPAN, _BYTES_PER_CELL = 1000, 200


def visible_text(markup: str, without: str = "") -> str:
    """`without` is an XPath of elements to leave out."""
    page = _parsed(markup)
    for element in page.xpath(without) if without else ():
        element.drop_tree()
    return _text(page)


def page_table(text: TextFile) -> list[Row]:
    """The rows of the table that holds most of the page's text; none if the page is an article."""
    markup = ""
    for block in text.blocks():
        markup += block
        if len(markup) > MAX_RECORD_BYTES:
            raise InputError(f"{text.name} is larger than the limit of 120 MB for a web page. Save it as CSV.")
    page = _parsed(markup)
    tables = [table.xpath("./tr | ./*/tr") for table in page.iter("table")]
    table: list[Any] = max(tables, key=len, default=[])
    cells = (cell for row in table for cell in row.iterchildren("td", "th"))
    spans = ((_span(cell, "rowspan") * _span(cell, "colspan"), len(cell.text_content())) for cell in cells)
    check_expansion(text.name, len(markup), sum((n - 1) * (_BYTES_PER_CELL + length) for n, length in spans))
    rows = _cells(table)
    in_table = sum(len("".join(cell.split())) for row in rows for cell in row)
    is_export = len(rows) > 1 and in_table > 0.6 * len("".join(page.text_content().split()))
    return list(enumerate(rows, 1)) if is_export else []


def _cells(table_rows: list[Any]) -> list[list[str]]:
    """A cell that spans rows stands in each of them; one that spans columns, in the first."""
    rows: list[list[str]] = [[] for _ in table_rows]
    from_above: dict[tuple[int, int], str] = {}
    for number, (row, table_row) in enumerate(zip(rows, table_rows, strict=True)):
        for cell in [*table_row.iterchildren("td", "th"), None]:
            while (number, len(row)) in from_above:
                row.append(from_above.pop((number, len(row))))
            if cell is not None:
                for text in [_text(cell)] + [""] * (_span(cell, "colspan") - 1):
                    from_above.update(((number + down, len(row)), text) for down in range(1, _span(cell, "rowspan")))
                    row.append(text)
    return rows


def _span(cell: Any, direction: str) -> int:
    span = cell.get(direction, "")
    return min(int(span), _MAX_SPAN) if span and re.fullmatch("[1-9][0-9]{0,8}", span) else 1


def _parsed(markup: str) -> Any:
    from lxml import html

    # Line breaks in the source are only spacing.
    source = "<html>" + " ".join(_CONTROL.sub(" ", markup).split())
    page = html.document_fromstring(source.encode(), html.HTMLParser(encoding="utf-8", huge_tree=True))
    for element in page.xpath("//head | //script | //style"):
        element.drop_tree()
    for element in page.iter(*_BREAKS):
        element.tail = "\n" + (element.tail or "")
        if element.tag not in ("br", "hr"):
            element.text = "\n" + (element.text or "")
    return page


def _text(element: Any) -> str:
    return "\n".join(filter(None, map(str.strip, element.text_content().split("\n"))))
