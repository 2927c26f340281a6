"""A method's parameter, declared once for its checks, the command line and the estimator's documentation."""

import dataclasses
import math
from collections.abc import Callable
from numbers import Integral, Real
from typing import Any, NamedTuple

from local_core.errors import InputError


class Range(NamedTuple):
    expected: str
    holds: Callable[[Any], bool]


COUNT = Range("an integer from 1 up", lambda value: isinstance(value, Integral) and int(value) >= 1)
WHOLE = Range("an integer from 0 up", lambda value: isinstance(value, Integral) and int(value) >= 0)
SHARE = Range("between 0 and 1", lambda value: 0 < value < 1)
POSITIVE = Range("above 0", lambda value: 0 < value < math.inf)


def parameter(default: Any, allowed: Range | None, meaning: str) -> Any:
    """A dataclass field. A default of None stands for a value that is worked out from the data."""
    return dataclasses.field(default=default, metadata={"allowed": allowed, "meaning": meaning})


def check_parameters(method: Any) -> None:
    for field in dataclasses.fields(method):
        value, allowed = getattr(method, field.name), field.metadata.get("allowed")
        if allowed is None or (value is None and field.default is None):
            continue
        if not (isinstance(value, str if field.type is str else Real) and allowed.holds(value)):
            raise InputError(f"{field.name} must be {allowed.expected}, not {value!r}.")


def seed() -> Any:
    return parameter(0, WHOLE, "the seed of the random starts")


def starts() -> Any:
    return parameter(10, COUNT, "the number of random starts, of which the best is kept")


def passes(default: int) -> Any:
    return parameter(default, COUNT, "the most passes over the documents")
