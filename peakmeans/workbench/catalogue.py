"""What is known of each document, as arrays in the order of the assignments. Filters are masks over them."""

import functools
import itertools
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from local_core.data.documents import Documents
from local_core.engine.stage import Columns
from local_core.trends.breakdown import Counts
from local_core.trends.tables import Timeline, timeline_of
from peakmeans.workbench.index import TextReader
from peakmeans.workbench.search import name_key

Indexer = Callable[[TextReader], np.ndarray]


@dataclass
class Group:
    values: list[str]
    """The commonest first."""
    codes: np.ndarray
    """The place of each document's value; -1 if its file lacks the column."""

    @classmethod
    def of(cls, cells: list[str | None]) -> "Group":
        values = [value for value, _ in Counter(cells).most_common() if value is not None]
        code_of = {value: code for code, value in enumerate(values)}
        return cls(values, np.array([-1 if cell is None else code_of[cell] for cell in cells], np.int64))


@dataclass
class Catalogue:
    """All that no edit changes."""

    rows: list[str]
    ids: list[str]
    texts: np.ndarray
    """The number of each one's text in the index."""
    days: np.ndarray
    """NaT where there is none."""
    groups: dict[str, Group]
    timeline: Timeline | None
    periods: np.ndarray
    """Each one's row of the timeline, or -1."""

    @classmethod
    def read(cls, read: Callable[[], Iterable[Documents]], index: Indexer, period: str | None) -> "Catalogue":
        """The texts go into the index, and are not held."""
        batches: list[Documents] = []

        def read_texts() -> Iterator[list[str]]:
            batches.clear()
            for batch in read():
                batches.append(Documents(batch.rows, batch.ids, dates=batch.dates, groups=batch.groups))
                yield batch.texts

        texts = index(read_texts)
        documents = Documents.concatenate(batches)
        days = np.array(documents.dates or [""] * len(texts), "datetime64[D]")
        columns = dict.fromkeys(itertools.chain.from_iterable(documents.groups))
        groups = {column: Group.of([values.get(column) for values in documents.groups]) for column in columns}
        timeline, periods = None, np.full(len(texts), -1)
        if dated := [day for day in documents.dates if day]:
            no_topics = np.full(len(dated), -1)
            timeline = timeline_of(Counts.of("", dated, no_topics, no_topics), len(texts), (0, 0), period)
            starts = np.array(timeline.first_days, "datetime64[D]")
            periods = np.where(np.isnat(days), -1, np.searchsorted(starts, days, "right") - 1)
        return cls(documents.rows, documents.ids, texts, days, groups, timeline, periods)

    def __len__(self) -> int:
        return len(self.rows)

    def day_of(self, position: int) -> str:
        return "" if np.isnat(self.days[position]) else str(self.days[position])

    def groups_of(self, position: int) -> dict[str, str]:
        codes = {column: group.codes[position] for column, group in self.groups.items()}
        return {column: self.groups[column].values[code] for column, code in codes.items() if code >= 0}

    def named(self, name: str) -> np.ndarray:
        """Whether each has this id or this row, in whole."""
        key = name_key(name)
        found = np.zeros(len(self), bool)
        for names, hashes in zip((self.ids, self.rows), self._name_hashes, strict=True):
            found[[at for at in np.flatnonzero(hashes == hash(key)) if key and name_key(names[at]) == key]] = True
        return found

    @functools.cached_property
    def _name_hashes(self) -> list[np.ndarray]:
        return [np.array([hash(name_key(name)) for name in names]) for names in (self.ids, self.rows)]


@dataclass
class Labels:
    clusters: np.ndarray
    subtopics: np.ndarray
    """-1 throughout if the model has none."""
    scores: np.ndarray
    unfamiliar: np.ndarray
    also: list[list[int]]
    moved: np.ndarray
    """Whether each changed its topic in the latest run of moves and guides."""

    @classmethod
    def of(cls, batches: Iterable[Columns]) -> "Labels":
        joined: Columns = {name: [] for name in ("cluster", "subtopic", "score", "unfamiliar", "also")}
        for batch in batches:
            for name, cells in joined.items():
                cells += batch.get(name) or [-1] * len(batch["cluster"])
        clusters, subtopics, scores, unfamiliar, also = joined.values()
        arrays = np.array(clusters), np.array(subtopics), np.array(scores, float), np.array(unfamiliar, bool)
        return cls(*arrays, also, np.zeros(len(clusters), bool))


def heirs(before: np.ndarray, after: np.ndarray, n_before: int, n_after: int) -> list[int]:
    """For each old number, the new one that most of its documents have now. A batch only adds documents.

    One without documents keeps its number, unless numbers have closed up. Moving documents changes no number.
    """
    if n_after == n_before:
        return list(range(n_before))
    found = np.arange(-1, n_before) if n_after > n_before else np.full(n_before + 1, -1)
    n_common, width = min(len(before), len(after)), n_after + 1
    pairs, counts = np.unique((before[:n_common] + 1) * width + after[:n_common] + 1, return_counts=True)
    for pair in pairs[np.argsort(counts, kind="stable")].tolist():
        found[pair // width] = pair % width - 1
    return found[1:].tolist()
