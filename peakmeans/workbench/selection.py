"""The documents that a search and its filters select, in order, and how many each other choice would give."""

import datetime
import functools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from local_core.errors import InputError
from peakmeans.workbench.catalogue import Catalogue, Labels
from peakmeans.workbench.index import TextIndex
from peakmeans.workbench.search import Query, Term

ORDERS = ("newest", "oldest", "strongest", "weakest", "input")
GROUP_PREFIX = "by."
_MOST_VALUES_LISTED = 500
_SCORE_DIGITS = 4
"""As in the assignments, so that a filter counts what the file shows."""

_Value = TypeVar("_Value")


@dataclass(frozen=True)
class Filters:
    """None lets every document through. Ranges include both ends."""

    query: Query
    topic: int | None
    subtopic: int | None
    first_day: np.datetime64 | None
    last_day: np.datetime64 | None
    groups: dict[str, str]
    least_score: float | None
    most_score: float | None
    only_unfamiliar: bool
    only_moved: bool
    order: str

    @classmethod
    def of(cls, given: Mapping[str, str]) -> "Filters":
        """From the query of an address."""

        def read(name: str, parse: Callable[[str], _Value]) -> _Value | None:
            try:
                return parse(given[name]) if given.get(name) else None
            except ValueError:
                raise InputError(f'The filter "{name}" cannot be "{given[name][:40]}". Clear it.') from None

        return cls(
            Query.of(given.get("q", "")),
            read("topic", int),
            read("subtopic", int),
            read("from", _day),
            read("to", _day),
            {name.removeprefix(GROUP_PREFIX): given[name] for name in given if name.startswith(GROUP_PREFIX)},
            read("min", float),
            read("max", float),
            bool(given.get("unfamiliar")),
            bool(given.get("moved")),
            ORDERS[read("order", ORDERS.index) or 0],
        )


class Selection:
    def __init__(self, catalogue: Catalogue, labels: Labels, index: TextIndex, filters: Filters) -> None:
        self.filters, self._catalogue, self._labels, self._index = filters, catalogue, labels, index
        days, scores = catalogue.days, labels.scores.round(_SCORE_DIGITS)
        self._masks: list[tuple[str, np.ndarray]] = [("search", self._matching(filters.query))]
        tests: tuple[tuple[str, np.ndarray, np.ufunc, Any], ...] = (
            ("topic", labels.clusters, np.equal, filters.topic),
            ("topic", labels.subtopics, np.equal, filters.subtopic),
            ("date", days, np.greater_equal, filters.first_day),
            ("date", days, np.less_equal, filters.last_day),
            ("score", scores, np.greater_equal, filters.least_score),
            ("score", scores, np.less_equal, filters.most_score),
            ("score", labels.unfamiliar, np.equal, filters.only_unfamiliar or None),
            ("moved", labels.moved, np.equal, filters.only_moved or None),
        )
        for kind, values, compare, bound in tests:
            if bound is not None:
                self._masks.append((kind, compare(values, bound)))
        for column, value in filters.groups.items():
            group = catalogue.groups.get(column)
            is_known = group is not None and value in group.values
            mask = group.codes == group.values.index(value) if group and is_known else np.zeros(len(catalogue), bool)
            self._masks.append((GROUP_PREFIX + column, mask))

    @functools.cached_property
    def positions(self) -> np.ndarray:
        """Ties keep the order of the input, and documents without a date come last."""
        found = np.flatnonzero(self._passing())
        if self.filters.order in ("newest", "oldest"):
            days = self._catalogue.days[found]
            keys = np.where(np.isnat(days), np.nan, days.astype(np.int64))
        else:
            keys = found if self.filters.order == "input" else self._labels.scores[found]
        return found[np.argsort(-keys if self.filters.order in ("newest", "strongest") else keys, kind="stable")]

    def counts(self, n_topics: int, n_subtopics: int) -> dict[str, Any]:
        """Each kind is counted under all filters but its own, so that a count is what a click would give."""
        catalogue, labels, in_any_topic = self._catalogue, self._labels, self._passing("topic")
        *topics, unassigned = _tally(labels.clusters[in_any_topic], n_topics)
        n_periods = len(catalogue.timeline.names) if catalogue.timeline else 0
        *periods, undated = _tally(catalogue.periods[self._passing("date")], n_periods)
        return {
            "topics": topics,
            "unassigned": unassigned,
            "subtopics": _tally(labels.subtopics[in_any_topic], n_subtopics)[:-1],
            "periods": periods,
            "undated": undated,
            "groups": list(map(self._group_counts, catalogue.groups)),
        }

    def _group_counts(self, column: str) -> Sequence[tuple[str, int]]:
        group = self._catalogue.groups[column]
        counts = np.array(_tally(group.codes[self._passing(GROUP_PREFIX + column)], len(group.values))[:-1])
        commonest = np.argsort(-counts, kind="stable")[: min(np.count_nonzero(counts), _MOST_VALUES_LISTED)]
        return [(group.values[code], int(counts[code])) for code in commonest]

    def _passing(self, without: str = "") -> np.ndarray:
        return np.logical_and.reduce([mask for kind, mask in self._masks if kind != without])

    def _matching(self, query: Query) -> np.ndarray:
        found = np.ones(len(self._catalogue), bool)
        for terms in query.wanted:
            found &= np.logical_or.reduce(list(map(self._holding, terms)))
        for term in query.unwanted:
            found &= ~self._holding(term)
        # An id may hold spaces, or start with a minus.
        return found | self._catalogue.named(query.typed) if query.typed else found

    def _holding(self, term: Term) -> np.ndarray:
        return np.isin(self._catalogue.texts, self._index.find(term), kind="table") | self._catalogue.named(term.typed)


def _day(iso: str) -> np.datetime64:
    return np.datetime64(datetime.date.fromisoformat(iso))


def _tally(codes: np.ndarray, n_codes: int) -> list[int]:
    """How often each code occurs, with -1 last."""
    return np.roll(np.bincount(codes + 1, minlength=n_codes + 1), -1).tolist()
