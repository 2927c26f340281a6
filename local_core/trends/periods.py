"""Days, weeks, months, quarters and years. Each period has a number, and the next one has the next."""

import datetime

import numpy as np

PERIODS = ("day", "week", "month", "quarter", "year")

_MONTHS = {"month": 1, "quarter": 3, "year": 12}
_LONGEST_SPAN = {"day": 35, "week": 183, "month": 1461, "quarter": 3653}
"""In days: a chart is then left with 5 to 50 periods."""
_DAYS_FROM_MONDAY = 3
"""Of day 0, which is 1970-01-01."""


def period_numbers(days: np.ndarray, period: str) -> np.ndarray:
    if period in _MONTHS:
        return days.astype("datetime64[M]").astype(np.int64) // _MONTHS[period]
    numbers = days.astype(np.int64)
    return numbers if period == "day" else (numbers + _DAYS_FROM_MONDAY) // 7


def first_days(numbers: np.ndarray, period: str) -> np.ndarray:
    if period in _MONTHS:
        return (numbers * _MONTHS[period]).astype("datetime64[M]").astype("datetime64[D]")
    return (numbers if period == "day" else numbers * 7 - _DAYS_FROM_MONDAY).astype("datetime64[D]")


def period_name(day: datetime.date, period: str) -> str:
    """Of the period that holds the day: 2025-03-01, 2025-W09, 2025-03, 2025-Q1 or 2025."""
    if period == "quarter":
        return f"{day.year}-Q{(day.month + 2) // 3}"
    return day.strftime({"day": "%Y-%m-%d", "week": "%G-W%V", "month": "%Y-%m", "year": "%Y"}[period])


def resolution(days: np.ndarray) -> str:
    """The longest period that all the days are the first of. Dates such as "March 2025" tell nothing finer."""
    starts = (period for period in PERIODS[::-1] if (first_days(period_numbers(days, period), period) == days).all())
    return next(starts) if len(days) > 1 else "day"


def usual_span(days: np.ndarray, counts: np.ndarray) -> tuple[np.datetime64, np.datetime64]:
    """The first and the last of the sorted days, but for stray ones that lie far from nearly all documents."""
    low, high = days[np.searchsorted(np.cumsum(counts), np.array([0.02, 0.98]) * counts.sum())]
    reach = max((high - low) // 10, np.timedelta64(7, "D"))
    gaps = np.flatnonzero(np.diff(days) > reach)
    before, after = gaps[days[gaps] < low], gaps[days[gaps] >= high]
    return days[before[-1] + 1 if len(before) else 0], days[after[0] if len(after) else -1]


def choose_period(days: np.ndarray, counts: np.ndarray) -> str:
    first, last = usual_span(days, counts)
    span = int((last - first).astype(np.int64)) + 1
    by_span = next((period for period, longest in _LONGEST_SPAN.items() if span <= longest), "year")
    return max(by_span, resolution(days), key=PERIODS.index)
