"""The last pass of a fit: what each cluster holds under the frozen model, and some documents to show for it."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse

from local_core.arrays.hashing import hash_strings
from local_core.arrays.rows import row_sums, unit_points, unit_rows, with_values
from local_core.arrays.sums import sum_by_cluster
from local_core.data.blocks import Block, select_columns
from local_core.data.documents import Documents
from local_core.engine.stage import Partial
from local_core.engine.sums import Sums
from local_core.model.model import Model
from local_core.model.repeats import Tally
from local_core.model.table import TopicTable
from local_core.trends.breakdown import Breakdown

SHOWCASE_SIZE = 3000
_EXAMPLES_PER_CLUSTER = 30
_EXAMPLES_PER_SUBTOPIC = 15
_DOUBTFUL_PER_CLUSTER = 5


@dataclass
class Showcase:
    """Distinct documents: a random sample of all, a few more of each small cluster, and the most doubtful."""

    keys: np.ndarray
    copies: np.ndarray
    labels: np.ndarray
    parts: np.ndarray
    """Their subtopics; in a model without any, their labels again."""
    scores: np.ndarray
    points: sparse.csr_array
    """Unit rows."""
    documents: Documents

    def take(self, rows: np.ndarray) -> "Showcase":
        documents = self.documents.take(rows.tolist())
        return Showcase(
            self.keys[rows],
            self.copies[rows],
            self.labels[rows],
            self.parts[rows],
            self.scores[rows],
            self.points[rows],
            documents,
        )


@dataclass
class Summarise(Sums):
    """It counts by part: by subtopic, or by topic if there are none. Sizes start with that of -1."""

    model: Model
    n_distinct: int
    common_terms: np.ndarray

    def map(self, block: Block) -> Partial:
        usable, features = self.model.vocabulary.features(block)
        verdict, n_parts = self.model.judge(block, (usable, features)), len(self.model.subtopics or self.model.topics)
        parts = verdict.labels if verdict.subtopics is None else verdict.subtopics
        points, labels = unit_points(features.points(self.model.vocabulary.idf)), verdict.labels[usable]
        members = (parts[usable, None] == np.arange(n_parts)) & (block.copies[usable] == 0)[:, None]
        documents = replace(block.documents, columns=[], problems=[], groups=[]).take(usable.tolist())
        candidates = Showcase(
            block.keys[usable], block.copies[usable], labels, parts[usable], verdict.scores[usable], points, documents
        )
        common = select_columns(block.counts, block.terms, self.common_terms)
        # Texts that share no term are sorted by their vectors alone, and those hold no terms.
        terms = sparse.csr_array((len(usable), 0)) if features.counts is None else points
        return {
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

    def merge(self, key: str, values: list[Any]) -> Any:
        if key != "showcase":
            return super().merge(key, values)
        columns = zip(*((part.keys, part.copies, part.labels, part.parts, part.scores) for part in values), strict=True)
        keys, copies, labels, parts, scores = map(np.concatenate, columns)
        points = sparse.vstack([part.points for part in values], format="csr")
        documents = Documents.concatenate(part.documents for part in values)
        return self._select(Showcase(keys, copies, labels, parts, scores, points, documents))

    def _select(self, shown: Showcase) -> Showcase:
        # Duplicates may be spelled differently, and which is shown must not depend on their order.
        order = np.lexsort((shown.copies, hash_strings(shown.documents.texts), shown.keys))
        keys, firsts = np.unique(shown.keys[order], return_index=True)
        rows = order[firsts]
        labels = shown.labels[rows]
        # Keys are uniform, so a threshold draws a sample without knowing the other blocks.
        wanted = keys <= 2.0**64 * SHOWCASE_SIZE / self.n_distinct
        wanted |= _place_in_cluster(labels, keys) < _EXAMPLES_PER_CLUSTER
        wanted |= _place_in_cluster(shown.parts[rows], keys) < _EXAMPLES_PER_SUBTOPIC
        wanted |= _place_in_cluster(labels, shown.scores[rows]) < _DOUBTFUL_PER_CLUSTER
        return shown.take(rows[wanted])


def _place_in_cluster(labels: np.ndarray, values: np.ndarray) -> np.ndarray:
    order = np.lexsort((values, labels))
    places = np.empty(len(order), np.int64)
    places[order] = np.arange(len(order)) - np.searchsorted(labels[order], labels[order])
    return places


def closeness_to_centres(topics: TopicTable, showcase: Showcase) -> np.ndarray:
    """Shown documents by clusters: the cosine with each centre."""
    return showcase.points @ unit_rows(topics.sums.toarray()).T


def typical_documents(table: TopicTable, points: sparse.csr_array, labels: np.ndarray, count: int) -> list[np.ndarray]:
    """For each row of the table, the points with that label that are nearest to its centre."""
    own = table.sums.toarray()[np.repeat(labels, np.diff(points.indptr)), points.indices]
    closeness = row_sums(points, points.data * own)
    members = (np.flatnonzero(labels == row) for row in range(len(table)))
    return [rows[np.argsort(-closeness[rows], kind="stable")[:count]] for rows in members]
