"""DPMCSKM's density peaks as passes over blocks: normalise, cutoff, density, separation and the best k."""

import itertools
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from local_core.arrays import scramble, unit_points
from local_core.data.blocks import Block
from local_core.data.vocabulary import Features, Vocabulary
from local_core.engine.stage import Accumulator, DataSet, Engine, Partial, Sums, as_matrices, by_cluster
from local_core.methods import peaks
from local_core.methods.dpmcskm.mcskm import ONE, UnitRows, comparer
from local_core.methods.peaks import DecisionGraph

_ROWS_PER_BLOCK = 2048
_FINE_BITS = 15
_FINE_BINS, _COARSE_BINS = 2**_FINE_BITS, (2 * ONE >> _FINE_BITS) + 1
_GUESSED_BINS = 128
"""Cosines within 0.002 of a sample's cutoff."""
_CLOSE_PAIRS_PER_ROW = 32
"""In news articles, that many give nine rows in ten their nearest denser one."""
_CLOSE = "close"


@dataclass
class Normalise:
    """Documents to unit vectors. Those with no term of the vocabulary are left out."""

    vocabulary: Vocabulary

    def blocks(self, block: Block) -> Iterator[UnitRows]:
        usable, features = self.vocabulary.features(block)
        ids = block.ids[usable]
        for part in np.array_split(np.arange(len(usable)), -(-len(usable) // _ROWS_PER_BLOCK) or 1):
            if len(part):
                yield self.unit_rows(ids[part], features[part])

    def unit_rows(self, ids: np.ndarray, features: Features) -> UnitRows:
        idf = self.vocabulary.idf
        return UnitRows(ids, unit_points(features.points(idf)), is_text=idf is not None)


def _partners(block: UnitRows, reference: Iterable[UnitRows]) -> Iterator[UnitRows]:
    """The blocks that `block` is to compare itself with, itself included.

    Similarity is symmetric, so of two blocks only one does the work. A coin decides which, to share it out evenly.
    """
    for other in reference:
        mine, theirs = block.ids[:1], other.ids[:1]
        if mine == theirs or (mine < theirs) == (scramble(mine ^ theirs) & np.uint64(1)):
            yield other


@dataclass
class Cutoff(Sums):
    """A histogram of the high bits of all pairs' similarities, and within some of its bins one of the low bits."""

    first_bin: int = 0
    n_bins: int = 0
    """How many bins are divided, from `first_bin` on."""

    def map(self, block: UnitRows, reference: Iterable[UnitRows]) -> Partial:
        compare, histogram = comparer(block), np.zeros(_COARSE_BINS, np.int64)
        lowest, fine = _least_in(self.first_bin), sparse.csr_array((self.n_bins, _FINE_BINS), dtype=np.int64)
        for other in _partners(block, reference):
            values = compare(other.rows)
            values = values[np.triu_indices(len(values), 1)] if other.key == block.key else values.ravel()
            histogram += np.bincount((values >> _FINE_BITS) + (ONE >> _FINE_BITS), minlength=_COARSE_BINS)
            divided = values[(values >= lowest) & (values < lowest + self.n_bins * _FINE_BINS)]
            places, counts = np.unique_counts(divided - lowest)
            fine += sparse.csr_array((counts, np.divmod(places, _FINE_BINS)), fine.shape)
        return {"histogram": histogram, "rows": len(block.ids), **(by_cluster("fine", fine) if fine.nnz else {})}


def _least_in(coarse_bin: int) -> int:
    return (coarse_bin << _FINE_BITS) - ONE


def _bin_of_cutoff(coarse: Partial, sigma: float) -> tuple[int, int]:
    """The bin that holds the cutoff, and the cutoff's rank within it. A single row has no pair, and gets the last."""
    return peaks.bin_of_rank(coarse["histogram"], peaks.cutoff_rank(sigma, coarse["rows"]) * (coarse["rows"] > 1))


def _around_cutoff_of(sample: UnitRows, sigma: float) -> Cutoff:
    likely_bin, _ = _bin_of_cutoff(Cutoff().map(sample, [sample]), sigma)
    return Cutoff(max(likely_bin - _GUESSED_BINS // 2, 0), _GUESSED_BINS)


def _find_cutoff(engine: Engine, rows: DataSet[UnitRows], sigma: float, stage: Cutoff) -> tuple[int, Partial]:
    """The exact cutoff, and the first pass's totals. A second is run unless `stage` divides the cutoff's bin."""
    coarse = fine = engine.fold("cutoff-coarse", stage, rows, reference=rows)
    if coarse["rows"] < 2:
        return ONE, coarse
    coarse_bin, rank = _bin_of_cutoff(coarse, sigma)
    if not 0 <= coarse_bin - stage.first_bin < stage.n_bins:
        stage = Cutoff(coarse_bin, 1)
        fine = engine.fold("cutoff-fine", stage, rows, reference=rows)
    fine_bin, _ = peaks.bin_of_rank(as_matrices(fine, stage.n_bins)["fine"][coarse_bin - stage.first_bin], rank)
    return _least_in(coarse_bin) + fine_bin, coarse


def _bar_for_close_pairs(coarse: Partial) -> int:
    """A similarity that at most `_CLOSE_PAIRS_PER_ROW` pairs for each row exceed, however many are tied."""
    n_pairs = min(_CLOSE_PAIRS_PER_ROW * coarse["rows"], coarse["histogram"].sum())
    return _least_in(peaks.bin_of_rank(coarse["histogram"], n_pairs)[0] + 1) - 1


def _by_id(found: Partial) -> tuple[np.ndarray, np.ndarray]:
    """Join the ids and values that a stage gave under each block's key."""
    ids, values = map(np.concatenate, zip(*found.values(), strict=True))
    order = np.argsort(ids)
    return ids[order], values[order]


@dataclass
class Density:
    """One more than the number of other rows that are more similar than the cutoff."""

    cutoff: int
    close: int = ONE
    """The pairs that are more similar than this are listed too: their ids, and the similarity."""

    def map(self, block: UnitRows, reference: Iterable[UnitRows]) -> Partial:
        compare, totals = comparer(block), Accumulator(self)
        for other in _partners(block, reference):
            values = compare(other.rows)
            near = peaks.kernel_weights(-values, -self.cutoff, "cutoff")
            if other.key == block.key:
                np.fill_diagonal(near, True)
                values[np.tril_indices(len(values))] = -ONE
            else:
                totals.add([(other.key, (other.ids, near.sum(axis=1, dtype=np.int32)))])
            totals.add([(block.key, (block.ids, near.sum(axis=0, dtype=np.int32)))])
            theirs, mine = np.divmod(np.flatnonzero(values > self.close), len(block.ids))
            if len(mine):
                totals.add([(_CLOSE, [(other.ids[theirs], block.ids[mine], values[theirs, mine])])])
        return totals.result()

    def merge(self, key: str, values: list[Any]) -> Any:
        if key == _CLOSE:
            return list(itertools.chain.from_iterable(values))
        ids, counts = zip(*values, strict=True)
        return ids[0], np.sum(counts, axis=0, dtype=np.int64)


@dataclass
class Separation:
    """The negated similarity to the nearest denser row; for the densest, to the farthest row."""

    ids: np.ndarray
    ranks: np.ndarray
    is_wanted: np.ndarray

    def map(self, block: UnitRows, reference: Iterable[UnitRows]) -> Partial:
        """The nearest that `block` has to offer to each wanted row."""
        compare, own_ranks, found = comparer(block), self.ranks[self._places(block.ids)], {}
        for other in reference:
            places = self._places(other.ids)
            if (wanted := self.is_wanted[places]).any():
                _, nearest = peaks.nearest_denser(-compare(other.rows[wanted]), self.ranks[places[wanted]], own_ranks)
                found[other.key] = other.ids[wanted], nearest
        return found

    def merge(self, key: str, values: list[Any]) -> Any:
        ids, offers = zip(*values, strict=True)
        return ids[0], np.where(self.ranks[self._places(ids[0])] == 0, np.max(offers, 0), np.min(offers, 0))

    def _places(self, ids: np.ndarray) -> np.ndarray:
        return np.searchsorted(self.ids, ids)


def _find_separation(
    engine: Engine, rows: DataSet[UnitRows], ids: np.ndarray, ranks: np.ndarray, close_pairs: list[Any]
) -> np.ndarray:
    """No pair that is missing from `close_pairs` beats one of them, so a row with a denser partner there is settled."""
    unknown = np.iinfo(np.int32).max
    nearest = np.full(len(ids), unknown, np.int32)
    for *pair, values in close_pairs:
        one, other = np.searchsorted(ids, pair)
        np.minimum.at(nearest, np.where(ranks[one] > ranks[other], one, other), -values)
    is_wanted = nearest == unknown
    _, nearest[is_wanted] = _by_id(engine.fold("separation", Separation(ids, ranks, is_wanted), rows, reference=rows))
    return 1 + nearest / ONE


@dataclass
class Candidates:
    zeta: np.ndarray
    separation: np.ndarray
    ranks: np.ndarray
    rows: sparse.csr_array


@dataclass
class BestPeaks:
    """The vectors of the rows with the highest ζ. Rescaling needs global bounds, so this follows `Separation`."""

    ids: np.ndarray
    density: np.ndarray
    separation: np.ndarray
    ranks: np.ndarray
    bounds: np.ndarray
    n_peaks: int

    def map(self, block: UnitRows) -> Partial:
        at = np.searchsorted(self.ids, block.ids)
        zeta = peaks.zeta_scores(self.density[at], self.separation[at], self.ranks[at], self.bounds)
        return {"peaks": self.merge("peaks", [Candidates(zeta, self.separation[at], self.ranks[at], block.rows)])}

    def merge(self, key: str, values: list[Candidates]) -> Candidates:
        columns = zip(*((part.zeta, part.separation, part.ranks) for part in values), strict=True)
        zeta, separation, ranks = map(np.concatenate, columns)
        best = peaks.best_peaks(zeta, separation, ranks, self.n_peaks)
        rows = sparse.vstack([part.rows for part in values], format="csr")
        return Candidates(zeta[best], separation[best], ranks[best], rows[best])


@dataclass
class Peaks:
    cutoff: int
    graph: DecisionGraph
    """Its entries are in the order of the rows' ids."""
    centres: np.ndarray


def find_peaks(
    engine: Engine, rows: DataSet[UnitRows], n_peaks: int, sigma: float, sample: UnitRows | None = None
) -> Peaks:
    """Choose starting centres among a data set of `UnitRows`, comparing every row with every other.

    Without a `sample` of the rows, each job does all of its own work, as in the paper. With one, two shortcuts lead to
    the same result: the sample's cutoff usually spares the second histogram, and `Density` settles most separations.
    """
    cutoff, coarse = _find_cutoff(engine, rows, sigma, Cutoff() if sample is None else _around_cutoff_of(sample, sigma))
    counting = Density(cutoff) if sample is None else Density(cutoff, _bar_for_close_pairs(coarse))
    counted = engine.fold("density", counting, rows, reference=rows)
    close_pairs = counted.pop(_CLOSE, [])
    ids, density = _by_id(counted)
    ranks = peaks.rank_by_density(density)
    separation = _find_separation(engine, rows, ids, ranks, close_pairs)
    best = BestPeaks(ids, density, separation, ranks, peaks.rescaling_bounds(density, separation, ranks), n_peaks)
    centres = engine.fold("peaks", best, rows)["peaks"].rows.toarray()
    peaks.require_distinct(n_peaks, len(centres))
    return Peaks(cutoff, peaks.choose_peaks(density, separation, ranks, n_peaks), centres)
