"""The date column and the group columns of each file, as the user named them, a model remembers them, or they show."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial
from typing import Any

from local_core.errors import InputError
from peakmeans.readers.columns import (
    PROSE_WORDS,
    SAMPLE_RECORDS,
    RepeatedName,
    SeenColumns,
    column_names,
    find_column,
    is_number,
    listed,
    mean_words,
)
from peakmeans.readers.date_column import DateEvidence, date_columns, unreadable_example
from peakmeans.readers.dates import Facets, day_of, group_value, three_numbers, without_time
from peakmeans.readers.records import Fields, Record, cell_of, column_key
from peakmeans.readers.sources import Notices, ReadOptions

LookAhead = Callable[[str], Iterable[tuple[str, Iterable[object]]]]
"""From a column's name to each file's name, with that column's cells in it. The distinct cells are enough."""

_MOST_SUGGESTED, _MOST_VALUES = 6, 50
_NO_DATE = "which is no date. Write dates with their year, such as 2025-03-01"
_ORDER_WORDS = {"dmy": "the day first", "mdy": "the month first", "ymd": "the year first"}


@dataclass(frozen=True)
class Choice(Fields):
    """All the columns that are taken from a file."""

    facets: Facets = field(default_factory=Facets)
    column_names: tuple[str, ...] = ()
    """Those that the user gave a table on a cluster."""


class FacetChooser:
    """Chooses for each file of a run in turn."""

    def __init__(self, options: ReadOptions, look_ahead: LookAhead, several_files: bool = False) -> None:
        self._options, self._several_files = options, several_files
        self._evidence = cache(partial(_evidence_of, look_ahead))
        self.seen = SeenColumns([*options.by, *filter(None, [options.date_column])])
        self._spellings: dict[str, str] = {column_key(name): name for name in options.remembered.get("by", ())}
        """A column keeps one name across files and batches."""
        self._date_column: str | None = options.remembered.get("date_column")

    def choose(self, sample: Sequence[Record], fields: Fields, notices: Notices) -> Choice:
        names, is_first = column_names(sample), not self.seen.names
        self.seen.add(names)
        if not self._several_files and len(sample) < SAMPLE_RECORDS:
            self.finish(notices.name)
        free = [name for name in names if name not in (*fields.text_columns, fields.id_column)]
        is_settled = self._options.skip_text or (not is_first and self._date_column in names)
        dated = [] if is_settled else date_columns(sample, free)
        facets = Facets(
            self._choose_date(sample, dated, notices), self._options.date_order, self._by(names, fields, notices)
        )
        if lacking := [column for column in facets.columns if not find_column(column, names)]:
            notices.announce(f"its first rows have no column {listed(lacking)}; rows without it count as blank")
        if facets.date_order:
            _check_order(facets.date_order, DateEvidence.of(map(facets.date_cell, sample)), notices.name)
        elif any(self.lacks_order(facets, record) for record in sample):
            facets = self.with_order(facets, notices, is_late=False)
        unused = [name for name in free if name not in (*dated, *facets.columns)] if is_first else []
        suggested = [name for name in unused if _holds_groups(sample, name)]
        if suggested and not facets.by and not self._options.skip_text:
            notices.announce(f"`by` can break the topics down by {listed(suggested[:_MOST_SUGGESTED])}")
        return Choice(fields.text_columns, fields.id_column, facets)

    def finish(self, source: str = "The input") -> None:
        self.seen.require_named(source)

    @staticmethod
    def lacks_order(facets: Facets, record: Record) -> bool:
        return facets.date_order is None and bool(three_numbers(without_time(facets.date_cell(record))))

    def with_order(self, facets: Facets, notices: Notices, is_late: bool) -> Facets:
        """Look at all of the column. If that leaves a doubt, it is reported, and such dates are not read.

        It `is_late` if some of the file's dates have been read already.
        """
        assert facets.date_column
        by_file, of_all = self._evidence(facets.date_column)
        own = by_file.get(notices.name, of_all)
        orders, remembered = own.orders, self._options.remembered.get("date_order")
        if own.is_half_converted:
            cause = "a spreadsheet has swapped day and month in some"
            self._report(facets, cause, "Import the original again with this column as text", notices, is_late)
            return replace(facets, date_column=None)
        if len(orders) > 1:
            among_all = [order for order in of_all.orders if order in orders]
            orders = among_all if len(among_all) == 1 else [remembered] if remembered in orders else orders
        if len(orders) == 1:
            notices.announce(f"its dates have {_ORDER_WORDS[orders[0]]} (`date_order` changes this)")
            return replace(facets, date_order=orders[0])
        if orders and own.reads_alike(orders):
            return replace(facets, date_order=orders[0], is_order_known=False)
        remedy = "Add " + " or ".join(f"`date_order` {order} for {_ORDER_WORDS[order]}" for order in orders)
        self._report(facets, own.doubt(), remedy if orders else "Write them in one way", notices)
        return replace(facets, date_order="")

    def _report(self, facets: Facets, cause: str, remedy: str, notices: Notices, must_stop: bool = False) -> None:
        """Whoever asked only for topics still gets them."""
        problem = f'{notices.name}: the dates in "{facets.date_column}" are ambiguous: {cause}.'
        if must_stop or self._options.date_column or self._options.period:
            raise InputError(f"{problem} {remedy}, or go without dates with `no_dates`.")
        notices.warn(f"warning: {problem} Such dates are left out of the trends. {remedy}.")

    def _choose_date(self, sample: Sequence[Record], dated: Sequence[str], notices: Notices) -> str | None:
        options, names = self._options, column_names(sample)
        if options.date_column:
            if len(sample) > 1 and (cell := unreadable_example(sample, options.date_column)):
                raise InputError(f'{notices.name}: "{options.date_column}" holds "{cell}", {_NO_DATE}.')
            return find_column(options.date_column, names) or options.date_column
        if options.no_dates or (options.remembered.get("no_dates") and not (options.period or options.date_order)):
            return None
        for known in filter(None, [*options.recalled("date_column"), self._date_column]):
            if column := find_column(known, names):
                return column
        if not dated:
            if options.period and not self._several_files and not self._date_column:
                raise InputError(f"{notices.name} shows no column of dates for `period`. Name it with `date_column`.")
            if self._date_column and len(names) > 1:
                notices.announce(f'there is no column "{self._date_column}", so these rows have no date')
            for name in filter(None, (find_column(usual, names) for usual in ("date", "日期"))):
                if not options.skip_text and (cell := unreadable_example(sample, name)):
                    notices.announce(f'there are no trends: "{name}" holds "{cell}", {_NO_DATE}')
            return None
        self._date_column = self._date_column or dated[0]
        others = f", not {listed(dated[1:4])}" if dated[1:] else ""
        notices.announce(f'the dates are in the column "{dated[0]}"{others} (`date_column` changes this)')
        return dated[0]

    def _by(self, names: Sequence[str], fields: Fields, notices: Notices) -> tuple[str, ...]:
        wanted = self._options.by or [one for one in self._options.remembered.get("by", ()) if find_column(one, names)]
        if text := next((column for column in wanted if find_column(column, fields.text_columns)), None):
            raise InputError(f'"{text}" holds the text, so `by` cannot use it. Name a column such as a region.')
        lacking = [one for one in self._options.remembered.get("by", ()) if not find_column(one, names)]
        if lacking and self._options.same_columns and not self._options.by:
            notices.announce(f"there is no column {listed(lacking)}, so these rows are in none of its groups")
        spelled = (self._spellings.setdefault(column_key(one), find_column(one, names) or one) for one in wanted)
        return tuple(dict.fromkeys(map(str, spelled)))


