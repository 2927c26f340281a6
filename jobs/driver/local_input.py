"""Make local documents ready for the first job, and bring the last job's rows back."""

import os
import pickle
import shutil
import tempfile
from array import array
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import orjson
from xxhash import xxh3_64_intdigest, xxh3_128

from jobs.driver.stores import HdfsStore
from jobs.driver.submitter import Files, Submitter
from jobs.task.base import RecordProtocol
from jobs.task.kept import as_json_values
from local_core.arrays.hashing import hash_strings
from local_core.data.documents import Documents
from local_core.engine.parallel import usable_cores
from local_core.engine.stage import Columns
from local_core.errors import JobError
from local_core.model.labelling import KEPT, as_columns


@dataclass
class LocalInput:
    """Documents that the runner reads itself, in any format. Their rows come back in input order."""

    submitter: Submitter
    batches: Callable[[], Iterable[Documents]]
    sends_columns: bool
    """The kept columns must go along, since the rows will not come back."""
    line_format = None

    def planned(self, stamp: str = "") -> Files:
        return Files([f"{self.submitter.root}/input"], stamp)

    @property
    def splits(self) -> int:
        return self.submitter.options.splits or self.submitter.options.workers or max(usable_cores(), 2)

    def prepare(self) -> Files:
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
        digest, self._n_batches = xxh3_128(), 0
        with ExitStack() as stack:
            files = [stack.enter_context((folder / f"part-{n:05}").open("wb")) for n in range(self.splits)]
            order = stack.enter_context((folder.parent / "order").open("wb"))
            for batch in self.submitter.progress.track("reading", self.batches(), size=len):
                pickle.dump((batch.rows, batch.columns), order)
                self._n_batches += 1
                sent = replace(batch, columns=list(map(as_json_values, batch.columns)) if self.sends_columns else [])
                for first, file in enumerate(files[: len(batch)]):
                    share = sent.take(range(first, len(batch), len(files)))
                    line = RecordProtocol().write("documents", share)
                    digest.update(line)
                    file.writelines([line, b"\n"])
        return digest.hexdigest()

    def assignments(self, folder: str) -> Iterator[Columns]:
        with tempfile.TemporaryFile(dir=self.submitter.workspace.path) as spool:
            keys, starts = array("Q"), array("q", [0])
            for line in self.submitter.store.lines(folder):
                keys.append(xxh3_64_intdigest(orjson.loads(line)["row"].encode()))
                starts.append(starts[-1] + spool.write(line))
            spool.flush()
            by_key = np.argsort(keys)
            sorted_keys = np.asarray(keys)[by_key]
            with (self.submitter.workspace.path / "order").open("rb") as order:
                for names, columns in (pickle.load(order) for _ in range(self._n_batches)):
                    places = by_key[np.searchsorted(sorted_keys, hash_strings(names)).clip(max=len(keys) - 1)].tolist()
                    rows = [
                        orjson.loads(os.pread(spool.fileno(), starts[at + 1] - starts[at], starts[at])) for at in places
                    ]
                    if [row["row"] for row in rows] != names:
                        raise JobError(f"{folder} lacks some documents. Delete it and run again.")
                    yield as_columns(rows) | ({KEPT: columns} if columns else {})
