"""Stages that add integers up. A matrix is cut into one result for each cluster, so that no record grows with k."""

from typing import Any

import numpy as np
from scipy import sparse

from local_core.engine.stage import Partial


class Sums:
    """For stages whose values are integers, arrays of them, or what `by_cluster` gives."""

    def merge(self, key: str, values: list[Any]) -> Any:
        if "/" not in key or len(values) == 1:
            return sum(values[1:], values[0])
        totals = np.zeros(values[0][0], np.int64)
        for _, columns, sums in values:
            np.add.at(totals, columns, sums)
        columns = np.flatnonzero(totals != 0)
        return len(totals), columns, totals[columns]


def by_cluster(name: str, sums: sparse.csr_array) -> Partial:
    """Under the key `name/cluster`: the matrix's width, and that row's columns and values."""
    rows = zip(np.split(sums.indices, sums.indptr[1:-1]), np.split(sums.data, sums.indptr[1:-1]), strict=True)
    return {f"{name}/{cluster}": (int(sums.shape[1]), *row) for cluster, row in enumerate(rows)}


def as_matrices(totals: Partial, n_clusters: int) -> dict[str, Any]:
    """Put what `by_cluster` cut up together again, as dense matrices."""
    joined = {key: value for key, value in totals.items() if "/" not in key}
    for key in totals.keys() - joined:
        (name, cluster), (width, columns, values) = key.split("/"), totals[key]
        if name not in joined:
            joined[name] = np.zeros((n_clusters, width), np.int64)
        joined[name][int(cluster), columns] = values
    return joined
