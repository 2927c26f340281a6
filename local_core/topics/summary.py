"""The last pass of a fit: what each cluster holds under the frozen model, and some documents to show for it."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from scipy import sparse

from local_core.arrays import adding_matrix, hash_strings, row_sums, sum_by_cluster, unit_points, with_values
from local_core.data.blocks import Block, select_columns
from local_core.data.documents import Documents
from local_core.data.vocabulary import Features
from local_core.engine.stage import Partial, Sums
from local_core.topics.batches import Batch
from local_core.topics.filing import Filed, Release
from local_core.topics.memory import Recollection, Rows, places_in_groups
from local_core.topics.model import Model
from local_core.topics.numbering import ASIDE
from local_core.topics.repeats import Tally
from local_core.topics.table import TopicTable
from local_core.topics.verdict import Judgement
from local_core.trends.breakdown import Breakdown

SHOWCASE_SIZE = 3000
_EXAMPLES_PER_CLUSTER = 30
_EXAMPLES_PER_SUBTOPIC = 15


@dataclass
class Showcase:
    """Distinct documents: a random sample of all, and a few more of each small topic and subtopic."""

    keys: np.ndarray
    copies: np.ndarray
    labels: np.ndarray
    parts: np.ndarray
    """Their subtopics; in a model without any, their labels again."""
    points: sparse.csr_array
    """Unit rows."""
    documents: Documents

    @classmethod
    def joined(cls, some: list["Showcase"]) -> "Showcase":
        columns = zip(*((one.keys, one.copies, one.labels, one.parts) for one in some), strict=True)
        keys, copies, labels, parts = map(np.concatenate, columns)
        points = sparse.vstack([one.points for one in some], format="csr")
        return cls(keys, copies, labels, parts, points, Documents.concatenate(one.documents for one in some))

    def take(self, rows: np.ndarray) -> "Showcase":
        documents = self.documents.take(rows.tolist())
        return Showcase(
            self.keys[rows],
            self.copies[rows],
            self.labels[rows],
            self.parts[rows],
            self.points[rows],
            documents,
        )


@dataclass
class Summarise(Sums):
    """It counts by part: by subtopic, or by topic if there are none. Sizes start with that of -1."""

    model: Model
    n_distinct: int
    common_terms: np.ndarray = field(default_factory=lambda: np.empty(0, np.uint64))
    keeps_memory: bool = False
    lists_rows: bool = False
    """Whether the documents are few enough to be listed one by one."""
    release: Release | None = None
    earlier: Model | None = None
    """In an update, it says which documents are unfamiliar, since the model has already learnt from them."""

    def __post_init__(self) -> None:
        self.model, self.earlier = self.model.for_workers(), self.earlier and self.earlier.for_workers()

    def map(self, block: Block) -> Partial:
        usable, features = self.model.vocabulary.features(block)
        placed = self.model.place(block, (usable, features), self.release)
        if self.earlier is not None:
            is_in_new_topic = (placed.labels >= self.earlier.n_clusters) & (placed.labels != ASIDE)
            placed.unfamiliar = self.earlier.place(block).unfamiliar & ~is_in_new_topic
        verdict, n_parts = self.model.settled(placed), len(self.model.subtopics or self.model.topics)
        parts = verdict.parts
        points, labels = unit_points(features.points(self.model.vocabulary.idf)), verdict.labels[usable]
        members = (parts[usable, None] == np.arange(n_parts)) & (block.copies[usable] == 0)[:, None]
        documents = replace(block.documents, columns=[], problems=[], groups=[]).take(usable.tolist())
        candidates = Showcase(block.keys[usable], block.copies[usable], labels, parts[usable], points, documents)
        common = select_columns(block.counts, block.terms, self.common_terms)
        # Texts that share no term are sorted by their vectors alone, and those hold no terms.
        terms = sparse.csr_array((len(usable), 0)) if features.counts is None else points
        return self._to_keep(block, placed, usable, features) | {
            "sizes": np.bincount(parts + 1, minlength=n_parts + 1),
            "distinct": members.sum(axis=0),
            "without terms": len(block) - len(usable),
            "only common terms": np.count_nonzero(np.delete(np.diff(common.indptr), usable)),
            "sums": sum_by_cluster(points, members),
            "tally": Tally.of(self.model.repeats, block),
            "breakdown": Breakdown.of(block.documents, verdict.labels, verdict.subtopics),
            "holders": sparse.csr_array(members.T, dtype=np.int32) @ with_values(terms, np.ones(terms.nnz, np.int32)),
            "showcase": self._select(candidates),
        }

    def _to_keep(self, block: Block, placed: Judgement, usable: np.ndarray, features: Features) -> Partial:
        """What the model itself remembers of the documents."""
        found: Partial = {"batch": Batch.of(block, self.lists_rows)}
        if self.lists_rows:
            found["filed"] = Filed.of(block, placed)
        if self.keeps_memory:
            rows = Rows.of_features(block.keys[usable], features, self.model.vocabulary)
            found["memory"] = Recollection(rows, placed.parts[usable]).thinned(self.n_distinct, self.model.vocabulary)
        return found

    def merge(self, key: str, values: list[Any]) -> Any:
        if key in ("batch", "filed"):
            return type(values[0]).joined(values)
        if key == "memory":
            return Recollection.joined(values).thinned(self.n_distinct, self.model.vocabulary)
        if key in ("sums", "holders"):  # One product adds them several times as fast as one sum after another.
            n_parts, rows = values[0].shape[0], sparse.vstack(values, format="csr")
            return adding_matrix(np.arange(rows.shape[0]) % n_parts, n_parts) @ rows
        if key != "showcase":
            return super().merge(key, values)
        return self._select(Showcase.joined(values))

    def _select(self, shown: Showcase) -> Showcase:
        # Duplicates may be spelled differently, and which is shown must not depend on their order.
        order = np.lexsort((shown.copies, hash_strings(shown.documents.texts), shown.keys))
        keys, firsts = np.unique(shown.keys[order], return_index=True)
        rows = order[firsts]
        labels = shown.labels[rows]
        # Keys are uniform, so a threshold draws a sample without knowing the other blocks.
        wanted = keys <= 2.0**64 * SHOWCASE_SIZE / self.n_distinct
        wanted |= places_in_groups(labels, keys) < _EXAMPLES_PER_CLUSTER
        wanted |= places_in_groups(shown.parts[rows], keys) < _EXAMPLES_PER_SUBTOPIC
        return shown.take(rows[wanted])


def typical_documents(table: TopicTable, points: sparse.csr_array, labels: np.ndarray, count: int) -> list[np.ndarray]:
    """For each row of the table, the points with that label that are nearest to its centre."""
    own = table.sums.toarray()[np.repeat(labels, np.diff(points.indptr)), points.indices]
    closeness = row_sums(points, points.data * own)
    members = (np.flatnonzero(labels == row) for row in range(len(table)))
    return [rows[np.argsort(-closeness[rows], kind="stable")[:count]] for rows in members]
