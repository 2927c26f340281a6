"""Whether 01/02/2025 is in January or in February. Only the other dates of its column can tell."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property

from jobs.task.dates import DATE_ORDERS, day_of, three_numbers, without_time

_MAJORITY = 20
"""An order must read so many times as many of the telling cells as another, whose cells are then taken for typos."""
_ENOUGH_CELLS = 20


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
        telling = {
            order: text
            for text in sorted(self.open_cells, reverse=True)
            for order, other in (("dmy", "mdy"), ("mdy", "dmy"))
            if day_of(text, order) and not day_of(text, other)
        }
        return f"it mixes orders, as in {' and '.join(sorted(telling.values()))}"

    def _plausible_orders(self) -> list[str]:
        """Nearly any 15/03/25 can also be read with the year first. But a year varies far less than a day does."""
        numbers = [found for text in self.open_cells if (found := three_numbers(text))]
        n_firsts, n_lasts = (len({int(three[at]) for three in numbers}) for at in (0, 2))
        if any(len(three[2]) == 4 for three in numbers) or n_firsts >= 3 * n_lasts:
            return ["dmy", "mdy"]
        could_be_months = all(int(three[0]) <= 12 for three in numbers)
        return ["ymd"] if n_lasts >= 3 * n_firsts and not could_be_months else list(DATE_ORDERS)
