"""Where the search starts: density peaks among the documents' spectral coordinates."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from local_core.topics.model import directions, term_shares
from local_core.topics.rounds import indicator


@dataclass
class DecisionGraph:
    """The density peaks of one start. Entry i belongs to row i of the sample, of which only the first take part."""

    density: np.ndarray
    separation: np.ndarray
    zeta: np.ndarray
    chosen: np.ndarray


def coordinates(counts: sparse.csr_array, dimensions: int) -> np.ndarray:
    """The leading singular vectors of the degree-scaled TF-IDF matrix, without the first."""
    n, m = counts.shape
    weights = term_shares(counts) * (1 + np.log((1 + n) / (1 + np.bincount(counts.indices, minlength=m))))
    weights = weights / np.sqrt(weights.power(2).sum(axis=1) + 1e-30)[:, None]
    rows, columns = weights.sum(axis=1), weights.sum(axis=0)
    weights = weights / np.sqrt(rows + 0.1 * rows.mean())[:, None] / np.sqrt(columns + columns.mean())
    weights = weights.tocsr().astype(np.float32)
    basis = np.random.default_rng(0).standard_normal((n, min(dimensions + 10, n, m)), np.float32)
    for _ in range(4):
        basis = np.linalg.qr(weights @ (weights.T @ basis))[0]
    _, values, rotation = np.linalg.svd(weights.T @ basis, full_matrices=False)
    return (basis @ rotation.T * values)[:, int(n > 20 and m > 20) : dimensions + 1]


def peak_start(points: np.ndarray, k: int) -> tuple[np.ndarray, DecisionGraph]:
    """Labels from spherical k-means, started at k density peaks."""
    points = directions(points)
    few = points[: max(1500, k)]
    similarity = few @ few.T
    cutoff = np.quantile(similarity[:200], 1 - min(0.06, 0.4 / k))
    density = np.maximum(similarity - cutoff, 0).sum(axis=1)
    rank = np.argsort(np.argsort(-density, kind="stable"))
    separation = 1 - np.where(rank < rank[:, None], similarity, -1).max(axis=1)
    zeta = (density - density.min()) * separation
    chosen = np.lexsort((rank, -zeta))[:k]
    centres = few[chosen]
    for _ in range(10):
        labels = (points @ centres.T).argmax(axis=1)
        labels[chosen] = np.arange(k)
        centres = directions(indicator(labels, k) @ points)
    return labels, DecisionGraph(density, separation, zeta, chosen)
