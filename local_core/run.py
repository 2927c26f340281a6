"""A model together with what its documents look like under it, and the pass that finds that out."""

import functools
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from scipy import sparse

from local_core.arrays import FIXED_POINT, adding_matrix
from local_core.data.blocks import Block
from local_core.data.documents import Documents
from local_core.engine.stage import DataSet, Engine
from local_core.methods.base import Fit
from local_core.methods.default.blurring import blurred
from local_core.methods.registry import METHODS
from local_core.text.boilerplate.finding import Ignored
from local_core.topics import editing
from local_core.topics.description import describe
from local_core.topics.filing import MOST_FILED, Filed
from local_core.topics.memory import Recollection, Rows
from local_core.topics.model import Model
from local_core.topics.news import News
from local_core.topics.numbering import ASIDE, renumbered, without_aside
from local_core.topics.repeats import Tally, list_repeats
from local_core.topics.subtopics import sort_subtopics, subtopic_numbers
from local_core.topics.summary import Showcase, Summarise
from local_core.topics.table import TopicTable
from local_core.trends.analysis import Trends, find_trends
from local_core.trends.breakdown import Breakdown

_UNNOTICED_CHANGE = 0.01
"""Finding keywords is half the cost of a correction, and titles should not flicker with each."""


@dataclass
class Run:
    """A model, and what is known of the documents that it was given."""

    model: Model
    data: DataSet[Block] | None
    """None if the documents were not read, as when a folder is only renamed."""
    showcase: Showcase
    phrases: list[list[str]]
    """Each topic's recurring phrases. They are document text, so the model does not keep them."""
    counts: dict[str, int]
    """Of the `documents`: those that are `distinct`, `unassigned`, and among these `without_terms`, some of which
    have `only_common_terms`."""
    tally: Tally
    fit: Fit | None = None
    ignored: list[Ignored] = field(default_factory=list)
    """The boilerplate that the fit found. The model has it only as hashes."""
    news: News | None = None
    """What the latest update changed."""
    breakdown: Breakdown = field(default_factory=Breakdown)
    holders: sparse.csr_array | None = None
    """Until `describe` has found the keywords: how many documents of each subtopic, or else topic, hold each term."""

    @classmethod
    def of(cls, model: Model) -> "Run":
        """All that a model tells by itself."""
        nothing, n_documents = (
            np.empty(0, np.int64),
            sum(batch.size for batch in model.batches) or int(model.topics.sizes.sum()),
        )
        points = sparse.csr_array((0, model.topics.sums.shape[1]))
        showcase = Showcase(nothing.astype(np.uint64), nothing, nothing, nothing, points, Documents())
        counts = {"documents": n_documents, "unassigned": n_documents - int(model.topics.sizes.sum())}
        tally = Tally(np.zeros(len(model.repeats.keys), np.int64), [""] * len(model.repeats.keys))
        return cls(model, None, showcase, [[] for _ in model.topics.names], counts, tally)

    @functools.cached_property
    def trends(self) -> Trends:
        """The topics by period and by group, and what in that is beyond chance."""
        parents = self.model.subtopics.parents if self.model.subtopics else None
        return find_trends(self.breakdown, self.model.n_clusters, parents, self.model.reading.get("period"))

    @property
    def repeated(self) -> list[dict[str, Any]]:
        """The much-repeated messages, each with its `text`, `copies` and `cluster`."""
        return list_repeats(self.model.repeats, self.tally)

    @property
    def n_unassigned_copies(self) -> int:
        return int(self.tally.copies[self.model.repeats.targets < 0].sum())

    def describe(self) -> None:
        """Find the keywords, titles and phrases, if that is still to be done. Labels do not have to wait for it."""
        if self.holders is not None:
            self.model, self.phrases = describe(self.model, self.holders, self.showcase)
            self.holders = None

    def without_text(self) -> "Run":
        documents = replace(self.showcase.documents, texts=[""] * len(self.showcase.keys))
        showcase, ignored = replace(self.showcase, documents=documents), [replace(one, text="") for one in self.ignored]
        model, phrases = replace(self.model, no_text=True), [list[str]() for _ in self.phrases]
        tally = replace(self.tally, previews=[""] * len(self.tally.previews))
        return replace(self, model=model, showcase=showcase, phrases=phrases, ignored=ignored, tally=tally)

    def renumbered(self, numbers: np.ndarray) -> "Run":
        """After topics are put in order, merged or dropped; see `editing.renumber`."""
        old, model = self.model, editing.renumber(self.model, numbers)
        parts = subtopic_numbers(old, numbers)
        phrases = [self.phrases[np.flatnonzero(numbers == topic)[0]] for topic in range(model.n_clusters)]
        n_dropped = int(old.topics.sizes[numbers == ASIDE].sum())
        counts = self.counts | {"unassigned": self.counts["unassigned"] + n_dropped}
        news = self.news and self.news.renumbered(numbers, parts)
        return replace(self, model=model, phrases=phrases, counts=counts, news=news)._following(numbers, parts)

    def with_sorted_subtopics(self) -> "Run":
        if self.model.subtopics is None:
            return self
        model, parts = sort_subtopics(self.model)
        return replace(self, model=model)._following(np.arange(model.n_clusters), parts)

    def _following(self, numbers: np.ndarray, parts: np.ndarray) -> "Run":
        n_parts = len(self.model.subtopics or self.model.topics)
        holders = None if self.holders is None else adding_matrix(parts, n_parts) @ self.holders
        numbers, parts = without_aside(numbers), without_aside(parts)
        labels, shown_parts = renumbered(self.showcase.labels, numbers), renumbered(self.showcase.parts, parts)
        showcase = replace(self.showcase, labels=labels, parts=shown_parts)
        return replace(self, showcase=showcase, breakdown=self.breakdown.renumbered(numbers, parts), holders=holders)


