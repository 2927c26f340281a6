"""Multi-cluster spherical k-means (Tunali, Bilgin and Camurcu, 2016): a row also joins clusters nearly as close."""

import warnings
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from local_core.arrays.hashing import scramble
from local_core.arrays.rows import unit_points, unit_rows
from local_core.arrays.sums import sum_by_cluster
from local_core.data.features import Features
from local_core.engine.stage import DataSet, Engine, Partial
from local_core.engine.sums import Sums, as_matrices, by_cluster
from local_core.errors import PeakMeansWarning
from local_core.methods.dpmcskm.similarity import ONE, UnitRows, similarities
from local_core.model.verdict import Verdict

_FUSED = 1 - 1e-9


@dataclass
class SphericalCentres:
    """Unit centres, and the rule that assigns rows to them."""

    centres: np.ndarray
    mac: int
    """The most clusters that a row may join."""
    srl: float
    """How far below the best similarity, as a share of it, another may lie."""
    idf: np.ndarray | None = None
    """Weights for counts of terms; None if rows are taken as they are."""

    @property
    def n_clusters(self) -> int:
        return len(self.centres)

    def assign(self, rows: sparse.csr_array) -> Verdict:
        values = similarities(rows, self.centres)
        nearest = np.argsort(-values, axis=1, kind="stable")[:, : self.mac]
        leading = np.take_along_axis(values, nearest, axis=1)
        best = leading[:, :1]
        joins = (best > 0) & (leading >= (1 - self.srl) * best - 1)
        joins[:, 0] = True
        members = np.zeros(values.shape, bool)
        np.put_along_axis(members, nearest, joins, axis=1)
        return Verdict(nearest[:, 0], values / ONE, members, unfamiliar=best[:, 0] <= 0)

    def classify(self, features: Features) -> Verdict:
        return self.assign(unit_points(features.points(self.idf)))


@dataclass
class Round(Sums):
    """One assignment: each cluster's sum of members, its count of primary members, and a digest of who is where."""

    rule: SphericalCentres

    def map(self, block: UnitRows) -> Partial:
        verdict = self.rule.assign(block.rows)
        rows, clusters = np.nonzero(verdict.members)
        return {
            **by_cluster("sums", sum_by_cluster(block.rows, verdict.members)),
            "sizes": np.bincount(verdict.labels, minlength=self.rule.n_clusters),
            "digest": scramble(scramble(block.ids[rows]) + (clusters + 1).astype(np.uint64)).sum(keepdims=True),
        }


def run_mcskm(
    engine: Engine, rows: DataSet[UnitRows], rule: SphericalCentres, max_iter: int
) -> tuple[SphericalCentres, int]:
    """Iterate over a data set of `UnitRows` until no membership changes. Returns the rule and the passes made."""
    rule = replace(rule, mac=min(rule.mac, rule.n_clusters))
    digests: list[int] = []
    for n_iter in range(1, max_iter + 1):
        stage = Round(replace(rule, centres=np.asfortranarray(rule.centres)))  # Else each block's product copies them.
        totals = as_matrices(engine.fold(f"round-{n_iter}", stage, rows), rule.n_clusters)
        digest = int(totals["digest"][0])
        if digest in digests[-1:]:
            break
        # A cluster without members, or whose members cancel out, keeps its centre.
        centres = np.where(totals["sums"].any(axis=1)[:, None], unit_rows(totals["sums"].astype(float)), rule.centres)
        if rule.mac > 1 and (digest in digests or _any_fused(centres)):
            trouble = "Memberships went round in a cycle" if digest in digests else "Two centres fused"
            warnings.warn(f"{trouble}, so each document now joins one cluster only.", PeakMeansWarning, stacklevel=2)
            rule, digests = replace(rule, mac=1), []
        else:
            rule, digests = replace(rule, centres=centres), [*digests, digest]
    else:
        warnings.warn(f"Memberships were still changing after {max_iter} passes.", PeakMeansWarning, stacklevel=2)
    if not totals["sizes"].all():
        warnings.warn("A cluster is no document's first choice. Try a smaller k.", PeakMeansWarning, stacklevel=2)
    return rule, n_iter


def _any_fused(centres: np.ndarray) -> bool:
    return bool((np.triu(sparse.csr_array(centres) @ centres.T, 1) >= _FUSED).any())
