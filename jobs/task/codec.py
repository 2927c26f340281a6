"""Turn dataclasses of arrays into JSON values and back, for saved models and for the traffic between jobs.

Only classes marked `@portable` can come out of it, so reading never runs code. A class's name and field names are
part of the saved format.
"""

import base64
import dataclasses
from collections.abc import Callable
from typing import Any

import numpy as np
import orjson
from scipy import sparse


def to_plain(value: Any, store: Callable[[np.ndarray], Any]) -> Any:
    """A JSON value in which each array has been replaced by what `store` returns for it."""
    if isinstance(value, np.ndarray):
        return {"$": "array", "of": store(value)}
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, sparse.csr_array):
        parts = [value.data, value.indices, value.indptr]
        return {"$": "csr", "of": to_plain(parts, store), "shape": list(map(int, value.shape))}
    if dataclasses.is_dataclass(value):
        fields = {field.name: to_plain(getattr(value, field.name), store) for field in dataclasses.fields(value)}
        return {"$": f"{type(value).__module__}:{type(value).__name__}", "of": fields}
    if isinstance(value, dict):
        return {"$": "dict", "of": {key: to_plain(item, store) for key, item in value.items()}}
    if isinstance(value, tuple):
        return {"$": "tuple", "of": to_plain(list(value), store)}
    if isinstance(value, list):
        return [item if type(item) is str else to_plain(item, store) for item in value]
    return value


def from_plain(value: Any, fetch: Callable[[Any], np.ndarray]) -> Any:
    """Undo `to_plain`."""
    if isinstance(value, list):
        return [item if type(item) is str else from_plain(item, fetch) for item in value]
    if not isinstance(value, dict):
        return value
    kind, content = value["$"], value["of"]
    if kind == "array":
        return fetch(content)
    if kind == "csr":
        return sparse.csr_array(tuple(from_plain(content, fetch)), shape=value["shape"])
    if kind == "tuple":
        return tuple(from_plain(content, fetch))
    items = {key: from_plain(item, fetch) for key, item in content.items()}
    return items if kind == "dict" else _dataclass_named(kind)(**items)


def _to_base64(array: np.ndarray) -> list[Any]:
    narrow = array
    if array.dtype.kind == "i" and array.size and array.min() >= 0:
        narrow = array.astype(np.min_scalar_type(array.max()))
    return [array.dtype.str, narrow.dtype.str, array.shape, base64.b64encode(narrow.tobytes()).decode("ascii")]


def _from_base64(stored: list[Any]) -> np.ndarray:
    dtype, narrow, shape, data = stored
    return np.frombuffer(base64.b64decode(data), narrow).reshape(shape).astype(dtype)


def to_line(value: Any) -> bytes:
    """JSON without tabs or line breaks, which Hadoop streaming would take for separators."""
    return orjson.dumps(to_plain(value, _to_base64))


def from_line(line: bytes) -> Any:
    return from_plain(orjson.loads(line), _from_base64)


def _dataclass_named(name):
    import importlib

    m, _, n = name.partition(":")
    return getattr(importlib.import_module(m), n)
