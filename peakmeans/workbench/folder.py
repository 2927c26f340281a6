"""The results folder as files: whether someone else has changed it, and copies of it for undoing a batch."""

import shutil
from pathlib import Path

from local_core.errors import InputError
from peakmeans.exports.files import RUN_FILE, OutputFiles, clear_abandoned_drafts, drafting, file_digest, read_ledger

MODEL_FILE = "model.npz"


def require_results(folder: Path) -> None:
    clear_abandoned_drafts(folder)
    if not (folder / MODEL_FILE).is_file() or not read_ledger(folder / RUN_FILE):
        raise InputError(f"{folder} is not a folder of results. Name the one that `peakmeans cluster -o` wrote.")


def ledger_digest(fingerprint: str) -> str:
    return fingerprint.partition(" ")[0]


def fingerprint(folder: Path) -> str:
    """The ledger has a digest of every file, but `edit` can also replace the model alone."""
    return " ".join(file_digest(folder / name) for name in (RUN_FILE, MODEL_FILE) if (folder / name).is_file())


def own_files(folder: Path) -> list[str]:
    """Those that the run wrote. A link could lead anywhere, and is not among them."""
    names = read_ledger(folder / RUN_FILE).get("files", ())
    return [name for name in names if (folder / name).is_file() and not (folder / name).is_symlink()]


def copy_results(folder: Path, copy: Path) -> None:
    shutil.rmtree(copy, ignore_errors=True)
    copy.mkdir(parents=True)
    for name in {*own_files(folder), RUN_FILE}:
        shutil.copyfile(folder / name, copy / name)


def restore_results(copy: Path, folder: Path) -> None:
    """All files are swapped at once, and only if the user has changed none of those that go."""
    names = [path.name for path in copy.iterdir()]
    OutputFiles(folder, [name for name in names if name != RUN_FILE])
    with drafting(folder, RUN_FILE) as draft:
        for name in names:
            shutil.copyfile(copy / name, draft.files / name)
        draft.swap_in(own_files(folder))
