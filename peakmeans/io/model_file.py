"""`model.npz`: numpy arrays and one JSON description. Opening it never runs code."""

import functools
import os
import platform
import zipfile
import zlib
from importlib import metadata
from pathlib import Path

import numpy as np
import orjson

from local_core import __version__
from local_core.data.encoder_recipe import EncoderRecipe
from local_core.errors import InputError
from local_core.methods.registry import METHODS
from local_core.model.model import Model
from peakmeans.io.encoder import encoder_libraries
from peakmeans.io.model_format1 import migrate
from peakmeans.io.model_schema import from_record, to_record
from peakmeans.io.output.files import not_ours, replacing

FORMAT_VERSION = 2
MAX_MODEL_BYTES = 4 * 2**30
_FORMAT = "peakmeans model"


@functools.cache
def versions(encoder: EncoderRecipe | None) -> dict[str, str]:
    """Of all that can change a label."""
    libraries = ("numpy", "scipy", "rjieba", "jieba", "PyStemmer", "OpenCC", *encoder_libraries(encoder))
    return {"peakmeans": __version__, "python": platform.python_version()} | {
        name: metadata.version(name) for name in libraries
    }


def replace_model(model: Model, path: Path) -> None:
    """Save it, unless that would destroy anything but an earlier model."""
    if path.is_dir():
        raise InputError(f"{path} is a folder. Name the input too, to renew all the results, or give -o a file name.")
    if path.exists():
        try:
            load_model(path)
        except InputError:
            raise not_ours(path) from None
    save_model(model, path)


def save_model(model: Model, path: str | os.PathLike[str]) -> None:
    arrays: dict[str, np.ndarray] = {}
    record = {
        "format": _FORMAT,
        "version": FORMAT_VERSION,
        "versions": versions(model.form.encoder),
        "model": to_record(model, arrays, "model"),
    }
    description = orjson.dumps(record, option=orjson.OPT_SERIALIZE_NUMPY)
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
            model = (migrate if description["version"] == 1 else from_record)(description["model"], archive)
            if model.method not in METHODS or len(model.topics.sizes) != model.n_clusters:
                raise ValueError("inconsistent model")
            return model
    except InputError:
        raise
    except (zipfile.BadZipFile, zlib.error, EOFError, MemoryError, ValueError, LookupError, TypeError, AttributeError):
        raise InputError(
            f"{path} is not a whole peakmeans model: it is cut short, damaged or another kind of file. "
            "Copy it again, or run `peakmeans cluster` again."
        ) from None
