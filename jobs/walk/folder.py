"""A walk's folder: the term counts that it starts from, and the stage file and output of each pass."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from jobs.task.base import RecordProtocol, part_lines, read_records, require_plain_path
from jobs.task.codec import from_line, to_line
from local_core.data.blocks import Block
from local_core.data.vocabulary import Vocabulary
from local_core.errors import InputError

TERMS = "terms"
_SETUP = "walk.json"


@dataclass
class Setup:
    parameters: dict[str, Any]
    vocabulary: Vocabulary


@dataclass
class Walk:
    path: Path

    def __post_init__(self) -> None:
        require_plain_path(self.path.absolute(), "Choose another folder")

    def require_new(self) -> None:
        if self.path.exists() and (not self.path.is_dir() or any(self.path.iterdir())):
            raise InputError(f"{self.path} exists. Delete it, or choose another folder with `output`.")

    def start(self, setup: Setup, blocks: Iterable[Block]) -> None:
        self.place(TERMS).mkdir(parents=True)
        with (self.place(TERMS) / "part-00000").open("wb") as file:
            file.writelines(RecordProtocol().write(TERMS, block) + b"\n" for block in blocks)
        (self.path / _SETUP).write_bytes(to_line(setup))

    def setup(self) -> Setup:
        if not (self.path / _SETUP).is_file():
            raise InputError(f"{self.path} is not a walk's folder. Make one with: peakmeans walk INPUT -k N -o FOLDER")
        return from_line((self.path / _SETUP).read_bytes())

    def place(self, name: str) -> Path:
        return self.path.absolute() / name

    def records(self, name: str) -> list[tuple[str, Any]]:
        return list(read_records(part_lines(self.place(name))))
