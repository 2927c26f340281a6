"""What the report holds, read from the file itself."""

import csv
import itertools
import json
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from local_core.data.documents import Documents
from local_core.methods.peaks import DecisionGraph
from peakmeans import api
from peakmeans.cli import main
from peakmeans.report import write_report
from peakmeans.report.evidence import peak_evidence
from peakmeans.report.layout import _place_islands, nearest_other
from peakmeans.report.shown import shareable_path, simplified_forms

SAMPLE = Path(__file__).parents[2] / "examples" / "sample.csv"


def content_of(path):
    return json.loads(re.search(r'type="application/json">(.*?)</script>', path.read_text("utf-8"), re.DOTALL)[1])


def cluster(folder, *arguments):
    assert main(["cluster", *map(str, arguments), "-o", str(folder)]) == 0
    return folder / "report.html"


def table(path):
    return list(csv.DictReader(path.read_text("utf-8-sig").splitlines()))


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    return cluster(tmp_path_factory.mktemp("sample"), SAMPLE, "-k", 6)


def test_the_report_agrees_with_the_tables(report):
    content = content_of(report)
    assigned = {
        row["row"]: (row["id"], row["preview"], int(row["cluster"])) for row in table(report.parent / "assignments.csv")
    }
    assert {row: (name, text, topic) for row, name, text, topic, *_ in content["documents"]} == assigned
    for topic, row in zip(content["topics"], table(report.parent / "clusters.csv"), strict=True):
        assert topic["size"] == int(row["size"])
        assert content["documents"][topic["typical"][0]][0] == row["typical_row"]


def test_doubtful_documents_are_the_lowest_scores_that_are_not_typical(report):
    content = content_of(report)
    for number, topic in enumerate(content["topics"]):
        scores = {at: record[4] for at, record in enumerate(content["documents"]) if record[3] == number}
        assert len(set(topic["typical"] + topic["doubtful"]) & set(scores)) == 10
        others = sorted(score for at, score in scores.items() if at not in topic["typical"])
        assert [scores[at] for at in topic["doubtful"]] == others[:5]


def test_the_same_input_gives_the_same_bytes_and_no_folder_of_the_users(report, tmp_path):
    moved = tmp_path / "private" / SAMPLE.name
    moved.parent.mkdir()
    moved.write_bytes(SAMPLE.read_bytes())
    assert cluster(tmp_path / "out", moved, "-k", 6).read_bytes() == report.read_bytes()
    assert content_of(report)["inputs"] == ["sample.csv"]


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("data/a.csv", "data/a.csv"),
        ("/home/ann/a.csv:17", "a.csv:17"),
        ("/home/ann/texts/", "texts"),
        ("/a.csv", "a.csv"),
        ("../../home/ann/a.csv", "a.csv"),
        ("C:\\Users\\ann\\a.csv", "a.csv"),
        ("\\\\server\\share\\a.csv", "a.csv"),
        ("hdfs://host:8020/user/ann/part-0:128", "part-0:128"),
        ("c:17", "c:17"),
        ("-", "-"),
    ],
)
def test_only_paths_below_the_working_folder_are_kept(path, expected):
    assert shareable_path(path) == expected


def test_no_text_leaves_out_previews_and_phrases(tmp_path):
    path = cluster(tmp_path, SAMPLE, "-k", 6, "--no-text")
    page = path.read_text("utf-8")
    assert not [row for row in table(SAMPLE) if row["text"][:15] in page]
    assert all(topic["keywords"] and not topic["phrases"] for topic in content_of(path)["topics"])


def test_documents_without_known_words_do_not_make_a_sample(tmp_path):
    source = tmp_path / "more.csv"
    source.write_text(SAMPLE.read_text("utf-8") + "T1,none,zeppelin marmalade\n", "utf-8")
    content = content_of(cluster(tmp_path / "out", source, "-k", 6))
    assert (content["counts"]["withoutTerms"], content["isSample"]) == (1, False)


def test_every_document_lies_on_its_own_island(report):
    content = content_of(report)
    for *_, topic, _, _, x, y in content["documents"]:
        inside = [np.hypot(x - a, y - b) <= radius + 0.01 for a, b, radius in (t["island"] for t in content["topics"])]
        assert np.flatnonzero(inside).tolist() == [topic]


@pytest.mark.parametrize("n_topics", [1, 2, 7, 300])
@pytest.mark.parametrize("skew", [0, 2])
def test_islands_never_overlap(n_topics, skew):
    shares = np.arange(1.0, n_topics + 1) ** -skew + 0.1 / n_topics
    radii = 1.22 * np.sqrt(shares / shares.sum())
    directions = np.random.default_rng(0).random((n_topics, 5))
    centres = _place_islands(directions @ directions.T, radii)
    gaps = abs(centres[:, None] - centres) - radii[:, None] - radii
    assert (gaps[np.triu_indices(n_topics, 1)] >= -1e-9).all()


def test_similar_topics_are_neighbours():
    families = np.arange(24) % 4
    centres = _place_islands(np.where(families[:, None] == families, 0.6, 0.05), np.full(24, 0.25))
    distances = abs(centres[:, None] - centres)
    kin = distances[(families[:, None] == families) & (distances > 0)]
    assert kin.mean() < 0.7 * distances[families[:, None] != families].mean()


def test_the_nearest_other_topic_must_have_something_in_common():
    closeness = np.array([[0.9, 0.2, 0.3], [0.0, 0.5, 0.0], [0.1, 0.4, 0.0]])
    assert nearest_other(closeness, np.array([0, 1, -1])).tolist() == [2, -1, 1]


def test_traditional_characters_are_listed_with_their_simplified_forms():
    assert simplified_forms(["網路 Wi-Fi", "网络斷了"]) == {"網": "网", "斷": "断"}


def test_a_large_decision_graph_is_thinned_and_keeps_its_peaks():
    density, separation = np.random.default_rng(0).random((2, 200_000))
    zeta = density * separation
    chosen = np.argsort(-zeta)[[0, 1, 150_000]]
    shown = peak_evidence(DecisionGraph(density, separation, zeta, chosen))
    assert (shown["total"], shown["chosen"]) == (200_000, 3)
    assert 2500 < len(shown["density"]) <= 3003
    assert shown["density"][:3] == pytest.approx(density[chosen], rel=1e-3)
    assert list(itertools.compress(shown["ranks"], shown["isPeak"])) == [1, 2, 150_001]


def test_the_page_stays_under_ten_megabytes_and_keeps_every_topics_examples(tmp_path):
    outcome = api.cluster(np.random.default_rng(0).normal(np.eye(8)[np.arange(3000) % 5], 0.1), 5).run
    n_shown = len(outcome.showcase.labels)
    costly = Documents(["<" * 5000] * n_shown, ["<" * 5000] * n_shown, ["\x01" * 159 + "\ud800"] * n_shown)
    path = tmp_path / "report.html"
    write_report(path, replace(outcome, showcase=replace(outcome.showcase, documents=costly)), {})
    content = content_of(path)
    assert path.stat().st_size < 10_000_000
    assert content["isSample"]
    assert 1000 < len(content["documents"]) < n_shown
    for number, topic in enumerate(content["topics"]):
        assert [content["documents"][at][3] for at in topic["typical"] + topic["doubtful"]] == [number] * 10
