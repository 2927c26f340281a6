"""Density peaks as first published (CFSFDP), and with a density from the nearest neighbours (DPC-KNN)."""

from dataclasses import KW_ONLY, dataclass, replace

import numpy as np

from local_core.methods.base import Fit
from local_core.methods.baselines import density
from local_core.methods.baselines.density import PeakTree
from local_core.methods.baselines.euclidean import Cloud, EuclideanMethod
from local_core.methods.parameters import SHARE, Range, parameter

_KERNELS = Range("gaussian or cutoff", ("gaussian", "cutoff").__contains__)


@dataclass(repr=False, eq=False)
class Cfsfdp(EuclideanMethod):
    name = "cfsfdp"
    labels_new_documents = False
    most_documents = 100_000
    sweeps = 3

    _: KW_ONLY
    p: float = parameter(0.02, SHARE, "the share of all pairs that count as neighbours")
    kernel: str = parameter("gaussian", _KERNELS, "how neighbours add to density: gaussian or cutoff")
    halo: bool = parameter(False, None, "give -1 to points that are sparser than their cluster's border")

    def fit_cloud(self, cloud: Cloud) -> Fit:
        cutoff = density.cutoff_distance(cloud.pairs, self.p)
        rho = density.kernel_density(cloud.pairs, cutoff, self.kernel)
        tree = PeakTree.grow(cloud.pairs, density.logarithm(rho))
        centres = tree.best_centres(self.n_clusters or 1)
        labels = tree.labels(centres)
        if self.halo:
            is_out = density.in_halo(cloud.pairs, rho, labels, cutoff)
            is_out[centres] = False  # A dense neighbour could otherwise wipe out a whole cluster.
            labels[is_out] = -1
        return replace(cloud.by_labels(labels, tree.log_density), peaks=tree.graph(centres), details={"cutoff": cutoff})


@dataclass(repr=False, eq=False)
class DpcKnn(EuclideanMethod):
    name = "dpc-knn"
    labels_new_documents = False
    most_documents = 100_000
    sweeps = 1.5

    _: KW_ONLY
    p: float | None = parameter(None, SHARE, "the share of all points that give one its density")

    def fit_cloud(self, cloud: Cloud) -> Fit:
        # Among few neighbours, a handful of near-copies would pass for the peak of a topic.
        share = self.p or (0.01 if cloud.sample.counts is None else 0.05)
        count = min(density.share_of(share, len(cloud.pairs)), len(cloud.pairs) - 1)
        sums = cloud.pairs.to_all("density", lambda _, table: np.square(density.nearest_others(table, count)).sum(1))
        tree = PeakTree.grow(cloud.pairs, -sums / max(count, 1))
        return replace(cloud.by_peaks(tree, tree.best_centres(self.n_clusters or 1)), details={"neighbours": count})
