"""The papers' literal forms on worked examples, and the replay on a small made-up corpus."""

import gzip
import json

import numpy as np
import pytest

from benchmarks.paper import dpmcskm, gk_means, gw_knn, lsa_dp
from benchmarks.paper.data import SHAPES, Sample, draw_balanced, read_corpus
from local_core.methods.base import Method
from local_core.methods.baselines.lsa_dp import outstanding_peaks

LINE = np.array([0.0, 1, 2, 4, 10, 11, 13])[:, None]


def test_literal_lsa_dp():
    distances = lsa_dp.literal_distances(LINE, alpha=1)
    tree = lsa_dp.literal_tree(distances)
    expected = [1.309007, 1.319160, 1.324642, 1.327147, 0.762148, 0.759557, 0.745741]
    assert distances[0, 3] == pytest.approx(9.825620)
    assert np.exp(tree.log_density) == pytest.approx(expected, abs=1e-6)
    assert outstanding_peaks(tree, spread_power=1).tolist() == [3]


def test_the_literal_kernel_cannot_tell_far_centres_apart():
    search, centres = gk_means.LiteralKernelMeans(seed=0), np.array([[5.0], [0]])
    assert search.assign(np.array([[0.08], [0.09]]), centres).tolist() == [1, 0]


def test_literal_gw_knn():
    distances = abs(LINE - LINE.T)[:4, :4]
    clusters = gw_knn.LiteralClusters(distances, np.array([0, 0, 0, -1]))
    assert clusters.weights[:3] == pytest.approx([0.606531, 1, 0.606531], abs=1e-6)
    assert clusters.density == {0: pytest.approx(0.513417, abs=1e-6)}
    assert clusters.weighted_means(distances[3]) == pytest.approx([3])


def test_literal_gw_knn_merges_clusters_that_overlap():
    points = np.array([-3.0, 0, 3, 0.1, -0.1, 50, 51])
    clusters = gw_knn.LiteralClusters(abs(points - points[:, None]), np.array([0, 0, 0, 1, 1, 2, 2]))
    clusters.merge()
    assert clusters.labels.tolist() == [1, 1, 1, 1, 1, 2, 2]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder, generator = tmp_path_factory.mktemp("corpora"), np.random.default_rng(0)
    words = ["".join(letters) for letters in generator.choice(list("bcdfghk"), (50, 30))]
    lines = [
        json.dumps({"label": label, "text": " ".join(generator.choice(words[10 * topic : 10 * topic + 10], 20))})
        for topic, label in enumerate(gk_means.CLASSES)
        for _ in range(20)
    ]
    for name in ("thucnews6", "coursera", "sogou"):
        (folder / f"{name}.jsonl.gz").write_bytes(gzip.compress("\n".join(lines).encode()))
    (folder / "shapes").mkdir()
    for name in SHAPES:
        rows = (f"{x + 30 * (at % 2)},{y},{at % 2}" for at, (x, y) in enumerate(generator.normal(size=(40, 2))))
        (folder / "shapes" / f"{name}.csv").write_text("\n".join(["x,y,label", *rows]))
    return folder


def test_classes_follow_their_rows_into_hash_order(folder):
    records = draw_balanced(read_corpus(folder, "sogou"), 10, 0)
    corpus, truth = Sample.of_texts([{"label": "none", "text": ""}, *records]).corpus(Method())
    shares_terms = (corpus.sample.counts @ corpus.sample.counts.T).toarray() > 0
    assert np.array_equal(shares_terms, truth[:, None] == truth)


@pytest.mark.parametrize(
    ("replay", "sizes", "row"),
    [
        (dpmcskm.replay, [{"D1": 10}], "| dpmcskm | 1.000 | 1.000 |"),
        (lsa_dp.replay, [10], "| lsa-dp, k given | 1.000 | 1.000 | 1.000 | 5, 5, 5 |"),
        (gk_means.replay, [(50,), 10], "| 50 | gk-means, literal |"),
        (gw_knn.replay, [(100,)], "| 100 | plain K-NN |"),
    ],
)
def test_a_replay_prints_its_tables(replay, sizes, row, folder, capsys):
    replay(folder, *sizes)
    assert row in capsys.readouterr().out
