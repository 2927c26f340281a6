"""The time and memory of `peakmeans cluster` with each method, on 6,000 THUCNews articles."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import orjson

from benchmarks.paper.data import draw_balanced, print_table, read_corpus
from local_core.methods.registry import METHODS

# A child inherits its parent's peak memory in getrusage, so it reports its own from /proc.
_MEASURED = """
import os, sys
os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
from peakmeans.cli import main
status = main(sys.argv[1:])
print(*(line.split()[1] for line in open("/proc/self/status") if line.startswith("VmHWM")))
sys.exit(status)
"""


def _output(*arguments: object) -> str:
    command = [sys.executable, "-c", _MEASURED, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, check=True, encoding="utf-8").stdout


def measure(folder: Path, per_class: int = 1000) -> None:
    """Each command runs on one core. Needs Linux."""
    records, rows = draw_balanced(read_corpus(folder, "thucnews6"), per_class, 0), []
    k = len({record["label"] for record in records})
    with tempfile.TemporaryDirectory() as scratch:
        articles, results = Path(scratch, "articles.jsonl"), Path(scratch, "results")
        articles.write_bytes(b"\n".join(map(orjson.dumps, records)))
        for name, method in METHODS.items():
            before = sum(os.times()[2:4])
            printed = _output("cluster", articles, "-o", results, "--method", name, *(["-k", k] * method.obeys_k))
            seconds, megabytes = sum(os.times()[2:4]) - before, int(printed.split()[-1]) / 1024
            ari = orjson.loads(_output("evaluate", results, articles, "--json").splitlines()[0])["ari"]
            rows.append([name, f"{seconds:.1f}", f"{megabytes:.0f}", f"{ari:.2f}"])
    print_table(f"{len(records):,} articles", ["method", "CPU seconds", "peak MB", "ARI"], rows)
