"""Each method as a scikit-learn estimator. The parameters come from the method's own fields."""

from dataclasses import KW_ONLY, dataclass

from local_core.methods.baselines.cfsfdp import Cfsfdp, DpcKnn
from local_core.methods.baselines.dbscan import Dbscan
from local_core.methods.baselines.gk_means import GkMeans
from local_core.methods.baselines.gw_knn import GwKnn
from local_core.methods.baselines.kmeans import DpkMeans, Kmeans
from local_core.methods.baselines.lsa_dp import LsaDp
from local_core.methods.baselines.spherical import Mcskm, Spherical
from local_core.methods.default.method import Default
from local_core.methods.dpmcskm.method import Dpmcskm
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


@dataclass(repr=False, eq=False)
class MCSKM(Clusterer, Mcskm):
    """Multi-cluster spherical k-means, the best of `n_init` random starts."""


@dataclass(repr=False, eq=False)
class SphericalKMeans(Clusterer, Spherical):
    """k-means by cosine, the best of `n_init` random starts."""


@dataclass(repr=False, eq=False)
class KMeans(Clusterer, Kmeans):
    """scikit-learn's k-means, the best of `n_init` random starts."""


@dataclass(repr=False, eq=False)
class DPKMeans(Clusterer, DpkMeans):
    """k-means started from Euclidean density peaks."""


@dataclass(repr=False, eq=False)
class CFSFDP(Clusterer, Cfsfdp):
    """Rodriguez and Laio's density peaks. It has no rule for new documents."""


@dataclass(repr=False, eq=False)
class DPCKNN(Clusterer, DpcKnn):
    """Density peaks with a density from the nearest neighbours. It has no rule for new documents."""


@dataclass(repr=False, eq=False)
class DBSCAN(Clusterer, Dbscan):
    """Connected dense regions, with -1 for noise. It has no rule for new documents."""


@dataclass(repr=False, eq=False)
class LSADP(Clusterer, LsaDp):
    """Density peaks on shortest paths. It can choose `n_clusters`, and has no rule for new documents."""


@dataclass(repr=False, eq=False)
class GKMeans(Clusterer, GkMeans):
    """Gaussian-kernel k-means on Word2Vec. Text needs the extra `word2vec`."""


@dataclass(repr=False, eq=False)
class GWKNN(Clusterer, GwKnn):
    """Neighbours' votes, with splits and merges that adapt k. It has no rule for new documents."""


ESTIMATORS: dict[str, type[Clusterer]] = {cls.name: cls for cls in Clusterer.__subclasses__()}
