"""Which column says when each document was written, and whether 01/02/2025 is in January or in February."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from peakmeans.readers.columns import is_number
from peakmeans.readers.dates import DATE_ORDERS, day_of, is_date, is_placeholder, three_numbers, without_time
from peakmeans.readers.records import Record, as_text, cell_of, column_key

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
_MAJORITY = 20
"""An order must read so many times as many of the decisive cells as another, whose cells are then taken for typos."""
_ENOUGH_CELLS = 20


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


@dataclass
class DateEvidence:
    """What some cells of a date column say about the order of day and month."""

    open_cells: Counter[str] = field(default_factory=Counter)
    """Those that need an order, without their times."""
    other_days: Counter[str] = field(default_factory=Counter)

    @classmethod
    def of(cls, cells: Iterable[object]) -> "DateEvidence":
        evidence = cls()
        for text, count in Counter(map(without_time, cells)).items():
            if three_numbers(text):
                evidence.open_cells[text] += count
            elif day := day_of(text):
                evidence.other_days[day] += count
        return evidence

    def __add__(self, other: "DateEvidence") -> "DateEvidence":
        return DateEvidence(self.open_cells + other.open_cells, self.other_days + other.other_days)

    @cached_property
    def orders(self) -> list[str]:
        """Those that fit the cells. There are none if the cells contradict one another."""
        fitting = self._plausible_orders()
        read = {order: {text for text in self.open_cells if day_of(text, order)} for order in fitting}

        def n_only(one: str, other: str) -> int:
            return sum(self.open_cells[text] for text in read[one] - read[other])

        return [
            one for one in fitting if all(n_only(one, other) >= _MAJORITY * n_only(other, one) for other in fitting)
        ]

    def reads_alike(self, orders: Iterable[str]) -> bool:
        return len({tuple(day_of(text, order) for text in self.open_cells) for order in orders}) == 1

    @property
    def is_half_converted(self) -> bool:
        """A spreadsheet that expects the other order makes 01/02/2025 the wrong date, and leaves 13/02/2025 as text."""
        return (
            min(self.open_cells.total(), self.other_days.total()) >= _ENOUGH_CELLS
            and len(self.other_days) > 3
            and all(int(day[8:]) <= 12 for day in self.other_days)
            and not any(day_of(text, "dmy") and day_of(text, "mdy") for text in self.open_cells)
        )

    def doubt(self) -> str:
        """In words, why no one order fits."""
        orders = self.orders
        for text in sorted(self.open_cells) if orders else ():
            if len(days := [day for day in dict.fromkeys(day_of(text, order) for order in orders) if day]) > 1:
                return f"{text} could be {' or '.join(days)}"
        decisive = {
            order: text
            for text in sorted(self.open_cells, reverse=True)
            for order, other in (("dmy", "mdy"), ("mdy", "dmy"))
            if day_of(text, order) and not day_of(text, other)
        }
        return f"it mixes orders, as in {' and '.join(sorted(decisive.values()))}"

    def _plausible_orders(self) -> list[str]:
        """Nearly any 15/03/25 can also be read with the year first. But a year varies far less than a day does."""
        numbers = [found for text in self.open_cells if (found := three_numbers(text))]
        n_firsts, n_lasts = (len({int(three[at]) for three in numbers}) for at in (0, 2))
        if any(len(three[2]) == 4 for three in numbers) or n_firsts >= 3 * n_lasts:
            return ["dmy", "mdy"]
        could_be_months = all(int(three[0]) <= 12 for three in numbers)
        return ["ymd"] if n_lasts >= 3 * n_firsts and not could_be_months else list(DATE_ORDERS)
