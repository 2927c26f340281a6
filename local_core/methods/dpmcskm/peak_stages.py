"""DPMCSKM's density peaks as passes over blocks: normalise, cutoff, density, separation and the best k."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from local_core.arrays.hashing import scramble
from local_core.arrays.rows import unit_points
from local_core.data.blocks import Block
from local_core.data.vocabulary import Vocabulary
from local_core.engine.stage import DataSet, Engine, Partial
from local_core.engine.sums import Sums
from local_core.methods.dpmcskm.similarity import ONE, UnitRows, similarities
from local_core.methods.peaks import (
    DecisionGraph,
    best_peaks,
    bin_of_rank,
    choose_peaks,
    cutoff_rank,
    kernel_weights,
    nearest_denser,
    rank_by_density,
    require_distinct,
    rescaling_bounds,
    zeta_scores,
)

_ROWS_PER_BLOCK = 1024
_FINE_BITS = 15


@dataclass
class Normalise:
    """Documents to unit vectors. Those with no term of the vocabulary are left out."""

    vocabulary: Vocabulary

    def blocks(self, block: Block) -> Iterator[UnitRows]:
        usable, features = self.vocabulary.features(block)
        rows = unit_points(features.points(self.vocabulary.idf))
        for part in np.array_split(np.arange(len(usable)), -(-len(usable) // _ROWS_PER_BLOCK) or 1):
            if len(part):
                yield UnitRows(block.ids[usable[part]], rows[part])


@dataclass
class Cutoff(Sums):
    """A histogram of all pairs' similarities: of their high bits, or of the low bits within `coarse_bin`."""

    coarse_bin: int | None = None

    def map(self, block: UnitRows, reference: Iterable[UnitRows]) -> Partial:
        histogram = np.zeros((2 * ONE >> _FINE_BITS) + 1, np.int64)
        for other in reference:
            if not _takes_pair(block, other):
                continue
            values = similarities(block.rows, other.rows)
            values = values[np.triu_indices(len(values), 1)] if block.ids[0] == other.ids[0] else values.ravel()
            bins = (values >> _FINE_BITS) + (ONE >> _FINE_BITS)
            if self.coarse_bin is not None:
                bins = values[bins == self.coarse_bin] & (2**_FINE_BITS - 1)
            histogram += np.bincount(bins, minlength=len(histogram))
        return {"histogram": histogram, "rows": len(block.ids)}


def _takes_pair(block: UnitRows, other: UnitRows) -> bool:
    """Of two blocks exactly one counts their pairs. A coin decides which, so that all get equal work."""
    mine, theirs = block.ids[:1], other.ids[:1]
    return bool(mine == theirs or (mine < theirs) == (scramble(mine ^ theirs) & np.uint64(1)))


class _ByBlock:
    """For stages that give each block's ids and values under a key of its own."""

    def merge(self, key: str, values: list[Any]) -> Any:
        return values[0]


def _by_id(found: Partial) -> tuple[np.ndarray, np.ndarray]:
    ids, values = map(np.concatenate, zip(*found.values(), strict=True))
    order = np.argsort(ids)
    return ids[order], values[order]


@dataclass
class Density(_ByBlock):
    """One more than the number of other rows that are more similar than the cutoff."""

    cutoff: int

    def map(self, block: UnitRows, reference: Iterable[UnitRows]) -> Partial:
        density = np.ones(len(block.ids), np.int64)
        for other in reference:
            near = kernel_weights(-similarities(block.rows, other.rows), -self.cutoff, "cutoff")
            density += np.count_nonzero(near & (block.ids[:, None] != other.ids), axis=1)
        return {str(block.ids[0]): (block.ids, density)}


@dataclass
class Separation(_ByBlock):
    """The distance to the nearest denser row; for the densest, to the farthest row."""

    ids: np.ndarray
    ranks: np.ndarray

    def map(self, block: UnitRows, reference: Iterable[UnitRows]) -> Partial:
        ranks = self._ranks_of(block)
        found = [
            nearest_denser(-similarities(block.rows, other.rows), ranks, self._ranks_of(other))[1]
            for other in reference
        ]
        return {str(block.ids[0]): (block.ids, 1 + np.where(ranks == 0, np.max(found, 0), np.min(found, 0)) / ONE)}

    def _ranks_of(self, block: UnitRows) -> np.ndarray:
        return self.ranks[np.searchsorted(self.ids, block.ids)]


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
        zeta = zeta_scores(self.density[at], self.separation[at], self.ranks[at], self.bounds)
        return {"peaks": self.merge("peaks", [Candidates(zeta, self.separation[at], self.ranks[at], block.rows)])}

    def merge(self, key: str, values: list[Candidates]) -> Candidates:
        columns = zip(*((part.zeta, part.separation, part.ranks) for part in values), strict=True)
        zeta, separation, ranks = map(np.concatenate, columns)
        best = best_peaks(zeta, separation, ranks, self.n_peaks)
        rows = sparse.vstack([part.rows for part in values], format="csr")
        return Candidates(zeta[best], separation[best], ranks[best], rows[best])


@dataclass
class Peaks:
    cutoff: int
    graph: DecisionGraph
    """Its entries are in the order of the rows' ids."""
    centres: np.ndarray


def find_peaks(engine: Engine, rows: DataSet[UnitRows], n_peaks: int, sigma: float) -> Peaks:
    """Choose starting centres among a data set of `UnitRows`, comparing every row with every other."""
    coarse = engine.fold("cutoff-coarse", Cutoff(), rows, reference=rows)
    coarse_bin, rank = bin_of_rank(coarse["histogram"], cutoff_rank(sigma, coarse["rows"]) * (coarse["rows"] > 1))
    fine = engine.fold("cutoff-fine", Cutoff(coarse_bin), rows, reference=rows)
    cutoff = min((coarse_bin << _FINE_BITS) + bin_of_rank(fine["histogram"], rank)[0] - ONE, ONE)
    ids, density = _by_id(engine.fold("density", Density(cutoff), rows, reference=rows))
    ranks = rank_by_density(density)
    _, separation = _by_id(engine.fold("separation", Separation(ids, ranks), rows, reference=rows))
    best = BestPeaks(ids, density, separation, ranks, rescaling_bounds(density, separation, ranks), n_peaks)
    centres = engine.fold("peaks", best, rows)["peaks"].rows.toarray()
    require_distinct(n_peaks, len(centres))
    return Peaks(cutoff, choose_peaks(density, separation, ranks, n_peaks), centres)