def _evidence_of(look_ahead: LookAhead, column: str) -> tuple[dict[str, DateEvidence], DateEvidence]:
    """The evidence in each file, and in all together."""
    by_file = {name: DateEvidence.of(cells) for name, cells in look_ahead(column)}
    return by_file, sum(by_file.values(), DateEvidence())


def _check_order(order: str, evidence: DateEvidence, source: str) -> None:
    """In the wrong order, the dates up to the 12th would be misread without a sign."""
    others = evidence.orders
    for text in evidence.open_cells if others and order not in others else ():
        if day_of(text, others[0]) and not day_of(text, order):
            raise InputError(f"`date_order` {order} does not fit {text} in {source}. Its dates are {others[0]}.")


def _holds_groups(sample: Sequence[Record], name: str) -> bool:
    """Whether a few short values come again and again."""
    if name == "folder" and len(sample) == 1:  # A document in a sub-folder.
        return bool(sample[0][name])
    values = Counter(group_value(cell_of(record, name)) for record in sample)
    n_filled = len(sample) - values.pop("", 0)
    return (
        not isinstance(name, RepeatedName)
        and 2 <= len(values) <= min(_MOST_VALUES, n_filled / 5)
        and n_filled >= len(sample) / 2
        and not _is_a_count(values, n_filled)
        and mean_words(sample, name) < 2 * PROSE_WORDS
    )


def _is_a_count(values: Counter[str], n_filled: int) -> bool:
    """Votes are numbers too, but unlike ratings they have many values, or are nearly all 0."""
    return all(map(is_number, values)) and (len(values) > 11 or (len(values) > 2 and values["0"] > 0.6 * n_filled))


def remembered_facets(options: ReadOptions, choice: Fields | None) -> dict[str, Any]:
    """For a model: what was given or found this time, or else what it remembered."""
    facets = choice.facets if isinstance(choice, Choice) else Facets(options.date_column, by=options.by)
    now = {
        "date_column": facets.date_column,
        "date_order": options.date_order or (facets.date_order if facets.is_order_known else None),
        "no_dates": options.no_dates,
        "period": options.period,
        "by": list(facets.by) if options.by else None,
    }
    earlier = options.remembered
    memory = {name: value for name in now if (value := now[name] or earlier.get(name))}
    if earlier.get("no_dates") and facets.date_column:
        memory["no_dates"] = False
    # Once files have shown two orders, neither can be assumed for the next.
    is_other = now["date_order"] and earlier.get("date_order", now["date_order"]) != now["date_order"]
    if is_other and not options.date_order:
        memory["date_order"] = ""
    return memory