def summary_pass(model: Model, n_documents: int, n_distinct: int) -> Summarise:
    """For a model that will have met so many documents."""
    learns = METHODS[model.method].learns
    return Summarise(model, n_distinct, keeps_memory=learns, lists_rows=learns and n_documents <= MOST_FILED)


def summarise(engine: Engine, data: DataSet[Block], stage: Summarise, phrases: list[list[str]] | None = None) -> Run:
    """`count_topics`, with keywords.

    Given the earlier `phrases`, it keeps those and the keywords unless some topic's size has changed noticeably.
    """
    run = count_topics(engine, data, stage)
    if phrases is not None and np.allclose(run.model.topics.sizes, stage.model.topics.sizes, _UNNOTICED_CHANGE):
        return replace(run, phrases=phrases, holders=None)
    run.describe()
    return run


def count_topics(engine: Engine, data: DataSet[Block], stage: Summarise) -> Run:
    """The stage's model with the figures of these documents, and with what it remembers of them."""
    found, model = engine.fold("summary", stage, data), stage.model

    def filled(table: TopicTable, row_of_part: np.ndarray) -> TopicTable:
        join = adding_matrix(row_of_part, len(table))
        sums = ((join @ found["sums"]).sorted_indices() / FIXED_POINT).astype(np.float32)
        return replace(table, sizes=join @ found["sizes"][1:], distinct=join @ found["distinct"], sums=sums)

    parts = np.arange(len(found["distinct"]))
    subtopics = model.subtopics and filled(model.subtopics, parts)
    model = replace(
        model,
        topics=filled(model.topics, subtopics.parents if subtopics else parts),
        subtopics=subtopics,
        filed=Filed.joined([found["filed"]]) if "filed" in found else model.filed,
        memory=_memory(model, found["memory"]) if "memory" in found else None,
        batches=[found["batch"]],
    )
    counts = {
        "documents": int(found["sizes"].sum()),
        "distinct": stage.n_distinct,
        "without_terms": found["without terms"],
        "only_common_terms": int(found["only common terms"]),
        "unassigned": int(found["sizes"][0]),
    }
    run = Run(model, data, found["showcase"], [[] for _ in model.topics.names], counts, found["tally"])
    return replace(run, breakdown=found["breakdown"], holders=found["holders"])


def _memory(model: Model, found: Recollection) -> Rows:
    if not model.no_text:
        return found.rows
    return blurred(found.rows, renumbered(found.parts, model.subtopics.parents) if model.subtopics else found.parts)
