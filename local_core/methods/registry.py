"""Every method by name. Importing this also makes their classifiers known to the codec."""

from local_core.corpus import Method
from local_core.methods.cfsfdp import Cfsfdp, DpcKnn
from local_core.methods.dbscan import Dbscan
from local_core.methods.default import Default
from local_core.methods.dpmcskm import Dpmcskm
from local_core.methods.gk_means import GkMeans
from local_core.methods.gw_knn import GwKnn
from local_core.methods.kmeans import DpkMeans, Kmeans
from local_core.methods.lsa_dp import LsaDp
from local_core.methods.spherical import Mcskm, Spherical

METHODS: dict[str, type[Method]] = {
    method.name: method
    for method in (Default, Dpmcskm, Mcskm, Spherical, Kmeans, DpkMeans, Cfsfdp, DpcKnn, Dbscan, LsaDp, GkMeans, GwKnn)
}
