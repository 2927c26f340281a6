"""The papers' literal forms on worked examples, and the replay on a small made-up corpus."""

import gzip
import json

import numpy as np
import pytest
from scipy.sparse.csgraph import connected_components

from benchmarks.paper import dpmcskm, gk_means, gw_knn, lsa_dp
from benchmarks.paper.data import SHAPES, FoldedSample, draw_balanced, read_corpus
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
    corpus, truth = FoldedSample.of_texts([{"label": "none", "text": ""}, *records]).corpus(Method())
    shares_terms = (corpus.sample.counts @ corpus.sample.counts.T).toarray() > 0
    assert np.array_equal(shares_terms, truth[:, None] == truth)


def printed_rows(capsys):
    """The cells of each row of the tables."""
    return [line[2:-2].split(" | ") for line in capsys.readouterr().out.splitlines() if line.startswith("| ")]


def test_the_replay_of_dpmcskm_sets_it_against_each_rival(folder, capsys):
    dpmcskm.replay(folder, {"D1": 10})
    rows = printed_rows(capsys)
    ari, _, iterations = ({row[0]: float(row[-1]) for row in rows[at : at + 4]} for at in (1, 6, 11))
    # Each class has words of its own. One peak lies in each, so the second pass only confirms the first.
    assert (ari["dpmcskm"], iterations["dpmcskm"]) == (1, 2)
    # Only one random start in 26 has a row of every class.
    assert max(ari["kmeans"], ari["mcskm"]) < 0.9
    gains = {row[0]: float(row[1].rstrip("%")) for row in rows[16:]}
    assert gains == {name: pytest.approx(100 / ari[name] - 100, abs=0.2) for name in ("kmeans", "dpk-means", "mcskm")}


def test_the_replay_of_lsa_dp_finds_plain_classes(folder, capsys, monkeypatch):
    monkeypatch.setattr(lsa_dp, "SHAPES", SHAPES[:1])
    lsa_dp.replay(folder, 10)
    rows = printed_rows(capsys)
    texts, shapes = ({row[0]: row[1:] for row in table} for table in (rows[1:8], rows[9:]))
    assert texts["lsa-dp, k given"] == texts["dbscan, best setting"] == ["1.000", "1.000", "1.000", "5, 5, 5"]
    # One cluster for two equal classes is right for half the points, and tells nothing.
    assert shapes.pop("lsa-dp, literal, best α") == ["0.500", "0.000", "0.000", "1"]
    assert list(shapes.values()) == [["1.000", "1.000", "1.000", "2"]] * 6


def test_evenness_is_the_mean_error_over_the_largest():
    # The sums of squares of 0, 1, 2, 4 and of 10, 11, 13 are 35/4 and 14/3.
    assert gk_means.evenness(LINE, np.array([0, 0, 0, 0, 1, 1, 1])) == pytest.approx(23 / 30)


def test_the_replay_of_gk_means_scores_one_cluster_and_five(folder, capsys):
    gk_means.replay(folder, (50,), 10)
    _, _, literal, repaired, _, _, literal_classes, repaired_classes = printed_rows(capsys)
    assert literal[3:] == ["1.0", "1.000", "0.000"]
    assert (repaired[3], repaired[5]) == ("5.0", "1.000")
    # A cluster of everything holds all of each class, which is a fifth of it.
    assert literal_classes[1:] == ["0.20 / 1.00 / 0.33"] * 6
    assert repaired_classes[1:] == ["1.00 / 1.00 / 1.00"] * 6


def test_plain_knn_follows_the_majority_of_five_and_not_the_nearest():
    labels = gw_knn.plain_knn(abs(LINE - LINE.T), np.array([0, 0, 0, 0, 1, 1, -1]))
    assert labels.tolist() == [0, 0, 0, 0, 1, 1, 0]


def test_the_replay_of_gw_knn_scores_clusters_that_are_the_classes(folder, capsys, monkeypatch):
    monkeypatch.setattr(gw_knn, "seed_clusters", lambda points, *_: connected_components(points @ points.T)[1])
    gw_knn.replay(folder, (100,))
    header, plain, *_ = printed_rows(capsys)
    found = dict(zip(header, plain, strict=True))
    assert [found[name] for name in ("clusters", "precision", "recall", "F", "ARI")] == ["5", *["1.000"] * 4]
    # Unit rows with a mean cosine of c lie sqrt(1 - c) from their centre, and c is about 0.8 here.
    assert float(found["Den"]) == pytest.approx(np.exp(-(0.2**0.5)), abs=0.03)
