"""What a document's terms say about its topic."""

import functools
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from local_core.arrays import put_rows, raise_to, row_sums, with_values, without_empty_columns
from local_core.engine.parallel import parallel_map

_SHARPNESS = 5.0
"""Turns a document's mean log lift into log odds, if documents have one term each."""
_LENGTH_POWER = 0.25
"""Sharpness grows with this power of the mean number of terms: the mean lift of a long document is surer."""
_LEAST_SHARE_AFTER_PRIOR = 0.15
"""Sharpness is divided by the share of the lifts that the prior leaves, but by no less than this."""
_BACKGROUND_SHARE = 0.2
"""The share of background words in a topic, against 1 for its own."""
_PRIOR_OCCURRENCES = 3.0
"""Each term starts with this many occurrences that favour no topic, so that a rare one says little."""
_INFORMATION_POWER = 0.7
"""The power of its information by which a term is weighted."""
_FREQUENCY_POWER = 0.3
"""In comparing partitions, the power of its frequency by which a term is weighted: broad topics share common words."""
_LIKENESS_POWER = 0.8
"""In comparing topics, the power of its frequency by which a term's squared excess is divided."""


def term_shares(counts: sparse.csr_array) -> sparse.csr_array:
    """Rows that sum to 1, so that a long document weighs as much as a short one."""
    # For whole numbers, single precision gives the same quotients, in a third of the memory.
    precision = np.float32 if counts.dtype == np.int32 else np.float64
    values = counts.data.astype(precision)
    totals = row_sums(counts, values)
    values /= np.repeat(np.where(totals > 0, totals, 1), np.diff(counts.indptr))
    return with_values(counts, values.astype(np.float32, copy=False))


def emphasis(mass: np.ndarray, totals: np.ndarray, shares: np.ndarray, occurrence: float) -> np.ndarray:
    """A weight for each term, 1 on average, that grows with how much the term says about the topic."""
    prior = 5 * occurrence
    lift = mass / shares
    lift += prior
    lift /= (totals + prior)[:, None]
    lift *= np.log(lift)
    weights = (np.maximum(lift @ shares, 0) + 1e-4) ** _INFORMATION_POWER
    return weights * ((totals.sum() + 1e-9) / (weights @ totals + 1e-9))


def log_lift(mass: np.ndarray, totals: np.ndarray, shares: np.ndarray, occurrence: float) -> np.ndarray:
    """Terms by topics: the log of how much commoner the term is in the topic than overall, smoothed."""
    prior = _PRIOR_OCCURRENCES * occurrence
    scale = (totals + prior) * (1 + _BACKGROUND_SHARE)
    table = mass * (1 / shares)
    table += (prior + _BACKGROUND_SHARE * (totals + prior))[:, None]
    table *= (1 / scale)[:, None]
    return np.log(table, out=table)


@dataclass
class _Fold:
    """Some rows, on the terms that they hold."""

    terms: np.ndarray
    rows: sparse.csr_array
    columns: sparse.csc_array
    other_totals: np.ndarray
    """Each of these terms' mass in all other folds."""

    def sums(self, memberships: np.ndarray) -> np.ndarray:
        """Terms by topics. A search starts with one topic for each row, and then needs no product with all of them."""
        rows, labels = self.rows, memberships.argmax(axis=1).astype(np.int32)
        if not np.array_equal(memberships, labels[:, None] == np.arange(memberships.shape[1])):
            return self.columns @ memberships
        entries = rows.data, (rows.indices, np.repeat(labels, np.diff(rows.indptr)))
        return sparse.coo_array(entries, (len(self.terms), memberships.shape[1])).toarray()


