"""Keep the files of a new batch. They become inputs of the results."""

import re
import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path, PureWindowsPath

from werkzeug.datastructures import FileStorage

from local_core.errors import InputError
from peakmeans.exports.files import RUN_FILE
from peakmeans.workbench.places import make_private
from peakmeans.workbench.workbench import Workbench

MAX_UPLOAD_BYTES = 2**30
_UNSAFE = re.compile(r'[\x00-\x1f<>:"|?*]')


def add_uploads(workbench: Workbench, version: int, files: Sequence[FileStorage]) -> None:
    """They are kept only if the results have come to depend on them."""
    names = [_UNSAFE.sub("_", PureWindowsPath(file.filename or "").name).strip(". ") for file in files]
    if not names or not all(names):
        raise InputError("Choose the files to add.")
    if len({name.casefold() for name in names}) < len(names):
        raise InputError("Two of the files have the same name. Rename one, or add them one after the other.")
    make_private(workbench.places.uploads)
    folder = Path(tempfile.mkdtemp(prefix="batch-", dir=workbench.places.uploads))
    try:
        for file, name in zip(files, names, strict=True):
            file.save(folder / name)
        workbench.add_batch(version, [folder / name for name in names])
    finally:
        if folder.name not in (workbench.folder / RUN_FILE).read_text("utf-8"):
            shutil.rmtree(folder)
