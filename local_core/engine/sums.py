"""Integer sums by key, and matrices of them cut into one partial result for each cluster."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from local_core.arrays.sums import total_by_key
from local_core.engine.stage import Partial, Sums


@dataclass
class ClusterSum:
    width: int
    columns: np.ndarray
    values: np.ndarray


class ClusterSums(Sums):
    """For stages that also give a `ClusterSum` for each cluster. So no record grows with the number of clusters."""

    def merge(self, values: list[Any]) -> Any:
        if len(values) == 1 or not isinstance(values[0], ClusterSum):
            return super().merge(values)
        columns, _, totals = total_by_key([part.columns for part in values], [part.values for part in values])
        return ClusterSum(values[0].width, columns, totals)


def by_cluster(name: str, sums: sparse.csr_array) -> Partial:
    rows = zip(np.split(sums.indices, sums.indptr[1:-1]), np.split(sums.data, sums.indptr[1:-1]), strict=True)
    return {f"{name}/{cluster}": ClusterSum(sums.shape[1], *row) for cluster, row in enumerate(rows)}


def as_matrices(totals: Partial, n_clusters: int) -> dict[str, Any]:
    """Put what `by_cluster` cut up together again, as dense matrices."""
    joined = {}
    for key, value in totals.items():
        name, _, cluster = key.partition("/")
        if name not in joined:
            joined[name] = np.zeros((n_clusters, value.width), np.int64) if cluster else value
        if cluster:
            joined[name][int(cluster), value.columns] = value.values
    return joined
