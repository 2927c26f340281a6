"""python -m benchmarks.workbench CORPUS_FOLDER [CORPUS]... [--documents N]

How long the real server takes to answer, on documents that are recombined from a corpus and given dates and regions.
A change is timed until the page has all that it needs to show it, and then until the results folder is written.
"""

import argparse
import datetime
import http.client
import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import urlencode, urlsplit

import psutil

from benchmarks.measure import Cost, family_megabytes
from benchmarks.paper.data import read_corpus
from benchmarks.synthetic import synthesise

PEAKMEANS = [sys.executable, "-m", "peakmeans"]
_CORPORA = ["messages/airline", "messages/shopping", "bbc"]
_COMMON_WORDS = ["the", '"of the"', "的", "一个", "的 OR the -zzz"]


class Page:
    """Asks what the page asks."""

    def __init__(self, address: str, server: psutil.Process) -> None:
        parts, self._server = urlsplit(address), server
        self._connection, self._root, self.version = http.client.HTTPConnection(parts.netloc), parts.path, 0
        self.version = self.ask("status")["version"]

    def ask(self, path: str, query: dict[str, Any] | None = None, body: dict[str, Any] | None = None) -> Any:
        address = f"{self._root}api/{path}?{urlencode({'version': self.version, **(query or {})})}"
        method, sent = ("GET", None) if body is None else ("POST", json.dumps(body))
        self._connection.request(method, address, sent, {"Content-Type": "application/json"})
        response = self._connection.getresponse()
        if response.status != 200:
            raise RuntimeError(f"{path}: {response.read().decode()}")
        return json.load(response)

    def processor_seconds(self) -> float:
        return sum(self._server.cpu_times()[:2])

    def seconds_to_list(self, query: dict[str, Any]) -> float:
        start = time.perf_counter()
        self.ask("documents", query)
        return time.perf_counter() - start

    def seconds_to_change(self, path: str, fields: dict[str, Any]) -> tuple[float, float, float]:
        """Until it is shown, the server's processor time by then, and until it is written."""
        start, used_before = time.perf_counter(), self.processor_seconds()
        self.ask(path, body=fields)
        self.version = self.ask("overview")["version"]
        self.ask("status")
        self.ask("documents", {"topic": 0})
        shown, used = time.perf_counter() - start, self.processor_seconds() - used_before
        self.ask("save", body={})
        return shown, used, time.perf_counter() - start


@contextmanager
def serving(folder: Path) -> Iterator[tuple[Page, Cost]]:
    """With the cost of its start."""
    private = dict.fromkeys(("XDG_CACHE_HOME", "XDG_DATA_HOME"), str(folder.with_name("private")))
    command, start = [*PEAKMEANS, "open", folder, "--no-browser"], time.perf_counter()
    output = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with psutil.Popen(command, env=os.environ | private, text=True, **output) as server:
        try:
            address = server.stdout.readline().strip()
            yield Page(address, server), Cost(time.perf_counter() - start, family_megabytes(server))
        finally:
            server.terminate()


def write_input(corpora: Path, name: str, n_documents: int, path: Path) -> None:
    rng = random.Random(0)
    with path.open("w", encoding="utf-8") as file:
        for record in synthesise(read_corpus(corpora, name), n_documents):
            day = datetime.date(2025, 1, 1) + datetime.timedelta(rng.randrange(365))
            record |= {"date": str(day), "region": f"region {rng.randrange(20)}"}
            file.write(json.dumps(record, ensure_ascii=False) + "\n")


def time_browsing(page: Page) -> None:
    keywords = [word for topic in page.ask("overview")["content"]["topics"][:10] for word in topic["keywords"][:2]]
    narrow = {"topic": 0, "from": "2025-03-01", "to": "2025-10-31", "by.region": "region 3", "min": 0.5}
    searches: list[dict[str, Any]] = [{"q": words} for words in [*keywords, *_COMMON_WORDS, "777"]] + [
        {"q": keywords[0], **narrow}
    ]
    filters: list[dict[str, Any]] = [
        {},
        narrow,
        {"order": "newest"},
        *({name: value} for name, value in narrow.items()),
    ]
    for title, queries in (("search", searches), ("filter", filters)):
        times = list(map(page.seconds_to_list, queries))
        print(f"| {title}, slowest of {len(times)} | {max(times):.3f} | median {statistics.median(times):.3f} |")


def time_changes(page: Page) -> None:
    doubtful = [one["number"] for one in page.ask("documents", {"topic": 0, "order": "weakest"})["documents"]]
    for title, path, fields in (
        ("rename", "change", {"kind": "rename", "topics": [0], "name": "First"}),
        ("merge", "change", {"kind": "merge", "topics": [1, 2]}),
        ("move", "change", {"kind": "move", "topics": [1], "documents": doubtful[:1]}),
        ("undo", "undo", {}),
    ):
        shown, used, written = page.seconds_to_change(path, fields)
        print(f"| {title} | {shown:.2f} | {used:.2f} of CPU; written after {written:.1f} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("names", nargs="*", default=_CORPORA)
    parser.add_argument("--documents", type=int, default=100_000)
    args = parser.parse_args()
    for name in args.names:
        with tempfile.TemporaryDirectory() as scratch:
            source, folder = Path(scratch) / "documents.jsonl", Path(scratch) / "out"
            write_input(args.corpora, name, args.documents, source)
            command = [*PEAKMEANS, "cluster", str(source), "-o", str(folder), "--by", "region"]
            subprocess.run(command, check=True, capture_output=True)
            print(f"\n| {name}, {source.stat().st_size / 2**20:,.0f} MB | seconds | |\n|---|---|---|")
            with serving(folder) as (_, cost):
                print(f"| first start | {cost.seconds:.1f} | {cost.megabytes:,.0f} MB |", flush=True)
            with serving(folder) as (page, cost):
                used = f"{page.processor_seconds():.1f} of CPU; {cost.megabytes:,.0f} MB"
                print(f"| later start | {cost.seconds:.1f} | {used} |", flush=True)
                time_browsing(page)
                time_changes(page)


if __name__ == "__main__":
    main()
