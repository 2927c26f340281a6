"""Pack the installed libraries that tasks import, so that workers get the very versions that the driver has."""

import tarfile
from importlib import metadata
from pathlib import Path

WORKER_LIBRARIES = (
    *("numpy", "scipy", "threadpoolctl", "orjson", "xxhash"),
    *("rjieba", "jieba", "PyStemmer", "OpenCC"),
    *("mrjob", "PyYAML", "standard-distutils", "standard-pipes"),
)
_UNUSED_FOLDERS = {"..", "tests", "lac_small", "posseg", "analyse", "include"}


def pack_libraries(path: Path, compress: bool) -> None:
    wanted = {name.lower() for name in WORKER_LIBRARIES}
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
