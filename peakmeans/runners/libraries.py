"""Pack our code and the installed libraries, so that workers get the very versions that the driver has."""

import functools
import marshal
import tarfile
import zipfile
from collections.abc import Sequence
from importlib import import_module, metadata
from importlib.util import MAGIC_NUMBER, source_hash
from pathlib import Path

from local_core.errors import import_extra
from peakmeans.runners.workspace import fingerprint

WORKER_LIBRARIES = (
    *("numpy", "scipy", "threadpoolctl", "orjson", "xxhash", "python-dateutil", "six"),
    *("rjieba", "jieba", "PyStemmer", "OpenCC"),
    *("mrjob", "PyYAML", "standard-distutils", "standard-pipes"),
)
_MORE_LIBRARIES = {
    "spark": ("spark", ["pyarrow", "pandas", "pytz", "tzdata", "packaging"]),
    "encoder": ("onnx", ["onnxruntime", "tokenizers", "safetensors"]),
}
"""For each option of `peakmeans pack`: the extra that installs them, and the libraries."""
_UNUSED_FOLDERS = {"..", "tests", "lac_small", "posseg", "analyse", "include"}
_UNCHECKED = (1).to_bytes(4, "little")
"""The flags of a bytecode file that is used without a look at its source."""


def pack_libraries(path: Path, compress: bool, purposes: Sequence[str] = ()) -> None:
    wanted = {name.lower() for name in WORKER_LIBRARIES}
    for purpose in purposes:
        extra, names = _MORE_LIBRARIES[purpose]
        import_extra(names[0], extra, f"`{purpose}`")
        wanted.update(names)
    with tarfile.open(path, "w:gz", compresslevel=1) if compress else tarfile.open(path, "w") as archive:
        for distribution in metadata.distributions():
            name = distribution.name.lower().replace("_", "-")
            if name not in wanted:
                continue
            wanted.remove(name)
            for file in distribution.files or ():
                source = Path(str(file.locate()))
                if _UNUSED_FOLDERS.isdisjoint(file.parts) and file.suffix != ".pyi" and source.is_file():
                    archive.add(source.resolve(), file.as_posix())


def pack_code(folder: Path, packages: Sequence[str]) -> tuple[Path, str]:
    """A zip file in `folder` of the packages that tasks import, and their fingerprint."""
    sources = {
        f"{package}/{path.relative_to(root).as_posix()}": path.read_bytes()
        for package in packages
        for root in import_module(package).__path__
        for path in sorted([*Path(root).rglob("*.py"), *Path(root).rglob("*.txt")])
    }
    with zipfile.ZipFile(folder / "code.draft", "w") as archive:
        for name, source in sources.items():
            archive.writestr(name, source)
            if name.endswith(".py"):
                archive.writestr(f"{name}c", _bytecode(name, source))
    return (folder / "code.draft").replace(folder / "code.zip"), fingerprint(*sources.values())


@functools.cache
def _bytecode(name: str, source: bytes) -> bytes:
    """Python cannot cache bytecode in a zip file, and passes over any of another version."""
    return MAGIC_NUMBER + _UNCHECKED + source_hash(source) + marshal.dumps(compile(source, name, "exec"))
