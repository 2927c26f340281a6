"""`peakmeans compare`."""

import csv
import json
import sys
from pathlib import Path

import numpy as np
import pytest

from local_core.data.block_maker import BlockMaker
from local_core.methods.registry import METHODS
from peakmeans.cli import main

TOPICS = {"水果": "apples pears plums cherries grapes melons", "交通": "buses trains trucks bicycles ferries taxis"}


@pytest.fixture(autouse=True)
def in_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    generator = np.random.default_rng(0)
    lines = (f"{' '.join(generator.choice(TOPICS[label].split(), 20))},{label}" for label in [*TOPICS] * 20)
    Path("in.csv").write_text("\n".join(["text,label", *lines]), "utf-8")


def compare(*arguments, source="in.csv"):
    assert main(["compare", source, "-o", "out", *arguments]) == 0
    with Path("out/comparison.csv").open(encoding="utf-8-sig", newline="") as file:
        return {row["method"]: row for row in csv.DictReader(file)}


def test_methods_share_their_preparation(monkeypatch, capsys):
    calls, prepare = [], BlockMaker.__call__
    monkeypatch.setattr(BlockMaker, "__call__", lambda *arguments: calls.append(1) or prepare(*arguments))
    rows = compare("--seeds", "2")
    printed = capsys.readouterr()
    assert (rows.keys(), len(calls)) == (METHODS.keys(), 3), (
        "two schemes of terms, and gk-means needs the order of words"
    )
    assert [rows["kmeans"][name] for name in ("runs", "ari", "ari_sd", "clusters")] == ["2", "1", "0", "2"]
    assert [rows["dpmcskm"][name] for name in ("runs", "ari", "ari_sd", "iterations")] == ["1", "1", "", "2"]
    assert [line.split()[0] for line in printed.out.splitlines()[1:13]] == list(rows)
    assert "warning" not in printed.err
    assert Path("out/comparison.png").read_bytes().startswith(b"\x89PNG")


def test_scores_are_those_of_cluster_and_evaluate(capsys):
    options = ["--method", "kmeans", "-k", "5", "--n-init", "1", "--random-state"]
    found = []
    for seed in "78":
        assert main(["cluster", "in.csv", "-o", "run", *options, seed]) == 0
        assert main(["evaluate", "run", "in.csv", "--json"]) == 0
        found.append(json.loads(capsys.readouterr().out.splitlines()[-1])["ari"])
    row = compare(*options, "7", "--seeds", "2")["kmeans"]
    assert found[0] != found[1]
    assert [float(row["ari"]), float(row["ari_sd"])] == pytest.approx([np.mean(found), np.std(found, ddof=1)], abs=1e-4)


def test_a_method_that_cannot_run_keeps_its_row(monkeypatch, capsys):
    monkeypatch.setattr(METHODS["cfsfdp"], "most_documents", 10)
    monkeypatch.setitem(sys.modules, "gensim.models", None)
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    rows = compare("--method", "cfsfdp", "--method", "gk-means", "--method", "spherical")
    assert [(row["runs"], row["ari"]) for row in rows.values()] == [("3", "1"), ("0", ""), ("0", "")]
    assert "limited to 10 documents" in rows["cfsfdp"]["note"]
    assert "word2vec" in rows["gk-means"]["note"]
    assert '".[plot]"' in capsys.readouterr().err
    assert main(["compare", "in.csv", "--method", "cfsfdp"]) == 2


def test_labels_are_no_dimension_and_the_origin_is_a_point(capsys):
    lines = (f"{at % 3 + 50 * (at >= 6)},0,{1000 * (at % 2)}" for at in range(12))
    Path("points.csv").write_text("\n".join(["x,y,label", *lines, "1,0,"]))
    row = compare("--method", "kmeans", "--method", "spherical", source="points.csv")["kmeans"]
    assert (row["accuracy"], row["unassigned"]) == ("0.5", "0")
    assert "have no label: 1 (points.csv:14)" in capsys.readouterr().err


def test_own_k():
    compare("--method", "lsa-dp", "--method", "kmeans", "--own-k")
    methods = json.loads(Path("out/run.json").read_bytes())["methods"]
    assert [methods[name]["n_clusters"] for name in ("lsa-dp", "kmeans")] == [None, 2]


def test_other_files_are_never_replaced(capsys):
    Path("mine").mkdir()
    Path("mine/comparison.csv").write_text("mine")
    assert main(["cluster", "in.csv", "-k", "2", "--method", "spherical", "-o", "run"]) == 0
    for folder in ("mine", "run"):
        assert main(["compare", "in.csv", "--method", "kmeans", "-o", folder]) == 2
    assert Path("mine/comparison.csv").read_text() == "mine"
    assert Path("run/model.npz").exists()
    assert "Running" not in capsys.readouterr().err


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--seeds", "0"], "--seeds must be at least 1"),
        (["-k", "0"], "n_clusters must be"),
        (["--method", "kmeans", "--eps", "1"], "--eps belongs to dbscan"),
        (["--label-column", "topic"], 'no column "topic"'),
    ],
)
def test_mistakes(options, message, capsys):
    assert main(["compare", "in.csv", *options]) == 2
    assert message in capsys.readouterr().err
