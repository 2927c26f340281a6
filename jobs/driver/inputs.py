"""Make documents ready for the first job, and bring the last job's rows back."""

import codecs
import itertools
import os
import pickle
import re
import shutil
import tempfile
from array import array
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import orjson
from xxhash import xxh3_64_intdigest, xxh3_128

from jobs.driver.stores import HdfsStore
from jobs.driver.workspace import fingerprint
from jobs.runner import DataSet, JobEngine
from jobs.task.base import RecordProtocol
from jobs.task.lines import LineFormat
from local_core.arrays.hashing import hash_strings
from local_core.data.documents import Documents
from local_core.engine.parallel import usable_cores
from local_core.errors import InputError, JobError
from local_core.model.labelling import ResultRow, add_kept_columns
from peakmeans.io.reading.columns import SAMPLE_RECORDS, choose_fields

_BYTES_PER_SPLIT = 256 * 2**20
_NOT_LINES = re.compile(r"\.(csv|tsv|xlsx?|ods|parquet|zip)(\.gz)?$", re.IGNORECASE)


@dataclass
class LocalInput:
    """Documents that the runner reads itself, in any format. Their rows come back in input order."""

    engine: JobEngine
    batches: Iterable[Documents]
    line_format = None

    def planned(self, stamp: str = "") -> DataSet:
        return DataSet([f"{self.engine.root}/input"], stamp)

    @property
    def splits(self) -> int:
        return self.engine.options.splits or self.engine.options.workers or max(usable_cores(), 2)

    def prepare(self) -> DataSet:
        engine, folder = self.engine, self.engine.workspace.path / "input"
        with engine.progress.stage("staging"):
            data = self.planned(self._write_splits(folder))
            if isinstance(engine.store, HdfsStore):
                engine.ship()
                if not engine.is_uploaded("input", data.fingerprint, data.paths[0]):
                    engine.store.remove(data.paths[0])
                    engine.store.put([folder], data.paths[0])
                    engine.workspace.note("input", data.fingerprint)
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
            for batch in self.batches:
                pickle.dump((batch.rows, batch.columns), order)
                self._n_batches += 1
                for first, file in enumerate(files[: len(batch)]):
                    share = replace(batch, columns=[]).take(range(first, len(batch), len(files)))
                    line = RecordProtocol().write("documents", share)
                    digest.update(line)
                    file.writelines([line, b"\n"])
                self.engine.progress.report(f"reading: up to {batch.rows[-1]}")
        return digest.hexdigest()

    def rows(self, labelled: DataSet) -> Iterator[ResultRow]:
        with tempfile.TemporaryFile(dir=self.engine.workspace.path) as spool:
            keys, starts = array("Q"), array("q", [0])
            for line in self.engine.store.lines(labelled.paths[0]):
                keys.append(xxh3_64_intdigest(orjson.loads(line)["row"].encode()))
                starts.append(starts[-1] + spool.write(line))
            spool.flush()
            by_key = np.argsort(keys)
            sorted_keys = np.asarray(keys)[by_key]
            with (self.engine.workspace.path / "order").open("rb") as order:
                for names, columns in (pickle.load(order) for _ in range(self._n_batches)):
                    places = by_key[np.searchsorted(sorted_keys, hash_strings(names)).clip(max=len(keys) - 1)].tolist()
                    rows = [
                        orjson.loads(os.pread(spool.fileno(), starts[at + 1] - starts[at], starts[at])) for at in places
                    ]
                    if [row["row"] for row in rows] != names:
                        raise JobError(f"{labelled.paths[0]} lacks some documents. Delete it and run again.")
                    yield from add_kept_columns(rows, columns)


class HdfsInput:
    """JSON Lines or text on HDFS, which never leaves the cluster."""

    def __init__(self, engine: JobEngine, paths: Sequence[str], options: Any) -> None:
        """`options` gives `text_columns`, `id_column`, `encoding` and `input_format`, as for a local file."""
        assert isinstance(engine.store, HdfsStore)
        self.engine, self._store, self._paths = engine, engine.store, paths
        self._files = {path: self._store.files(path) for path in paths}
        for path, files in self._files.items():
            if not any(file.size for file in files):
                raise InputError(f"{path} does not exist on HDFS, or is empty. Check it with hadoop fs -ls.")
            if table := next((file.path for file in files if _NOT_LINES.search(file.path)), None):
                raise InputError(f"{table} is not JSON Lines or text, as input on HDFS must be. Give a local copy.")
        self.line_format = self._read_format(options)

    @property
    def splits(self) -> int:
        size = sum(file.size for files in self._files.values() for file in files)
        return self.engine.options.splits or self.engine.options.workers or max(size // _BYTES_PER_SPLIT, 2)

    def planned(self) -> DataSet:
        # Streaming takes a bare comma for the end of a path; in braces it is part of a pattern.
        paths = [path if "{" in path else path.replace(",", r"{\,}") for path in self._paths]
        jobconf = {"stream.map.input.ignoreKey": "false", "mapreduce.job.maps": str(self.splits)}
        return DataSet(paths, fingerprint(*paths, *map(self._store.stamps, self._paths)), jobconf=jobconf)

    prepare = planned

    def rows(self, labelled: DataSet) -> Iterator[ResultRow]:
        return map(orjson.loads, self._store.lines(labelled.paths[0]))

    def _read_format(self, options: Any) -> LineFormat:
        path = self._paths[0]
        first = next(file for file in self._files[path] if file.size)
        with closing(self._store.stream("-text", re.sub(r"([*?\[{\\])", r"\\\1", first.path))) as stream:
            head = [line for line in itertools.islice(stream, SAMPLE_RECORDS) if line.strip()]
        try:
            encoding = codecs.lookup(options.encoding or "utf-8").name
        except LookupError:
            raise InputError(f"There is no encoding {options.encoding!r}. Name one such as utf-8 or gbk.") from None
        looks_like_json = bool(head) and head[0].removeprefix(codecs.BOM_UTF8).lstrip().startswith(b"{")
        line_format = LineFormat(options.input_format != "text" if options.input_format else looks_like_json, encoding)
        records, problems = [], []
        for number, line in enumerate(head, 1):
            try:
                records.append(line_format.record(line, f"{path}:{number}"))
            except InputError as error:
                problems.append(error)
        if len(problems) >= len(records):
            raise problems[0] if problems else InputError(f"{path} is empty. Check the export.")
        fields = choose_fields(records, path, options.text_columns, options.id_column)
        return replace(line_format, text_columns=fields.text_columns, id_column=fields.id_column)
