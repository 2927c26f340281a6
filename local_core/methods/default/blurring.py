"""Blur the documents that a model remembers, for a user who wants no text kept.

Each trades terms with a few that are much like it. No document is left, but words that go together still do: trading
within a whole topic would make every theme inside it look new in the next batch.
"""

from dataclasses import replace

import numpy as np
from scipy import sparse

from local_core.arrays import unit_rows
from local_core.data.vocabulary import Features
from local_core.engine.parallel import one_blas_thread
from local_core.methods.default.mixture import FoldedSample
from local_core.methods.default.starts import coordinates
from local_core.topics.memory import Rows

_FEWEST_IN_A_GROUP = 4
_DIMENSIONS = 100
_POWER_STEPS = 4


def blurred(rows: Rows, topics: np.ndarray) -> Rows:
    if len(rows.keys) < 2:
        return rows
    with one_blas_thread():
        documents = FoldedSample(Features(rows.counts if rows.counts.nnz else None, rows.vectors), 1, folds=1)
        groups = _small_groups(np.hstack(list(map(unit_rows, coordinates(documents, _DIMENSIONS)))), topics)
    random, entries = np.random.default_rng(0), rows.counts.tocoo()
    group_of, vectors = np.empty(len(topics), np.int64), None if rows.vectors is None else rows.vectors.copy()
    for number, group in enumerate(groups):
        group_of[group] = number
        if vectors is not None:
            vectors[group] = random.permuted(vectors[group], axis=0)
    in_order, at_random = (
        np.lexsort((tie, group_of[entries.row])) for tie in (entries.row, random.random(entries.nnz))
    )
    traded = entries.data[at_random], (entries.row[in_order], entries.col[at_random])
    return replace(rows, counts=sparse.csr_array(traded, rows.counts.shape), vectors=vectors)


def _small_groups(points: np.ndarray, topics: np.ndarray) -> list[np.ndarray]:
    """Halve each topic again and again, across its longest axis. Tiny topics are taken together."""
    _, kinds, sizes = np.unique(topics, return_inverse=True, return_counts=True)
    kinds = np.where(sizes[kinds] < _FEWEST_IN_A_GROUP, -1, kinds)
    waiting, groups = [np.flatnonzero(kinds == kind) for kind in np.unique(kinds)], []
    while waiting:
        rows = waiting.pop()
        if len(rows) < 2 * _FEWEST_IN_A_GROUP:
            groups.append(rows)
            continue
        centred = points[rows] - points[rows].mean(axis=0)
        places = centred @ centred[0]
        for _ in range(_POWER_STEPS):
            places = centred @ (places @ centred) / (np.linalg.norm(places) + 1e-30)
        middle = np.clip(np.count_nonzero(places < 0), _FEWEST_IN_A_GROUP, len(rows) - _FEWEST_IN_A_GROUP)
        waiting += np.split(rows[np.argsort(places, kind="stable")], [middle])
    return groups
