"""The whole texts, and SQLite's full-text index of them.

Texts are stored by content and know nothing of topics, so no edit touches the index, and a batch only adds to it.
"""

import itertools
import sqlite3
import threading
from collections.abc import Callable, Iterable, Iterator
from importlib import metadata
from pathlib import Path

import numpy as np
from xxhash import xxh3_128_digest, xxh32_intdigest

from local_core.engine.parallel import parallel_map, usable_cores
from local_core.engine.progress import Progress
from peakmeans.workbench import search
from peakmeans.workbench.search import Term

_TABLES = """
CREATE TABLE IF NOT EXISTS texts (number INTEGER PRIMARY KEY, digest BLOB NOT NULL UNIQUE, text TEXT NOT NULL);
CREATE VIRTUAL TABLE IF NOT EXISTS tokens
    USING fts5(written, mainland, content='', columnsize=0, tokenize="ascii tokenchars '+#'");
"""

TextReader = Callable[[], Iterable[list[str]]]
"""Starts from the first batch at each call."""
_Fresh = list[tuple[int, bytes, str]]


class TextIndex:
    def __init__(self, path: Path | None) -> None:
        """Without a path, it is kept in memory."""
        self._path, self._lock = path, threading.Lock()
        try:
            self._connect()
        except sqlite3.DatabaseError:
            self._start_anew()

    def _connect(self) -> None:
        rules = f"{search.RULES_VERSION} {metadata.version('PyStemmer')} {metadata.version('OpenCC')}"
        version = xxh32_intdigest(rules.encode()) // 2
        self._database = sqlite3.connect(self._path or ":memory:", check_same_thread=False)
        if self._database.execute("PRAGMA user_version").fetchone()[0] not in (0, version):
            raise sqlite3.DatabaseError("The index was built by other rules.")
        self._database.executescript(f"PRAGMA temp_store = MEMORY; PRAGMA user_version = {version}; {_TABLES}")
        self._numbers: dict[bytes, int] = dict(self._database.execute("SELECT digest, number FROM texts"))

    def _start_anew(self) -> None:
        self.close()
        if self._path:
            self._path.unlink()
        self._connect()

    def close(self) -> None:
        with self._lock:
            self._database.close()

    def fill(self, read: TextReader) -> np.ndarray:
        """Like `add`, but a text that is no longer in the input does not stay behind."""
        numbers = self.add(read)
        if len(np.unique(numbers)) == len(self._numbers):
            return numbers
        self._start_anew()
        return self.add(read)

    def add(self, read: TextReader) -> np.ndarray:
        """The number of each text. Those that are new are indexed."""
        numbers: list[int] = []
        known = dict(self._numbers)

        def fresh_texts() -> Iterator[_Fresh]:
            for texts in read():
                fresh = []
                for data in (text.encode(errors="replace") for text in texts):
                    if (digest := xxh3_128_digest(data)) not in known:
                        known[digest] = len(known)
                        fresh.append((known[digest], digest, data.decode()))
                    numbers.append(known[digest])
                if fresh:
                    yield fresh

        to_store, to_cut = itertools.tee(fresh_texts())
        entries = parallel_map(_entries, to_cut, usable_cores(), processes=True)
        for tokens, texts in zip(Progress().track("indexing", entries, size=len), to_store, strict=True):
            with self._lock, self._database:
                self._database.executemany("INSERT INTO texts VALUES (?, ?, ?)", texts)
                self._database.executemany("INSERT INTO tokens (rowid, written, mainland) VALUES (?, ?, ?)", tokens)
            self._numbers.update((digest, number) for number, digest, _ in texts)
        return np.array(numbers, np.int64)

    def find(self, term: Term) -> np.ndarray:
        """The numbers of the texts that hold it."""
        if not term.readings:
            return np.empty(0, np.int64)
        phrases = " OR ".join('"{}"'.format(reading.replace('"', " ")) for reading in term.readings)
        with self._lock:
            # One string crosses into Python many times faster than as many rows.
            [found] = self._database.execute("SELECT group_concat(rowid) FROM tokens(?)", [phrases]).fetchone()
        return np.fromstring(found or "", np.int64, sep=",")

    def text(self, number: int) -> str:
        with self._lock:
            return self._database.execute("SELECT text FROM texts WHERE number = ?", [int(number)]).fetchone()[0]


def _entries(texts: _Fresh) -> list[tuple[int, str, str]]:
    return [(number, *search.index_entry(text)) for number, _, text in texts]
