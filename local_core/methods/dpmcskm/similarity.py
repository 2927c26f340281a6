"""Cosines of unit rows as integers, so that rounding noise cannot break a tie."""

import itertools
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy import sparse

from local_core.arrays.rows import Matrix

ONE = 2**30
"""The integer that stands for a cosine of 1."""

_DENSE_SHARE = 0.1
_PRODUCTS_IN_CACHE = 2**18


@dataclass
class UnitRows:
    """A block of unit vectors, few enough to compare with another such block at once."""

    ids: np.ndarray
    rows: sparse.csr_array
    is_text: bool = False
    """The columns are terms, so two rows have few in common."""

    @property
    def key(self) -> str:
        """It names the block in a pass's results."""
        return str(self.ids[0])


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


def comparer(block: UnitRows) -> Callable[[sparse.csr_array], np.ndarray]:
    """`similarities` with `block` on the right, made ready for many other blocks."""
    # All blocks of a run must go one way: on processors that fuse multiply and add, the two round differently.
    if block.is_text:
        return partial(_through_postings, postings=block.rows.T.tocsr())
    return partial(similarities, right=block.rows)


def _through_postings(left: sparse.csr_array, postings: sparse.csr_array) -> np.ndarray:
    """`postings` lists the rows that hold each term. A row of `left` weighs its terms' lists and adds them up.

    These are the sums of a sparse product, in the same order, at half its cost: it also keeps track of the zeros.
    """
    found = np.empty((left.shape[0], postings.shape[1]), np.int32)
    products_before = np.cumulative_sum(np.diff(postings.indptr).take(left.indices), include_initial=True)[left.indptr]
    _, starts = np.unique(products_before[:-1] // _PRODUCTS_IN_CACHE, return_index=True)
    for start, stop in itertools.pairwise([*starts, len(found)]):
        bounds = left.indptr[start : stop + 1]
        entries = slice(bounds[0], bounds[-1])
        lists = postings[left.indices[entries]]
        lists.data *= np.repeat(left.data[entries], np.diff(lists.indptr))
        by_row = sparse.csr_array(
            (lists.data, lists.indices, lists.indptr[bounds - bounds[0]]), found[start:stop].shape
        )
        found[start:stop] = quantise(by_row.toarray())  # This adds up the products that share a cell.
    return found
