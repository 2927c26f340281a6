"""The last pass of a fit: what each cluster holds under the frozen model, and some documents to show for it."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from local_core.arrays.rows import unit_points
from local_core.arrays.sums import sum_by_cluster
from local_core.data.blocks import Block
from local_core.data.documents import Documents
from local_core.engine.stage import Partial, Sums
from local_core.model.model import Model

SHOWCASE_SIZE = 3000
_EXAMPLES_PER_CLUSTER = 30
_DOUBTFUL_PER_CLUSTER = 5


@dataclass
class Showcase:
    """Distinct documents: a random sample of all, a few more of each small cluster, and the most doubtful."""

    keys: np.ndarray
    labels: np.ndarray
    scores: np.ndarray
    points: sparse.csr_array
    """Unit rows."""
    documents: Documents

    def take(self, rows: np.ndarray) -> "Showcase":
        documents = self.documents.take(rows.tolist())
        return Showcase(self.keys[rows], self.labels[rows], self.scores[rows], self.points[rows], documents)


@dataclass
class Summarise(Sums):
    """Counts are by label plus one, so that -1 has a place."""

    model: Model
    n_distinct: int

    def map(self, block: Block) -> Partial:
        verdict, n_clusters = self.model.judge(block), self.model.n_clusters
        usable, features = self.model.vocabulary.features(block)
        points = unit_points(self.model.vocabulary.points(features))
        is_first = block.copies[usable] == 0
        labels = verdict.labels[usable]
        members = (labels[:, None] == np.arange(n_clusters)) & is_first[:, None]
        origins = block.documents or Documents()
        documents = Documents(origins.rows, origins.ids, origins.texts).take(usable.tolist())
        candidates = Showcase(block.keys[usable], labels, verdict.scores[usable], points, documents)
        return {
            "sizes": np.bincount(verdict.labels + 1, minlength=n_clusters + 1),
            "distinct": members.sum(axis=0),
            "without terms": len(block) - len(usable),
            "sums": sum_by_cluster(points, members),
            "showcase": self._select(candidates, np.flatnonzero(is_first)),
        }

    def merge(self, values: list[Any]) -> Any:
        if not isinstance(values[0], Showcase):
            return super().merge(values)
        columns = zip(*((part.keys, part.labels, part.scores) for part in values), strict=True)
        keys, labels, scores = map(np.concatenate, columns)
        points = sparse.vstack([part.points for part in values], format="csr")
        joined = Showcase(keys, labels, scores, points, Documents.concatenate(part.documents for part in values))
        return self._select(joined, np.arange(len(keys)))

    def _select(self, shown: Showcase, rows: np.ndarray) -> Showcase:
        rows = rows[np.argsort(shown.keys[rows])]
        keys, labels = shown.keys[rows], shown.labels[rows]
        # Keys are uniform, so a threshold draws a sample without knowing the other blocks.
        wanted = keys <= 2.0**64 * SHOWCASE_SIZE / self.n_distinct
        wanted |= _place_in_cluster(labels, keys) < _EXAMPLES_PER_CLUSTER
        wanted |= _place_in_cluster(labels, shown.scores[rows]) < _DOUBTFUL_PER_CLUSTER
        return shown.take(rows[wanted])


def _place_in_cluster(labels: np.ndarray, values: np.ndarray) -> np.ndarray:
    order = np.lexsort((values, labels))
    places = np.empty(len(order), np.int64)
    places[order] = np.arange(len(order)) - np.searchsorted(labels[order], labels[order])
    return places
