"""Dataclasses of arrays as lines of JSON, for the traffic between jobs. Both ends run the same code."""

import base64
import dataclasses
import importlib
from typing import Any

import numpy as np
import orjson
from scipy import sparse


def to_line(value: Any) -> bytes:
    """JSON without tabs or line breaks, which Hadoop streaming would take for separators."""
    return orjson.dumps(_to_plain(value))


def from_line(line: bytes) -> Any:
    return _from_plain(orjson.loads(line))


def _to_plain(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        is_narrow = value.dtype.kind == "i" and value.size and value.min() >= 0
        sent = value.astype(np.min_scalar_type(value.max())) if is_narrow else value
        return {
            "$": "array",
            "of": [value.dtype.str, sent.dtype.str, value.shape, base64.b64encode(sent.tobytes()).decode()],
        }
    if isinstance(value, sparse.csr_array):
        return {"$": "csr", "of": _to_plain([value.data, value.indices, value.indptr, *value.shape])}
    if dataclasses.is_dataclass(value):
        fields = [getattr(value, field.name) for field in dataclasses.fields(value)]
        return {"$": f"{type(value).__module__}:{type(value).__name__}", "of": _to_plain(fields)}
    if isinstance(value, dict | tuple):
        return {"$": type(value).__name__, "of": _to_plain(list(value.items() if isinstance(value, dict) else value))}
    if isinstance(value, list):
        return [item if type(item) is str else _to_plain(item) for item in value]
    return value.item() if isinstance(value, np.generic) else value


def _from_plain(value: Any) -> Any:
    if isinstance(value, list):
        return [item if type(item) is str else _from_plain(item) for item in value]
    if not isinstance(value, dict):
        return value
    kind, parts = value["$"], _from_plain(value["of"])
    if kind == "array":
        dtype, sent, shape, data = parts
        return np.frombuffer(base64.b64decode(data), sent).reshape(shape).astype(dtype)
    if kind == "csr":
        return sparse.csr_array(tuple(parts[:3]), shape=parts[3:])
    if kind in ("dict", "tuple"):
        return dict(parts) if kind == "dict" else tuple(parts)
    module, name = kind.split(":")
    found = getattr(importlib.import_module(module), name) if module.startswith(("local_core.", "jobs.")) else None
    if not (isinstance(found, type) and dataclasses.is_dataclass(found)):
        raise ValueError(f"{kind} is not one of peakmeans' own records.")
    return found(*parts)
