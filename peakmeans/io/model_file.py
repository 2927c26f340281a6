"""`model.npz`: numpy arrays and one JSON description. Opening it never runs code."""

import os
import zipfile
import zlib
from pathlib import Path

import numpy as np
import orjson

from jobs.task.codec import from_plain, to_plain
from local_core.errors import InputError
from local_core.methods.registry import METHODS
from local_core.model.model import Model
from peakmeans.io.output.files import replacing

FORMAT_VERSION = 1
MAX_MODEL_BYTES = 4 * 2**30
_FORMAT = "peakmeans model"


def save_model(model: Model, path: str | os.PathLike[str]) -> None:
    arrays: dict[str, np.ndarray] = {}

    def store(array: np.ndarray) -> str:
        name = f"array_{len(arrays)}"
        arrays[name] = array
        return name

    description = orjson.dumps({"format": _FORMAT, "version": FORMAT_VERSION, "model": to_plain(model, store)})
    with replacing(Path(path)) as draft, draft.open("wb") as file:
        np.savez(file, allow_pickle=False, description=np.frombuffer(description, np.uint8), **arrays)


def load_model(path: str | os.PathLike[str]) -> Model:
    """Open a model file, or the one in an output folder."""
    path = Path(path) / "model.npz" if Path(path).is_dir() else Path(path)
    if not path.exists():
        raise InputError(f"There is no model at {path}. Name the model.npz that `peakmeans cluster` wrote.")
    try:
        with path.open("rb") as file, np.lib.npyio.NpzFile(file) as archive:
            assert archive.zip is not None
            if sum(member.file_size for member in archive.zip.infolist()) > MAX_MODEL_BYTES:
                raise InputError(f"{path} expands beyond {MAX_MODEL_BYTES // 2**30} GB, the limit for a model.")
            description = orjson.loads(archive["description"].tobytes())
            if description["format"] == _FORMAT and description["version"] > FORMAT_VERSION:
                raise InputError(
                    f"{path} has format {description['version']}, and this release reads up to {FORMAT_VERSION}. "
                    "Upgrade peakmeans."
                )
            model = from_plain(description["model"], archive.__getitem__)
            if model.method not in METHODS or len(model.profiles.sizes) != model.n_clusters:
                raise ValueError("inconsistent model")
            return model
    except InputError:
        raise
    except (zipfile.BadZipFile, zlib.error, EOFError, MemoryError, ValueError, LookupError, TypeError, AttributeError):
        raise InputError(
            f"{path} is not a whole peakmeans model: it is cut short, damaged or another kind of file. "
            "Copy it again, or run `peakmeans cluster` again."
        ) from None
