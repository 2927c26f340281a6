"""The files behind the paths that the user gave."""

import json
import os
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from jobs.task.records import Record
from local_core.errors import InputError
from peakmeans.io.reading.formats import read_records
from peakmeans.io.reading.notices import Notices
from peakmeans.io.reading.options import ReadOptions
from peakmeans.io.reading.sources import STANDARD_INPUT, TABLE_ENDINGS, Inputs, Source, ending, os_errors, printable

Announce = Callable[[str], None]

_RECORD_ENDINGS = {*TABLE_ENDINGS, ".mbox", ".mbx", ".ris", ".ciw"}
_DOCUMENT_ENDINGS = {".txt", ".text", ".md", ".rst", ".html", ".htm", ".docx", ".pdf", ".eml"}
_NOTE_NAMES = {"readme", "license", "licence"}
_PART = re.compile(r"part-([mr]-)?0|\d{6}_\d+$")
"""The output of Hadoop, Spark and Hive."""
_SYSTEM_NAME = re.compile(
    r"\.|~\$|__MACOSX|_SUCCESS|_(committed|started)_|.*\._COPYING_$"
    r"|_(temporary|logs|metadata|common_metadata|spark_metadata|delta_log)$"
)


def find_sources(inputs: Inputs, input_format: str | None, announce: Announce) -> list[Source]:
    if isinstance(inputs, Source):
        return [inputs]
    if not inputs:
        raise InputError("There is no input. Name a file or a folder, or - for standard input.")
    paths = [_full_path(os.fspath(given)) for given in inputs]
    sources = []
    for path, name in zip(paths, _distinct_names(paths), strict=True):
        if path != STANDARD_INPUT and path.is_dir():
            sources += _folder_sources(path, name, input_format, announce)
        else:
            sources.append(Source(path, name))
    return sources


def _full_path(given: str) -> Path:
    if given == "-":
        return STANDARD_INPUT
    path = Path(given)
    with os_errors(given):
        if not given or not path.exists():
            raise InputError(f'"{printable(given)}" does not exist. Check the path.')
        # A link to a file keeps its own name, whose ending tells the format.
        return path.resolve() if path.is_dir() else path.parent.resolve() / path.name


def _distinct_names(paths: Sequence[Path]) -> list[str]:
    """The shortest ending of each path that no other path shares."""
    names: dict[Path, str] = {}
    for depth in range(1, max(len(path.parts) for path in paths) + 1):
        endings: dict[str, list[Path]] = {}
        for path in paths:
            ending = "stdin" if path == STANDARD_INPUT else printable(Path(*path.parts[-depth:]).as_posix())
            endings.setdefault(ending, []).append(path)
        names = {owners[0]: ending for ending, owners in endings.items() if len(owners) == 1} | names
    for path in paths:
        if path not in names:
            raise InputError(f"{printable(str(path))} is among the inputs twice. Name it once.")
    return [names[path] for path in paths]


def _folder_sources(root: Path, name: str, input_format: str | None, announce: Announce) -> list[Source]:
    """Read the commonest of tables, documents and files with no ending. The rest are stray files."""
    with os_errors(name):
        files = dict(_walk(root, "", ()))
    endings = {path: ending(path) for path in files}
    tables = {path for path in files if endings[path] in _RECORD_ENDINGS or _PART.match(path.name)}
    others = {path for path in files if path not in tables and path.stem.lower() not in _NOTE_NAMES}
    documents = {path for path in others if endings[path] in _DOCUMENT_ENDINGS}
    bare = {path for path in others if not endings[path]}
    if others:  # Our own tables must not outvote these. Among tables alone, the reader passes over them.
        tables = {path for path in tables if not _holds_assignments(path)}
    chosen = max(tables, documents, bare, key=len) or (others if input_format else set())
    if not chosen:
        found = f", only {_kinds(list(files))}" if files else ""
        raise InputError(
            f"The folder {name} has no text files or tables{found}. "
            "Put .txt, .docx, .pdf, .eml, .csv, .xlsx or .jsonl files in it."
        )
    if stray := [path for path in files if path not in chosen]:
        more = f" and {len(stray) - 3:,} more ({_kinds(stray[3:])})" if len(stray) > 3 else ""
        announce(f"{name}: skipped {', '.join(files[path] for path in stray[:3])}{more}")
    is_document = chosen is not tables and input_format is None
    return [
        Source(path, f"{name}:{relative}", relative.split("/")[0] if "/" in relative else "", is_document)
        for path, relative in files.items()
        if path in chosen
    ]


def _kinds(paths: Sequence[Path]) -> str:
    counts = Counter(printable(ending(path)) or "with no ending" for path in paths)
    return ", ".join(f"{count:,} {kind}" for kind, count in counts.most_common(8))


def _walk(folder: Path, prefix: str, above: tuple[Path, ...]) -> Iterator[tuple[Path, str]]:
    """Each file, and its path from the top folder."""
    real = folder.resolve()
    if real in above:  # a link back to an enclosing folder
        return
    results = _results_in(folder)
    for entry in sorted(os.scandir(folder), key=lambda entry: os.fsencode(entry.name)):
        if _SYSTEM_NAME.match(name := entry.name) or name in results:
            continue
        path = folder / name
        if entry.is_file(follow_symlinks=False) or path.is_file():  # The first spares a call to the system.
            yield path, prefix + printable(name)
        elif path.is_dir():
            yield from _walk(path, f"{prefix}{printable(name)}/", (*above, real))


def _results_in(folder: Path) -> set[str]:
    """The names of the files that an earlier run wrote here."""
    names = _listed_in(folder / "run.json")
    for ledger in folder.glob(".*.peakmeans"):
        # Those of `predict`. Its assignments are known by their columns, so that they can be announced.
        names |= _listed_in(ledger) - {ledger.stem[1:]}
    return names


def _listed_in(ledger: Path) -> set[str]:
    try:
        run = json.loads(ledger.read_bytes())
        return {ledger.name, *run["files"]} if run["program"] == "peakmeans" else set()
    except (OSError, ValueError, LookupError, TypeError, RecursionError):
        return set()


def is_assignment(record: Record) -> bool:
    """Whether peakmeans wrote this record."""
    return record.keys() >= {"row", "cluster", "score", "also"}


def _holds_assignments(path: Path) -> bool:
    records = read_records(Source(path, path.name), ReadOptions(), Notices(path.name, quiet=True))
    try:
        return is_assignment(next(records, (0, {}))[1])
    except InputError:  # It is reported if it is read.
        return False
