"""Boilerplate is found and cut alike on every runner."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.footers import CHINESE, ENGLISH, messages, with_footers
from tests.helpers import PEAKMEANS, cluster, labels_in, results, run, write_jsonl
from tests.jobs.test_jobs import simulate

CLEAN = messages(200)[0] + messages(200, chinese=True)[0]
OPTIONS = ["-k", "6", "--sample-size", "100"]


@pytest.fixture
def source(tmp_path):
    return write_jsonl(tmp_path / "in.jsonl", with_footers(CLEAN, ENGLISH + CHINESE))


def record(folder):
    return json.loads((folder / "run.json").read_bytes())


@pytest.mark.parametrize(("n_splits", "n_combines"), [(1, 0), (7, 2)])
def test_any_splits(tmp_path, source, monkeypatch, n_splits, n_combines):
    single = cluster(source, tmp_path / "single", *OPTIONS)
    simulate(monkeypatch, n_splits, n_combines)
    runner = ["--runner", "inline", "--splits", 7, "--work-dir", tmp_path]
    jobs = cluster(source, tmp_path / "jobs", *OPTIONS, *runner)
    assert results(jobs) == results(single)
    assert record(jobs)["boilerplate"] == record(single)["boilerplate"] != []
    assert run("predict", single, source, "-o", tmp_path / "new.csv", *runner) == 0
    assert labels_in(tmp_path / "new.csv") == labels_in(single)


def test_any_order(tmp_path, source):
    (tmp_path / "reversed.jsonl").write_bytes(b"".join(source.read_bytes().splitlines(keepends=True)[::-1]))
    first, second = (cluster(path, tmp_path / path.stem, *OPTIONS) for path in (source, tmp_path / "reversed.jsonl"))
    assert results(first)["model.npz"] == results(second)["model.npz"]
    assert labels_in(first) == labels_in(second)[::-1]


def test_the_dry_run_script_reads_twice(tmp_path, source):
    environment = {**os.environ, "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    command = [*PEAKMEANS, "cluster", source, "-o", tmp_path / "out", "-k", "6", "--runner", "inline"]
    script = subprocess.run([*command, "--work-dir", tmp_path, "--dry-run"], capture_output=True, check=True).stdout
    subprocess.run(["sh", "-c", script], env=environment, check=True)
    assert results(tmp_path / "out") == results(cluster(source, tmp_path / "single", "-k", "6"))
