"""The errors and warnings that users see."""

import importlib
import warnings
from collections.abc import Collection
from types import ModuleType


class InputError(ValueError):
    """A user's mistake. The message names the cause, the place and the remedy."""


class ThinInputError(InputError):
    """The documents were read, but are too few or too alike for what was asked."""


class JobError(RuntimeError):
    """A job or a worker failed. The message holds the task's own error, if one was found."""


class PeakMeansWarning(UserWarning):
    """The run finished, but with something the user should know about its result."""


def warn(message: str) -> None:
    warnings.warn(message, PeakMeansWarning, stacklevel=3)


def require_known(kind: str, value: str | None, known: Collection[str]) -> None:
    if value is not None and value not in known:
        raise InputError(f"There is no {kind} {value!r}. Choose from: {', '.join(known)}.")


def import_extra(module: str, extra: str, purpose: str) -> ModuleType:
    """Import an optional dependency, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise InputError(
            f'{purpose} needs {module.partition(".")[0]}. In the peakmeans checkout, run: pip install ".[{extra}]"'
        ) from error
