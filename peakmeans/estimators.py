"""Each method as a scikit-learn estimator. The parameters come from the method's own fields."""

from dataclasses import KW_ONLY, dataclass

from local_core.methods.default import Default
from local_core.methods.dpmcskm import Dpmcskm
from peakmeans.estimator_base import Clusterer


@dataclass(repr=False, eq=False)
class PeakMeans(Clusterer, Default):
    """The default method. Without `n_clusters` it chooses the number of topics.

    >>> texts = ["apples and pears", "pears and plums", "cars and buses", "buses and trains", "apples and plums"]
    >>> PeakMeans(n_clusters=2).fit(texts).labels_.tolist()
    [0, 0, 1, 1, 0]
    """

    _: KW_ONLY
    encoder: str | None = None


@dataclass(repr=False, eq=False)
class DPMCSKM(Clusterer, Dpmcskm):
    """Density peaks and multi-cluster spherical k-means, as published."""


ESTIMATORS: dict[str, type[Clusterer]] = {cls.name: cls for cls in Clusterer.__subclasses__()}
