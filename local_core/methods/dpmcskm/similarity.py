"""Cosines of unit rows as integers, so that rounding noise cannot break a tie."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from local_core.arrays.rows import Matrix

ONE = 2**30
"""The integer that stands for a cosine of 1."""

_DENSE_SHARE = 0.1


@dataclass
class UnitRows:
    """A block of unit vectors, few enough to compare with another such block at once."""

    ids: np.ndarray
    rows: sparse.csr_array


def quantise(cosines: np.ndarray) -> np.ndarray:
    """Overwrites its argument."""
    cosines *= ONE
    return np.rint(cosines.clip(-ONE, ONE, out=cosines), out=cosines).astype(np.int32)


def similarities(left: sparse.csr_array, right: Matrix) -> np.ndarray:
    """Rows of `left` by rows of `right`.

    A sparse product adds in ascending column order whatever the block, so q(i, j) equals q(j, i) on every engine.
    """
    if isinstance(right, np.ndarray):
        return quantise(left @ right.T)
    if right.nnz > _DENSE_SHARE * right.shape[0] * right.shape[1]:
        return similarities(left, right.toarray())
    return quantise((left @ right.T).toarray())
