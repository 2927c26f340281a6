"""Every method by name. Importing this also makes their classifiers known to the codec."""

from local_core.methods.base import Method
from local_core.methods.baselines.cfsfdp import Cfsfdp, DpcKnn
from local_core.methods.baselines.dbscan import Dbscan
from local_core.methods.baselines.gk_means import GkMeans
from local_core.methods.baselines.gw_knn import GwKnn
from local_core.methods.baselines.kmeans import DpkMeans, Kmeans
from local_core.methods.baselines.lsa_dp import LsaDp
from local_core.methods.baselines.spherical import Mcskm, Spherical
from local_core.methods.default.method import Default
from local_core.methods.dpmcskm.method import Dpmcskm

METHODS: dict[str, type[Method]] = {
    method.name: method
    for method in (Default, Dpmcskm, Mcskm, Spherical, Kmeans, DpkMeans, Cfsfdp, DpcKnn, Dbscan, LsaDp, GkMeans, GwKnn)
}
