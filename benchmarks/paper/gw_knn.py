"""GW-KNN as the paper words it, the plain K-NN clustering that it was set against, and the paper's experiment."""

import math
from collections import deque
from pathlib import Path

import numpy as np

from benchmarks.paper.data import FoldedSample, draw, print_table, read_corpus
from local_core.arrays import Matrix
from local_core.methods.baselines.density import Pairs
from local_core.methods.baselines.euclidean import random_starts
from local_core.methods.baselines.gw_knn import GwKnn, gaussian_weights, winners
from local_core.methods.baselines.kmeans import best_kmeans
from peakmeans.evaluation.scoring import evaluate

SIZES = (500, 1000)
_SAMPLES = 3
_NEIGHBOURS = 5


def seed_clusters(points: Matrix, k: int, seed: int) -> np.ndarray:
    """k-means on a tenth of the rows. The others have -1."""
    n = points.shape[0]
    rows, labels = next(random_starts(points, max(k, math.ceil(n / 10)), 1, seed)), np.full(n, -1)
    labels[rows] = best_kmeans(points[rows], random_starts(points[rows], k, 10, seed)).labels
    return labels


def plain_knn(distances: np.ndarray, labels: np.ndarray) -> np.ndarray:
    labels = labels.copy()
    for row in np.flatnonzero(labels < 0):
        known = np.flatnonzero(labels >= 0)
        labels[row] = np.bincount(
            labels[known[np.argsort(distances[row, known], kind="stable")[:_NEIGHBOURS]]]
        ).argmax()
    return labels


class LiteralClusters:
    """Clusters over a full table of distances, with the weights and densities kept up to date."""

    def __init__(self, distances: np.ndarray, labels: np.ndarray) -> None:
        self.distances, self.labels = distances, labels.copy()
        self.weights, self.density = np.zeros(len(labels)), dict[int, float]()
        for cluster in np.unique(labels[labels >= 0]).tolist():
            self._refresh(cluster)

    def _refresh(self, cluster: int) -> None:
        rows = np.flatnonzero(self.labels == cluster)
        if not len(rows):
            self.density.pop(cluster, None)
            return
        squares = np.square(self.distances[np.ix_(rows, rows)])
        to_mean = np.sqrt((squares.mean(axis=1) - squares.mean() / 2).clip(min=0))
        self.weights[rows], self.density[cluster] = gaussian_weights(to_mean, 1), math.exp(-to_mean.mean())

    def _move(self, rows: np.ndarray | int, cluster: int) -> None:
        touched = {*np.atleast_1d(self.labels[rows]).tolist(), cluster} - {-1}
        self.labels[rows] = cluster
        for each in touched:
            self._refresh(each)

    def _totals(self, values: np.ndarray) -> np.ndarray:
        return np.bincount(self.labels + 1, self.weights * values)[1:]

    def weighted_means(self, distances: np.ndarray) -> np.ndarray:
        """D to each cluster, given the distances to each point."""
        totals = self._totals(np.ones(len(distances)))
        return np.divide(self._totals(distances), totals, out=np.full(len(totals), np.inf), where=totals > 0)

    def add_by_vote(self) -> None:
        for row in np.flatnonzero(self.labels < 0):
            means = self.weighted_means(self.distances[row])
            self._move(row, int(winners(means[None], self._totals(self.distances[row] < means.min())[None])[0]))

    def split(self) -> None:
        threshold = np.mean(list(self.density.values()))
        for cluster in sorted((c for c in self.density if self.density[c] < threshold), key=self.density.__getitem__):
            for row in np.flatnonzero(self.labels == cluster):
                means = self.weighted_means(self.distances[row])
                if (nearest := int(means.argmin())) != cluster:
                    is_admitted = math.exp(-means[nearest]) >= self.density[nearest]
                    self._move(row, nearest if is_admitted else max(self.density) + 1)

    def merge(self) -> None:
        queue = deque(sorted(self.density))
        while queue and len(self.density) > 1:
            rows = np.flatnonzero(self.labels == (cluster := queue.popleft()))
            means = self.weighted_means(np.average(self.distances[rows], axis=0, weights=self.weights[rows]))
            means[cluster] = np.inf
            nearest = int(means.argmin())
            if math.exp(-means[nearest]) >= min(self.density[cluster], self.density[nearest]):
                self._move(rows, nearest)
                queue = deque([*(waiting for waiting in queue if waiting != nearest), nearest])


def literal_gw_knn(distances: np.ndarray, labels: np.ndarray) -> np.ndarray:
    clusters = LiteralClusters(distances, labels)
    clusters.add_by_vote()
    clusters.split()
    clusters.merge()
    return clusters.labels


def _facts(distances: np.ndarray, truth: np.ndarray, labels: np.ndarray) -> list[float]:
    evaluation, density = evaluate(truth, labels), LiteralClusters(distances, labels).density
    by_class = [(c.precision, c.recall, c.f, density[c.cluster]) for c in evaluation.classes]
    return [len(evaluation.clusters), *np.mean(by_class, axis=0), evaluation.overall["ari"]]


def replay(folder: Path, sizes: tuple[int, ...] = SIZES) -> None:
    rows = []
    for size in sizes:
        facts: dict[str, list[list[float]]] = {}
        for seed in range(_SAMPLES):
            sample = FoldedSample.of_texts(draw(read_corpus(folder, "sogou"), size, seed))
            corpus, truth = sample.corpus(GwKnn())
            points = corpus.sample.points(corpus.vocabulary.idf)
            distances, start = Pairs(points).between(slice(None)), seed_clusters(points, sample.k, seed)
            found = {
                "plain K-NN": plain_knn(distances, start),
                "gw-knn, literal": literal_gw_knn(distances, start),
                "gw-knn": GwKnn().fit_corpus(corpus).classifier.classify(corpus.sample).labels,
            }
            for name, labels in found.items():
                facts.setdefault(name, []).append(_facts(distances, truth, labels))
        for name, values in facts.items():
            clusters, *scores = np.mean(values, axis=0).tolist()
            rows.append([size, name, f"{clusters:.0f}", *scores])
    print_table("Sogou", ["texts", "method", "clusters", "precision", "recall", "F", "Den", "ARI"], rows)
