"""Which column of a table says when each document was written."""

import re
from collections.abc import Sequence

from jobs.task.dates import is_date, is_placeholder, three_numbers, without_time
from jobs.task.records import Record, as_text, cell_of, column_key
from peakmeans.io.reading.columns import is_number

_CELLS_TRIED = 50
_LEAST_SHARE = 0.8
_NAMES_DATE = re.compile(
    r"(?<![a-z])(date|time|datetime|timestamp|day|month|year|created|submitted|posted|published|dt|ts)(?![a-z])"
    r"|日期|时间|時間|年份|月份|年月"
)
_NAMES_LENGTH = re.compile(
    r"spent|taken|elapsed|duration|estimate|time.to|(respon|resol|handl|wait)\w*.time|second|minute|[ _(]ms\b|时长|耗时"
)
_NAMES_START = re.compile(
    r"creat|submi|open|post|publish|receiv|sent|report|start|review|^(date|time|timestamp|datetime|日期|时间|時間)$"
    r"|创建|創建|建立|提交|发布|發[布佈]|发表|留言|评[论价]|評[論價]|受理|来电|投诉|反馈|登记"
)
_NAMES_LATER = re.compile(
    r"updat|modif|edit|clos|solv|resol|repl|respon|last|(?<![a-z])end|更新|修改|关闭|[回答][复覆]|[办完]结|完成|结束|处理"
)
_NAMES_OTHER = re.compile(
    r"birth|(?<![a-z])(dob|due|id|no|number)(?![a-z])|expir|deadline|since|joined|sign.?up|version|build|release"
    r"|export|crawl|scrap|出生|生日|截止|到期|注册|版本|导出|[采抓爬][集取]|[编单]号"
)


def date_columns(sample: Sequence[Record], names: Sequence[str]) -> list[str]:
    """Those that could be the date, the likeliest first: when a ticket was opened, before when it was closed."""
    ranks = {}
    for name in names:
        key = column_key(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))
        if not _NAMES_OTHER.search(key) and _holds_dates(sample, name, key):
            cells = [text for record in sample if (text := as_text(cell_of(record, name)))]
            is_year = all(len(text) == 4 for text in cells)
            if is_year and not re.search("year|date|年", key):  # 1930 may be a time of day
                continue
            is_sparse, is_constant = len(cells) < len(sample) / 2, len(set(cells)) == 1
            ranks[name] = is_sparse, is_year, bool(_NAMES_LATER.search(key)), not _NAMES_START.search(key), is_constant
    return sorted(ranks, key=ranks.__getitem__)


def unreadable_example(sample: Sequence[Record], name: str) -> str | None:
    """A cell of the column, if it has some and none of them is a date."""
    cells = [cell for record in sample if (cell := as_text(cell_of(record, name)).strip()) and not is_placeholder(cell)]
    return cells[0][:40] if cells and not any(map(is_date, cells)) else None


def _holds_dates(sample: Sequence[Record], name: str, key: str) -> bool:
    is_named = bool(_NAMES_DATE.search(key)) and not _NAMES_LENGTH.search(key)
    n_tried = n_wrong = 0
    for record in sample:
        cell = as_text(cell_of(record, name)).strip()
        if not cell or is_placeholder(cell):
            continue
        n_tried += 1
        n_wrong += not ((is_named or _is_plainly_a_date(cell)) and is_date(cell))
        if n_tried == _CELLS_TRIED or n_wrong > (1 - _LEAST_SHARE) * _CELLS_TRIED:
            break
    return n_tried > 0 and n_tried - n_wrong >= _LEAST_SHARE * n_tried


def _is_plainly_a_date(cell: str) -> bool:
    """45717 may be a price, 5.12.10 a version and 2025-11 a code, unless the column's name says otherwise."""
    text = without_time(cell)
    if numbers := three_numbers(text):
        return len(numbers[2]) == 4 or "/" in text or text != cell
    return not is_number(text.replace(",", ".")) and not re.fullmatch(r"\d+\W+\d+", text)
