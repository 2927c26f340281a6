"""GK-means as the paper words it, and the paper's experiments."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.paper.data import FoldedSample, Record, draw, draw_balanced, print_table, read_corpus
from local_core.arrays import unit_rows
from local_core.methods.baselines.density import Pairs
from local_core.methods.baselines.euclidean import KeywordSum, random_starts, squared_distances
from local_core.methods.baselines.gk_means import GkMeans, KernelMeans, KernelRun
from local_core.methods.baselines.kmeans import best_kmeans
from peakmeans.evaluation.scoring import evaluate

SIZES = (300, 700, 1000)
# Finance, cars and sports, with travel and health standing in for weather and food.
CLASSES = ("财经", "汽车", "体育", "旅游", "健康")
_RUNS = 10

Found = tuple[np.ndarray, int]
"""Labels, and the passes made."""


class LiteralKernelMeans(KernelMeans):
    def __init__(self, seed: int, sigma: float = 0.00217) -> None:
        super().__init__(sigma, seed)

    def starts(self, points: np.ndarray, n_centres: int) -> list[np.ndarray]:
        return [self.generator.uniform(points.min(axis=0), points.max(axis=0), (n_centres, points.shape[1]))]

    def assign(self, points: np.ndarray, centres: np.ndarray) -> np.ndarray:
        return np.exp(-squared_distances(points, centres) / (2 * self.sigma**2)).argmax(axis=1)

    def weights(self, squares: np.ndarray, labels: np.ndarray) -> np.ndarray:
        return np.ones(len(labels))

    def finish(self, points: np.ndarray, found: KernelRun) -> KernelRun:
        return found


def word_sums(records: list[Record]) -> tuple[np.ndarray, np.ndarray]:
    """Each usable document's sum of keyword vectors, and its class."""
    corpus, truth = FoldedSample.of_texts(records).corpus(GkMeans(1))
    embedding = GkMeans(1).embed(corpus)
    assert isinstance(embedding, KeywordSum)
    return embedding.sums(corpus.sample.counts), truth


def contestants(sums: np.ndarray, k: int) -> Iterator[tuple[str, list[Found]]]:
    """Ten runs of each method on the same word vectors."""
    points, seeds = unit_rows(sums), range(_RUNS)
    sigma = Pairs(points).median()

    def searched(search: KernelMeans, rows: np.ndarray) -> Found:
        return search.fit(rows, k).labels, search.n_iter

    plain = [best_kmeans(points, random_starts(points, k, 1, seed)) for seed in seeds]
    yield "k-means", [(found.labels, found.n_iter) for found in plain]
    yield "gk-means, literal", [searched(LiteralKernelMeans(seed), sums) for seed in seeds]
    yield "gk-means", [searched(KernelMeans(sigma, seed), points) for seed in seeds]


def evenness(points: np.ndarray, labels: np.ndarray) -> float:
    """The paper's pSSE: the clusters' mean sum of squared errors over the largest."""
    errors = [points[labels == cluster].var(axis=0).sum() * (labels == cluster).sum() for cluster in np.unique(labels)]
    return float(np.mean(errors) / max(errors))


def replay(folder: Path, sizes: tuple[int, ...] = SIZES, per_class: int = 100) -> None:
    medium = [record for record in read_corpus(folder, "thucnews6") if 500 <= len(record["text"]) <= 1500]
    rows = []
    for seed, size in enumerate(sizes):
        sums, truth = word_sums(draw(medium, size, seed))
        for name, runs in contestants(sums, len(set(truth))):
            facts = [
                (n_iter, len(set(labels)), evenness(unit_rows(sums), labels), evaluate(truth, labels).overall["ari"])
                for labels, n_iter in runs
            ]
            passes, clusters, *scores = np.mean(facts, axis=0).tolist()
            rows.append([size, name, f"{passes:.1f}", f"{clusters:.1f}", *scores])
    print_table("THUCNews", ["texts", "method", "passes", "clusters", "pSSE", "ARI"], rows)

    sums, truth = word_sums(draw_balanced(read_corpus(folder, "sogou"), per_class, 0, CLASSES))
    rows = []
    for name, runs in contestants(sums, len(CLASSES)):
        scores = [[(c.precision, c.recall, c.f) for c in evaluate(truth, labels).classes] for labels, _ in runs]
        means = np.mean(scores, axis=0)
        rows.append([name, *(" / ".join(f"{x:.2f}" for x in triple) for triple in (*means, means.mean(axis=0)))])
    print_table("Sogou: precision / recall / F", ["method", *sorted(CLASSES), "mean"], rows)
