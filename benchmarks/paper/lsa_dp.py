"""LSA-DP as the paper words it, and the paper's experiment."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.sparse.csgraph import shortest_path

from benchmarks.paper.data import SHAPES, FoldedSample, draw_balanced, mean_of, print_table, read_corpus
from local_core.methods.base import Fit
from local_core.methods.baselines.cfsfdp import Cfsfdp, Dbscan, DpcKnn
from local_core.methods.baselines.density import Pairs, PeakTree
from local_core.methods.baselines.euclidean import LSA_DIMS, Cloud, EuclideanMethod, lsa_basis
from local_core.methods.baselines.kmeans import Kmeans
from local_core.methods.baselines.lsa_dp import LsaDp, outstanding_peaks
from local_core.methods.peaks import nearest_denser, rank_by_density
from peakmeans.evaluation.comparison import Standing

_ALPHAS = (0.5, 1.0, 2.0, 2.9)
_SAMPLES, _CLASSES, _PER_CLASS = 3, 5, 150


def literal_distances(points: np.ndarray, alpha: float) -> np.ndarray:
    edges = np.expm1(np.minimum(alpha * Pairs(points).between(slice(None)), 700))
    # A dense graph loses the edges that are within 1e-8 of zero.
    return shortest_path(edges.clip(min=1e-7), method="FW")


def literal_tree(distances: np.ndarray) -> PeakTree:
    log_density = -np.log((distances / distances.sum(axis=0)).sum(axis=1))
    ranks = rank_by_density(log_density)
    order = np.argsort(ranks)
    nearest, separation = nearest_denser(distances[:, order], ranks, ranks[order])
    separation[order[0]] = distances[order[0]].max()
    return PeakTree(log_density, ranks, order[nearest], separation)


@dataclass(repr=False, eq=False)
class LiteralLsaDp(EuclideanMethod):
    name = "lsa-dp, literal"
    chooses_k, reduces_terms, most_documents = True, False, 3000

    alpha: float = 1.0

    def fit_cloud(self, cloud: Cloud) -> Fit:
        points = cloud.points if isinstance(cloud.points, np.ndarray) else cloud.points @ lsa_basis(cloud.points, 100)
        tree = literal_tree(literal_distances(points, self.alpha))
        return cloud.by_peaks(tree, outstanding_peaks(tree, spread_power=1))


def dbscan_settings(sample: FoldedSample) -> Iterator[Dbscan]:
    """Twelve settings for a sample of points."""
    points = sample.corpus(Dbscan())[0].sample.vectors
    nearest = np.sort(Pairs(points).between(slice(None)), axis=1)
    for min_pts in (5, 10, 20):
        for eps in np.percentile(nearest[:, min_pts - 1], (50, 75, 90, 97)):
            yield Dbscan(eps=float(eps), min_pts=min_pts)


def _contest(sample: FoldedSample, points: FoldedSample) -> dict[str, Standing]:
    k = sample.k
    return {
        "lsa-dp, literal, best α": sample.best_of(LiteralLsaDp(alpha=alpha) for alpha in _ALPHAS),
        "lsa-dp, own k": points.run(LsaDp()),
        "lsa-dp, k given": points.run(LsaDp(k)),
        "cfsfdp, best p": points.best_of(Cfsfdp(k, p=p) for p in (0.01, 0.015, 0.02)),
        "dpc-knn, best p": points.best_of(DpcKnn(k, p=p) for p in (0.001, 0.005, 0.01)),
        "dbscan, best setting": points.best_of(dbscan_settings(points)),
        "kmeans, mean of 10": points.run(Kmeans(k, n_init=1), 10),
    }


def _print(title: str, contests: list[dict[str, Standing]]) -> None:
    rows = []
    for name in contests[0]:
        standings = [contest[name] for contest in contests]
        counts = ", ".join(f"{standing.mean('clusters'):.0f}" for standing in standings)
        rows.append([name, *(mean_of(standings, measure) for measure in ("accuracy", "ami", "ari")), counts])
    print_table(title, ["method", "accuracy", "AMI", "ARI", "clusters"], rows)


def replay(folder: Path, per_class: int = _PER_CLASS) -> None:
    records = read_corpus(folder, "coursera")
    classes = [label for label, _ in Counter(record["label"] for record in records).most_common(_CLASSES)]
    samples = (FoldedSample.of_texts(draw_balanced(records, per_class, seed, classes)) for seed in range(_SAMPLES))
    _print("Coursera", [_contest(sample, sample.in_lsa(LSA_DIMS)) for sample in samples])
    shapes = [FoldedSample.of_shape(folder, name) for name in SHAPES]
    _print(f"Shapes, of {', '.join(str(shape.k) for shape in shapes)} classes", [_contest(s, s) for s in shapes])
