"""The speed-up experiment. Only its arithmetic and its files are tested, never a time."""

import sys

import pytest

from peakmeans.evaluation.speedup import speedup_rows
from tests.helpers import corpus, read_csv, run, write_jsonl


def test_unmeasured_counts_follow_amdahls_law():
    rows = speedup_rows(9, {1: {"density": 10, "peaks": 2}, 2: {"density": 6, "peaks": 2}}, [1, 2, 8])
    found = [(row["seconds"], row["speedup"], row["efficiency"], row["source"]) for row in rows]
    assert found[:3] == [(10, 1, 1, "measured"), (6, 1.67, 0.83, "measured"), (3, 3.33, 0.42, "model")]
    assert (rows[-1]["stage"], found[-1]) == ("total", (5, 2.4, 0.3, "model"))


@pytest.mark.parametrize("times", [(4, 6), (10, 4, 5), (10, 12, 11)])
def test_a_stage_that_got_slower_is_not_modelled_to_gain(times):
    seconds = {workers: {"slow": time, "fast": 1 / workers} for workers, time in enumerate(times, 1)}
    modelled = {row["stage"]: row["seconds"] for row in speedup_rows(9, seconds, [*seconds, 8]) if row["workers"] == 8}
    assert modelled["slow"] == times[-1]
    assert modelled["total"] >= times[-1] + modelled["fast"]


def test_the_table_needs_no_matplotlib(tmp_path, monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    monkeypatch.setattr("peakmeans.cli.mapreduce.time_jobs", lambda *_: (9, {"terms": 1.0}))
    source = write_jsonl(tmp_path / "in.jsonl", corpus(9)[0])
    assert run("speedup", source, "--workers", "2", "--measure-up-to", "2", "-o", tmp_path / "out") == 0
    assert [path.name for path in tmp_path.glob("out/speedup.*")] == ["speedup.csv"]
    assert ".[plot]" in capsys.readouterr().err


def test_the_command_writes_a_table_and_a_plot(tmp_path, capsys):
    source = write_jsonl(tmp_path / "in.jsonl", corpus(90)[0])
    arguments = [source, "--workers", "2,4", "--measure-up-to", "2", "--method", "peakmeans", "-o", tmp_path / "out"]
    assert run("speedup", *arguments, "--sizes", "60") == 0
    rows = [row for row in read_csv(tmp_path / "out/speedup.csv") if row["stage"] == "terms"]
    assert [(row["documents"], row["workers"], row["source"]) for row in rows] == [
        ("60", "1", "measured"),
        ("60", "2", "measured"),
        ("60", "4", "model"),
    ]
    assert (tmp_path / "out/speedup.png").read_bytes().startswith(b"\x89PNG")
    assert run("speedup", *arguments, "--sizes", "100") == 2
    assert "the input has 90" in capsys.readouterr().err
