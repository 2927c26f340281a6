"""Integer sums, which give the same bits in any order."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from local_core.arrays.rows import with_values

FIXED_POINT = 2.0**35
"""Sums of values up to 1 stay exact in 64 bits for 268 million rows."""


def to_fixed_point(values: np.ndarray) -> np.ndarray:
    return np.rint(values * FIXED_POINT).astype(np.int64)


def sum_by_cluster(rows: sparse.csr_array, members: np.ndarray) -> sparse.csr_array:
    """Clusters by columns: the fixed-point sum of each cluster's rows, given a mask of rows by clusters."""
    return sparse.csr_array(members.T, dtype=np.int64) @ with_values(rows, to_fixed_point(rows.data))


def run_bounds(values: np.ndarray) -> np.ndarray:
    """Where each run of equal values starts, and then where the last one ends."""
    is_bound = np.ones(len(values) + 1, bool)
    np.not_equal(values[1:], values[:-1], out=is_bound[1:-1])
    return np.flatnonzero(is_bound)


def total_by_key(keys: Sequence[np.ndarray], counts: Sequence[np.ndarray]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The distinct keys, one place where each stands, and the total count of each."""
    joined = np.concatenate(keys)
    order = np.argsort(joined, kind="stable")  # It merges runs that already ascend.
    joined = joined[order]
    starts = run_bounds(joined)[:-1]
    return joined[starts], order[starts], np.add.reduceat(np.concatenate(counts)[order], starts, dtype=np.int64)


def adding_matrix(groups: np.ndarray, n_groups: int) -> sparse.csr_array:
    """Multiplying by it adds up the rows that have the same group. Rows of later groups are left out."""
    rows = np.flatnonzero(groups < n_groups)
    return sparse.csr_array((np.ones(len(rows), np.int8), (groups[rows], rows)), (n_groups, len(groups)))
