"""Add what is known of a batch to what was known of the documents before it."""

import datetime
import warnings
from collections import Counter
from dataclasses import replace

import numpy as np
from scipy import sparse

from local_core.data.blocks import select_columns
from local_core.errors import PeakMeansWarning
from local_core.run import Run
from local_core.topics.filing import Filed
from local_core.topics.memory import Recollection, Rows
from local_core.topics.model import Model
from local_core.topics.news import News
from local_core.topics.repeats import REPEATED
from local_core.topics.summary import Showcase
from local_core.topics.table import NEW, TopicTable
from local_core.trends.breakdown import Counts


def added_up(earlier: Run, batch: Run) -> Run:
    """`batch` has the new model, with the figures of the batch alone but the count of all distinct documents."""
    old, new, days = earlier.model, batch.model, batch.breakdown.days
    is_dated = bool(earlier.breakdown.days.values)
    if is_dated and not days.values:
        warnings.warn("These documents have no dates, so the trends leave them out.", PeakMeansWarning, stacklevel=2)
    today = "" if days.values or is_dated else datetime.date.today().isoformat()

    def on_new_terms(rows: sparse.csr_array) -> sparse.csr_array:
        return select_columns(rows, old.vocabulary.terms, new.vocabulary.terms) if len(old.vocabulary.terms) else rows

    def joined(before: TopicTable, after: TopicTable, level: int) -> TopicTable:
        table = _added_tables(replace(before, sums=on_new_terms(before.sums)), after)
        table.since = before.since + [_first_day(days, level, row) or today for row in range(len(before), len(after))]
        return table

    had_news = len(new.subtopics or new.topics) > len(old.subtopics or old.topics)
    model = replace(
        new,
        topics=joined(old.topics, new.topics, 1),
        subtopics=old.subtopics and new.subtopics and joined(old.subtopics, new.subtopics, 2),
        filed=Filed.joined([old.filed, replace(new.filed, batches=new.filed.batches + len(old.batches))]),
        batches=[*old.batches, replace(new.batches[0], had_news=had_news)],
    )
    model.memory = _joined_memories(old, model, batch.counts["distinct"])
    added = range(len(old.subtopics or ()), len(model.subtopics or ()))
    news = News(
        batch.counts["documents"],
        earlier.counts["documents"],
        new.topics.sizes,
        model.topics.sizes - new.topics.sizes,
        _documents_since_each_began(old, model.n_clusters),
        list(range(old.n_clusters, model.n_clusters)),
        [part for part in added if model.subtopics and model.subtopics.parents[part] < old.n_clusters],
    )
    counts = Counter(earlier.counts)
    counts.update(batch.counts)
    shown = Showcase.joined([replace(earlier.showcase, points=on_new_terms(earlier.showcase.points)), batch.showcase])
    return Run(
        model,
        batch.data,
        shown.take(np.unique(shown.keys, return_index=True)[1]),
        earlier.phrases + batch.phrases[old.n_clusters :],
        {**counts, "distinct": batch.counts["distinct"]},
        earlier.tally.among(old.repeats, new.repeats) + batch.tally,
        ignored=earlier.ignored,
        news=news,
        breakdown=earlier.breakdown + batch.breakdown,
    )


def _added_tables(before: TopicTable, batch: TopicTable) -> TopicTable:
    """A row keeps its keywords and title, so that it is known again, unless the batch has doubled it."""
    before = before.with_rows([""] * (len(batch) - len(before)), "")
    expressions = sorted({*before.expressions, *batch.expressions})
    place_of = {text: place for place, text in enumerate(expressions)}

    def mentions(table: TopicTable) -> sparse.csr_array:
        entries, places = table.mentions.tocoo(), np.array([place_of[text] for text in table.expressions], np.int64)
        return sparse.csr_array((entries.data, (entries.row, places[entries.col])), (len(table), len(expressions)))

    described = [batch if grown else before for grown in batch.distinct > before.distinct]
    return replace(
        batch,
        sizes=before.sizes + batch.sizes,
        distinct=before.distinct + batch.distinct,
        sums=(before.sums + batch.sums).sorted_indices(),
        expressions=expressions,
        mentions=(mentions(before) + mentions(batch)).sorted_indices(),
        keywords=[table.keywords[row] for row, table in enumerate(described)],
        titles=[table.titles[row] for row, table in enumerate(described)],
    )


def _documents_since_each_began(old: Model, n_clusters: int) -> np.ndarray:
    firsts = np.zeros(n_clusters, np.int64)
    for topic in np.flatnonzero(np.isin(old.topics.origins, (NEW, REPEATED))):
        firsts[topic] = min(old.filed.batches[old.filed.topics == topic], default=0)
    return np.cumsum([batch.size for batch in reversed(old.batches)])[::-1][firsts]


def _first_day(days: Counts, level: int, number: int) -> str:
    places = days.cells[days.cells[:, level] == number, 0]
    return days.values[places.min()] if len(places) else ""


def _joined_memories(old: Model, new: Model, n_distinct: int) -> Rows:
    assert old.memory is not None and new.memory is not None
    rows = Rows.joined([old.memory, new.memory])
    rows = replace(
        rows, terms=new.vocabulary.terms, counts=select_columns(rows.counts, rows.terms, new.vocabulary.terms)
    )
    return Recollection(rows, new.place(rows.block).parts).thinned(n_distinct, new.vocabulary).rows