class TermView:
    """The sample's terms. A topic's sums are the mass of each term in it."""

    def __init__(self, counts: sparse.csr_array, folds: list[slice], workers: int = 1) -> None:
        self.rows = term_shares(counts)
        self.occurrence = float(self.rows.data.mean(dtype=np.float64)) if self.rows.nnz else 1.0
        self.totals = self.rows.T @ np.ones(counts.shape[0], np.float32)
        self._fold_rows, self._workers = folds, workers
        # Where most terms are rare, the prior flattens their lifts, and the topics' sizes alone would decide.
        others = np.maximum(self.totals - self.occurrence, 0)
        share_after_prior = (
            self.totals @ (others / (others + _PRIOR_OCCURRENCES * self.occurrence)) / (self.totals.sum() + 1e-9)
        )
        self.sharpness = float(
            _SHARPNESS * self.occurrence**-_LENGTH_POWER / max(share_after_prior, _LEAST_SHARE_AFTER_PRIOR)
        )

    @functools.cached_property
    def folds(self) -> list[_Fold]:
        return list(parallel_map(lambda rows: self._fold(self.rows[rows]), self._fold_rows, self._workers))

    def _fold(self, rows: sparse.csr_array) -> _Fold:
        totals = rows.T @ np.ones(rows.shape[0], np.float32)
        rows, terms = without_empty_columns(rows)
        return _Fold(terms, rows, rows.T, np.maximum(self.totals - totals, 0)[terms])

    def tracker(self, memberships: list[np.ndarray]) -> "TermTracker":
        return TermTracker(self, memberships)

    def likeness(self, mass: np.ndarray, shares: np.ndarray) -> np.ndarray:
        """Topics by topics: inner products of the terms that each holds beyond its share."""
        excess = mass - np.outer(self.totals, shares)
        excess *= ((self.totals + self.occurrence) ** (-_LIKENESS_POWER / 2))[:, None]
        return excess.T @ excess

    @functools.cached_property
    def _own_mass(self) -> np.ndarray:
        """For each term, how much of it a document that holds it typically has."""
        squares = with_values(self.rows, np.square(self.rows.data)).T @ np.ones(self.rows.shape[0], np.float32)
        return squares / np.maximum(self.totals, 1e-30)

    def gains(self, mass: np.ndarray, shares: np.ndarray) -> np.ndarray:
        """Each topic's part of the nats that topics give about a term, with about each document's own part left out."""
        others = np.maximum(self.totals - self._own_mass, 0) + 1e-3 * self.occurrence
        table = mass - self._own_mass[:, None]
        raise_to(0, table)
        table *= 1 / shares
        table += (1e-3 * self.occurrence + _BACKGROUND_SHARE * others)[:, None]
        table *= (1 / ((1 + _BACKGROUND_SHARE) * others))[:, None]
        np.log(table, out=table)
        table *= mass
        weights = self.totals**_FREQUENCY_POWER
        return weights @ table / (weights @ self.totals + 1e-30)

    def information(self, gains: np.ndarray) -> float:
        """Of the partition whose topics have these gains."""
        return float(gains.sum())


class TermTracker:
    """The topics' sums while folds are taken out and put back."""

    def __init__(self, view: TermView, memberships: list[np.ndarray]) -> None:
        self._view = view
        self._parts = list(map(_Fold.sums, view.folds, memberships))
        self.sums = np.zeros((len(view.totals), memberships[0].shape[1]), np.float32)
        for fold, part in zip(view.folds, self._parts, strict=True):
            put_rows(self.sums, fold.terms, self.sums.take(fold.terms, axis=0) + part)

    def reweigh(self, shares: np.ndarray) -> None:
        view = self._view
        self._weights = view.sharpness * emphasis(self.sums, view.totals, shares, view.occurrence)

    def take_out(self, index: int, shares: np.ndarray) -> np.ndarray:
        """The log odds of a fold's documents under topics made of all other folds."""
        fold = self._view.folds[index]
        others = self._parts[index]
        raise_to(0, np.subtract(self.sums.take(fold.terms, axis=0), others, out=others))
        table = log_lift(others, fold.other_totals, shares, self._view.occurrence)
        table *= self._weights.take(fold.terms)[:, None]
        return fold.rows @ table

    def put_back(self, index: int, memberships: np.ndarray) -> None:
        fold = self._view.folds[index]
        others, self._parts[index] = self._parts[index], fold.columns @ memberships
        others += self._parts[index]
        put_rows(self.sums, fold.terms, others)
