"""Make local documents ready for the first job, and bring the last job's rows back."""

import functools
import os
import pickle
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO

import numpy as np
import orjson
from xxhash import xxh3_128

from jobs.driver.stores import HdfsStore
from jobs.driver.submitter import Files, Submitter
from jobs.task.base import RecordProtocol
from local_core.arrays import hash_strings
from local_core.data.documents import Documents
from local_core.engine.parallel import usable_cores
from local_core.engine.stage import Columns
from local_core.errors import JobError
from local_core.topics.labelling import KEPT
from peakmeans.readers.records import as_json_values


@dataclass
class LocalInput:
    """Documents that the runner reads itself, in any format. Their rows come back in input order."""

    submitter: Submitter
    batches: Callable[[], Iterable[Documents]]
    sends_columns: bool
    """The kept columns must go along, since the rows will not come back."""
    may_lose_rows: bool
    """An update passes over the rows that it already has."""
    line_format = None

    def planned(self, stamp: str = "") -> Files:
        return Files([f"{self.submitter.root}/input"], stamp)

    @property
    def splits(self) -> int:
        return self.submitter.options.splits or self.submitter.options.workers or max(usable_cores(), 2)

    @functools.cached_property
    def prepared(self) -> Files:
        submitter, folder = self.submitter, self.submitter.workspace.path / "input"
        with submitter.progress.stage("staging"):
            data = self.planned(self._write_splits(folder))
            if isinstance(submitter.store, HdfsStore):
                submitter.ship()
                if not submitter.is_uploaded("input", data.fingerprint, data.paths[0]):
                    submitter.store.remove(data.paths[0])
                    submitter.store.put([folder], data.paths[0])
                    submitter.workspace.note("input", data.fingerprint)
                shutil.rmtree(folder)
        return data

    def _write_splits(self, folder: Path) -> str:
        """Deal each batch out over the splits, and keep the order of the rows and their other columns here."""
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        digest, self._row_keys = xxh3_128(), list[np.ndarray]()
        with ExitStack() as stack:
            files = [stack.enter_context((folder / f"part-{n:05}").open("wb")) for n in range(self.splits)]
            order = stack.enter_context((folder.parent / "order").open("wb"))
            for batch in self.submitter.progress.track("reading", self.batches(), size=len):
                pickle.dump((batch.rows, batch.columns), order)
                self._row_keys.append(hash_strings(batch.rows))
                sent = replace(batch, columns=list(map(as_json_values, batch.columns)) if self.sends_columns else [])
                for first, file in enumerate(files[: len(batch)]):
                    share = sent.take(range(first, len(batch), len(files)))
                    line = RecordProtocol().write("documents", share)
                    digest.update(line)
                    file.writelines([line, b"\n"])
        return digest.hexdigest()

    def assignments(self, folder: str) -> Iterator[Columns]:
        work = self.submitter.workspace.path
        with tempfile.TemporaryFile(dir=work) as spool, (work / "order").open("rb") as order:
            start = 0
            for pieces in self._sort_into_batches(folder, spool):
                names, kept = pickle.load(order)
                positions, columns = _joined([pickle.loads(os.pread(spool.fileno(), *piece)) for piece in pieces])
                rows, start = [position - start for position in positions], start + len(names)
                if columns.get("row", []) != ([names[row] for row in rows] if self.may_lose_rows else names):
                    raise JobError(f"{folder} lacks some documents. Delete it and run again.")
                if rows:
                    yield columns | (_take({KEPT: kept}, rows) if kept else {})

    def _sort_into_batches(self, folder: str, spool: IO[bytes]) -> list[list[tuple[int, int]]]:
        """For each batch that was read, the sizes and places in `spool` of the pieces that hold its rows."""
        keys, ends = np.concatenate(self._row_keys), np.cumsum(list(map(len, self._row_keys)))
        by_key = np.argsort(keys)
        keys = keys[by_key]
        pieces: list[list[tuple[int, int]]] = [[] for _ in ends]
        for columns in map(orjson.loads, self.submitter.store.lines(folder)):
            positions = by_key[np.searchsorted(keys, hash_strings(columns["row"])).clip(max=len(keys) - 1)]
            batches = np.searchsorted(ends, positions, side="right")
            for batch in np.unique(batches).tolist():
                rows = np.flatnonzero(batches == batch)
                piece = pickle.dumps((positions[rows], _take(columns, rows.tolist())))
                pieces[batch].append((len(piece), spool.tell()))
                spool.write(piece)
        spool.flush()
        return pieces


def _take(columns: Columns, rows: list[int]) -> Columns:
    return {name: [cells[row] for row in rows] for name, cells in columns.items()}


def _joined(pieces: list[tuple[np.ndarray, Columns]]) -> tuple[list[int], Columns]:
    """The rows' positions and columns, in order. None stands where a piece lacks a column."""
    joined: Columns = {name: [] for _, columns in pieces for name in columns}
    for positions, columns in pieces:
        for name, cells in joined.items():
            cells.extend(columns.get(name) or [None] * len(positions))
    found = np.concatenate([np.empty(0, np.int64), *(positions for positions, _ in pieces)])
    return np.sort(found).tolist(), _take(joined, np.argsort(found).tolist())
