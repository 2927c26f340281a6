"""Python values as the bytes that Spark stores and moves. Java never looks inside them."""

import io
import pickle
from typing import Any

import numpy as np
from pyspark import RDD
from pyspark.serializers import NoOpSerializer

_FEWEST_TO_NARROW = 1024


class _Narrowing(pickle.Pickler):
    """Counts and their columns mostly fit one or two bytes, which halves a block."""

    def reducer_override(self, value: Any) -> Any:
        if type(value) is np.ndarray and value.dtype.kind == "i" and value.size >= _FEWEST_TO_NARROW:
            # Seen as unsigned, a negative number is the greatest of all.
            narrow = np.min_scalar_type(value.view(f"u{value.itemsize}").max())
            if narrow.itemsize < value.itemsize:
                return np.asarray, (value.astype(narrow), value.dtype)
        return NotImplemented


def pack(value: Any) -> bytes:
    file = io.BytesIO()
    _Narrowing(file, protocol=5).dump(value)
    return file.getvalue()


unpack = pickle.loads


def as_bytes(rdd: "RDD[bytes]") -> "RDD[bytes]":
    """One record for each element. PySpark would pickle them again in batches, which `zip` cannot pair."""
    return rdd._reserialize(NoOpSerializer())
