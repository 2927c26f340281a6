"""Make a project of a folder of results that an earlier release wrote."""

from pathlib import Path

from peakmeans.exports.files import RUN_FILE, read_ledger
from peakmeans.exports.summaries import MODEL_FILE
from peakmeans.project.project import Project


def is_earlier_format(path: Path) -> bool:
    ledger = read_ledger(path / RUN_FILE)
    return MODEL_FILE in ledger.get("files", ()) and (isinstance(ledger["files"], list) or "changed_in_place" in ledger)


def migrate_folder(path: Path, workers: int | None) -> Project:
    raise NotImplementedError
