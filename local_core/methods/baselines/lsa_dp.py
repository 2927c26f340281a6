"""LSA with density-sensitive density peaks (Wu Guosheng and Zhang Yueqin), repaired. It can find k itself."""

from dataclasses import KW_ONLY, dataclass

import numpy as np

from local_core.methods.base import Fit
from local_core.methods.baselines.density import PeakTree, share_of
from local_core.methods.baselines.euclidean import Cloud, EuclideanMethod
from local_core.methods.baselines.paths import Paths
from local_core.methods.parameters import COUNT, POSITIVE, parameter

_DENSITY_SHARE = 0.05
_SPREADS = 3


@dataclass
class Regression:
    """A straight line through separation against density. Centres stand far above it."""

    intercept: float
    slope: float
    residuals: np.ndarray
    lower_bounds: np.ndarray
    """Of each residual's 95% interval."""

    @classmethod
    def fit(cls, density: np.ndarray, separation: np.ndarray) -> "Regression":
        """Needs four points or more."""
        from scipy.special import stdtrit

        n, offsets = len(density), density - density.mean()
        # An infinite sum of squares gives the level line that a constant density calls for.
        squares = offsets @ offsets if np.ptp(density) > 0 else np.inf
        slope = offsets @ separation / squares
        residuals = separation - separation.mean() - slope * offsets
        free = 1 - 1 / n - offsets**2 / squares
        is_pinned = free < 1e-12
        free[is_pinned] = 1
        variances = ((residuals @ residuals - residuals**2 / free) / (n - 3)).clip(min=0)
        bounds = np.where(is_pinned, -np.inf, residuals - stdtrit(n - 3, 0.975) * np.sqrt(variances * free))
        return cls(separation.mean() - slope * density.mean(), slope, residuals, bounds)

    @property
    def variance(self) -> float:
        return float(self.residuals.var(ddof=1))

    def stands_out(self, spread: float) -> np.ndarray:
        return (self.lower_bounds > 0) & (self.residuals > _SPREADS * spread)


def outstanding_peaks(tree: PeakTree, spread_power: float = 0.5) -> np.ndarray:
    """The densest point and those far above the line, by rank. The spread is this power of the residuals' variance."""
    is_centre = tree.ranks == 0
    if len(is_centre) >= 4:
        line = Regression.fit(np.exp(tree.log_density), tree.separation)
        is_centre |= line.stands_out(line.variance**spread_power) & (tree.separation > 0)
    centres = np.flatnonzero(is_centre)
    return centres[np.argsort(tree.ranks[centres])]


@dataclass(repr=False, eq=False)
class LsaDp(EuclideanMethod):
    name = "lsa-dp"
    chooses_k = True
    labels_new_documents = False
    most_documents = 50_000
    sweeps = 10

    _: KW_ONLY
    alpha: float = parameter(3.0, POSITIVE, "how much long edges are stretched")
    neighbours: int = parameter(15, COUNT, "the nearest points that each is linked to")

    def fit_cloud(self, cloud: Cloud) -> Fit:
        n = len(cloud.pairs)
        if n == 1:
            return cloud.by_labels(np.zeros(1, np.int64), np.zeros(1))
        paths = Paths(cloud.pairs, self.alpha, self.neighbours)
        sparseness = paths.mean_to_nearest(min(n - 1, max(2, share_of(_DENSITY_SHARE, n))))
        tree = paths.peak_tree(-sparseness / sparseness.mean())
        return cloud.by_peaks(tree, tree.best_centres(self.n_clusters) if self.n_clusters else outstanding_peaks(tree))
