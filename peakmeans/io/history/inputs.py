"""Where each batch of a folder's documents came from, and how to read them all again."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from local_core.data.documents import Documents
from local_core.errors import InputError
from peakmeans.readers.inputs import Input
from peakmeans.readers.sources import ReadOptions

_OF_THE_FILE = ("encoding", "sheet", "input_format", "header_row", "keep_going", "date_order")
_OF_THE_COLUMNS = ("text_columns", "id_column", "date_column")


class MissingInputError(InputError):
    """A folder's documents cannot be read again as they were."""


@dataclass
class Origin:
    """Of one batch."""

    paths: list[str]
    """Full ones. There are none for documents that were in memory."""
    reading: dict[str, Any] = field(default_factory=dict)
    vectors: str | None = None
    mark: str = ""
    """It ends each `row`, if an earlier batch came from a file of the same name."""
    skipped: list[str] = field(default_factory=list)
    """The rows that an earlier batch already had."""

    @classmethod
    def of(cls, source: Input, vectors: Any, earlier: Sequence["Origin"] = (), runner: str = "single") -> "Origin":
        reading = {name: value for name in _OF_THE_FILE + _OF_THE_COLUMNS if (value := getattr(source.options, name))}
        reading |= {"header_row": 0} if source.options.header_row == 0 else {}
        origin = cls(list(map(_full, source.paths)), reading)
        if runner == "spark":  # Spark itself reads partitions, and our reader would not give their columns.
            origin.paths = [Path(path).as_uri() if any(Path(path).glob("*=*")) else path for path in origin.paths]
        origin.vectors = _full(os.fspath(vectors)) if isinstance(vectors, str | os.PathLike) else None
        may_clash = any(origin._names() & other._names() for other in earlier)
        number = max([len(earlier), *(int(other.mark[1:]) for other in earlier if other.mark)]) + 1
        return replace(origin, mark=f"@{number}" if may_clash else "")

    @classmethod
    def of_format1(cls, parameters: dict[str, Any], folder: Path) -> "Origin":
        """Its paths are sought from here, and from beside the folder."""

        def found(path: str) -> str:
            beside = folder.absolute().parent / path
            return _full(str(beside) if beside.exists() and not Path(path).exists() else path)

        given = parameters | {"text_columns": parameters.get("text_column")}
        reading = {name: given[name] for name in _OF_THE_FILE + _OF_THE_COLUMNS if given.get(name)}
        vectors = parameters.get("vectors")
        return cls(list(map(found, parameters.get("inputs", ()))), reading, vectors and found(vectors))

    def _names(self) -> set[str]:
        return {Path(path).name for path in self.paths} or {""}

    def marked(self, source: Input) -> Input:
        def read() -> Iterator[Documents]:
            return (replace(batch, rows=[row + self.mark for row in batch.rows]) for batch in source.read())

        return replace(source, read=read) if self.mark and type(source) is Input else source

    def opened(self, options: ReadOptions) -> Input:
        """`options` overrule those that it was read with."""
        if not self.paths or "-" in self.paths or any("://" in path for path in self.paths):
            raise MissingInputError("The documents did not come from files on this machine. Name them as INPUT.")
        if missing := [path for path in [*self.paths, *filter(None, [self.vectors])] if not Path(path).exists()]:
            raise MissingInputError(f"{missing[0]} is no longer there. Put it back, or name the documents as INPUT.")
        recorded = {name: tuple(value) if isinstance(value, list) else value for name, value in self.reading.items()}
        kept: dict[str, Any] = {name: value for name, value in recorded.items() if not getattr(options, name)}
        if options.no_dates:
            kept = {name: value for name, value in kept.items() if not name.startswith("date_")}
        return self.marked(Input.of_files(self.paths, replace(options, **kept), self.vectors))


def _full(path: str) -> str:
    return path if path == "-" or "://" in path else os.path.abspath(path)  # noqa: PTH100  A link keeps its name.


def moved_to(origins: Sequence[Origin], paths: Sequence[str]) -> list[Origin] | None:
    """The same batches, with these paths in place of all of theirs or of the missing ones. None if they are neither."""
    recorded = [path for origin in origins for path in origin.paths]
    is_replaced = [len(paths) == len(recorded) or not Path(path).exists() for path in recorded]
    if not paths or sum(is_replaced) != len(paths):
        return None
    given = map(_full, paths)
    joined = iter([next(given) if replaced else path for path, replaced in zip(recorded, is_replaced, strict=True)])
    return [replace(origin, paths=[next(joined) for _ in origin.paths]) for origin in origins]


def read_again(origins: Sequence[Origin], options: ReadOptions) -> Input:
    """All batches as one input, in the order of the assignments."""
    if not origins:
        raise MissingInputError("The model does not say where its documents are. Name them as INPUT.")
    sources = [origin.opened(options) for origin in origins]
    if len(sources) == 1:
        return sources[0]
    wanted: list[np.ndarray] = []

    def read() -> Iterator[Documents]:
        for origin, source in zip(origins, sources, strict=True):
            skipped = set(origin.skipped)
            for batch in source.read():
                wanted.append(np.array([row not in skipped for row in batch.rows]))
                if wanted[-1].any():
                    yield batch if wanted[-1].all() else batch.take(np.flatnonzero(wanted[-1]).tolist())

    numbers = None
    if matrices := [source.numbers for source in sources if source.numbers is not None]:
        list(read())
        numbers = np.vstack(matrices)[np.concatenate(wanted)]
    return replace(sources[0], read=read, numbers=numbers, paths=[path for one in sources for path in one.paths])
