"""The Spark engine, and the default method as a pyspark.ml Estimator: `PeakMeans` and `PeakMeansModel`."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from peakmeans.spark.estimator import PeakMeans, PeakMeansModel

__all__ = ["PeakMeans", "PeakMeansModel"]


def __getattr__(name: str) -> Any:
    # Executors import this package, and have only the libraries that `peakmeans pack` gives them.
    if name not in __all__:
        raise AttributeError(f"module 'peakmeans.spark' has no attribute {name!r}")
    return getattr(importlib.import_module("peakmeans.spark.estimator"), name)
