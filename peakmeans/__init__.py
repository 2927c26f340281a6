"""Sort Chinese and English documents into topics, with the same answer on every run."""

from typing import TYPE_CHECKING, Any

from local_core import __version__
from local_core.errors import InputError, PeakMeansWarning

if TYPE_CHECKING:
    from peakmeans.estimators import (
        CFSFDP,
        DBSCAN,
        DPCKNN,
        DPMCSKM,
        GWKNN,
        LSADP,
        MCSKM,
        DPKMeans,
        GKMeans,
        KMeans,
        PeakMeans,
        SphericalKMeans,
    )

__all__ = [
    "CFSFDP",
    "DBSCAN",
    "DPCKNN",
    "DPMCSKM",
    "GWKNN",
    "LSADP",
    "MCSKM",
    "DPKMeans",
    "GKMeans",
    "InputError",
    "KMeans",
    "PeakMeans",
    "PeakMeansWarning",
    "SphericalKMeans",
    "__version__",
]


def __getattr__(name: str) -> Any:
    # The estimators import scikit-learn, which would cost every command a second.
    if name not in __all__:
        raise AttributeError(f"module 'peakmeans' has no attribute {name!r}")
    from peakmeans import estimators

    return getattr(estimators, name)
