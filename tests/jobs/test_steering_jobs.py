"""Subtopics, guides and updates give on a runner what they give on one machine."""

import json
import re
import shutil

import pytest

from jobs.driver.hdfs import HdfsOutput
from local_core.errors import JobError
from tests.helpers import cluster, corpus, labels_in, results, run, write_jsonl
from tests.jobs.test_hdfs_input import jsonl, put, remote_rows
from tests.jobs.test_jobs import simulate

TEXTS, TRUTH = corpus(500)
ROWS = [(f"t{at}", text, f"2025-0{1 + at // 200}-01") for at, text in enumerate(TEXTS)]
NAMES = ("id", "text", "date")
OLD = [row for row, topic in zip(ROWS[:300], TRUTH, strict=False) if topic != 2]
NEW = OLD[-20:] + ROWS[300:]
"""It repeats some rows, and brings a topic."""


@pytest.fixture(scope="module")
def single(tmp_path_factory):
    """The folders `before` and `after` an update on one machine."""
    folder = tmp_path_factory.mktemp("single")
    put(folder, {"old.jsonl": jsonl(OLD, NAMES), "new.jsonl": jsonl(NEW, NAMES)})
    cluster(folder / "old.jsonl", folder / "before", "-k", "3", "--subtopics", "--keep-columns")
    assert run("update", folder / "before", folder / "new.jsonl", "-o", folder / "after") == 0
    assert max(labels_in(folder / "after")) == 3
    return folder


def test_a_guide_and_subtopics_need_no_more_jobs(tmp_path, monkeypatch):
    source, guide = write_jsonl(tmp_path / "in.jsonl", TEXTS), tmp_path / "guide.csv"
    guide.write_text("topic,text\nFilms,电影 导演\nMoney,bank shares\n", "utf-8")
    options = ["-k", "4", "--subtopics", "--guide", guide, "--sample-size", "60"]
    expected = results(cluster(source, tmp_path / "single", *options))
    simulate(monkeypatch, 3, 1)
    folder = cluster(source, tmp_path / "jobs", *options, "--runner", "inline", "--splits", 5, "--work-dir", tmp_path)
    assert results(folder) == expected
    assert json.loads((folder / "run.json").read_bytes())["parameters"]["jobs"] <= 6


def test_the_script_of_an_update_gives_each_job_its_input(single, tmp_path, capsys):
    command = ["update", single / "before", single / "new.jsonl", "-o", tmp_path / "out", "--work-dir", tmp_path]
    assert run(*command, "--runner", "inline", "--dry-run") == 0
    assert dict(re.findall(r"(?s)    (\w+)\)\n.*?/(\w+)\n +touch", capsys.readouterr().out)) == {
        "terms": "input",
        **dict.fromkeys(["count", "fresh"], "terms"),
        **dict.fromkeys(["census", "summary", "labels"], "fresh"),
    }


def test_an_update_of_local_files(single, tmp_path):
    runner = ["--runner", "inline", "--splits", 3, "--work-dir", tmp_path]
    assert run("update", single / "before", single / "new.jsonl", "-o", tmp_path / "out", *runner) == 0
    assert results(tmp_path / "out") == results(single / "after")
    assert (tmp_path / "out/trends.csv").read_bytes() == (single / "after/trends.csv").read_bytes()


def test_a_local_file_is_replaced(single, tmp_path):
    put(tmp_path, {"new.jsonl": jsonl(NEW, NAMES)})
    assert run("update", single / "before", tmp_path / "new.jsonl", "-o", tmp_path / "both") == 0
    put(tmp_path, {"new.jsonl": jsonl(NEW[:-50], NAMES)})
    for runner in ("single", "inline"):
        command = ["update", tmp_path / "both", tmp_path / "new.jsonl", "--replace", "-o", tmp_path / runner]
        assert run(*command, "--runner", runner, "--work-dir", tmp_path) == 0
    assert results(tmp_path / "inline") == results(tmp_path / "single")


def test_nightly_updates_from_one_place_lose_no_rows(single, hdfs, tmp_path, monkeypatch, capsys):
    put(hdfs, {"today": jsonl(OLD, NAMES)})
    folder = cluster("hdfs:///today", tmp_path / "out", "-k", "3", "--subtopics", "--runner", "hadoop")
    put(hdfs, {"today": jsonl(NEW, NAMES)})
    command = ["update", folder, "hdfs:///today", "--runner", "hadoop", "--assignments", "hdfs:///topics/2"]

    def fail(*_):
        raise JobError("lost")

    with monkeypatch.context() as patch:
        patch.setattr(HdfsOutput, "adopt", fail)
        assert run(*command) == 1
    assert run(*command) == 0
    rows = remote_rows(*hdfs.glob("user/*/peakmeans/assignments-*")) + remote_rows(hdfs / "topics/2")
    by_id = {row["id"]: row["cluster"] for row in rows}
    assert len(by_id) == len(rows)
    assert [by_id[row[0]] for row in OLD + ROWS[300:]] == labels_in(single / "after")

    put(hdfs, {"today": jsonl([(f"u{key}", *rest) for key, *rest in NEW], NAMES)})
    assert run(*command) == 2
    assert "its own --assignments" in capsys.readouterr().err


def test_a_batch_on_hdfs_leaves_the_folders_own_rows(single, hdfs, tmp_path):
    put(hdfs, {"new": jsonl(NEW, NAMES)})
    folder = shutil.copytree(single / "before", tmp_path / "out")
    assert run("update", folder, "hdfs:///new", "--runner", "hadoop") == 0
    assert labels_in(folder)[: len(OLD)] == labels_in(single / "before")
