"""The map: an island for each topic, beside those most like it, with similar documents together on it."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from local_core.arrays.rows import unit_rows
from local_core.engine.parallel import one_blas_thread
from local_core.model.summary import Showcase
from local_core.model.table import TopicTable

_SHORE = 1.22
"""The room that an island takes, in units of its radius."""
_LANDMARKS = 40
_NEIGHBOURS = 4
_GOLDEN_ANGLE = np.pi * (3 - np.sqrt(5))


@dataclass
class TopicMap:
    islands: np.ndarray
    """For each topic: x, y and radius."""
    documents: np.ndarray
    """For each document of the showcase: x and y. Those of no topic are left at the origin."""


def nearest_other(closeness: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Each document's nearest topic apart from its own; -1 if it has nothing in common with any."""
    others = np.where(labels[:, None] == np.arange(closeness.shape[1]), 0, closeness)
    return np.column_stack([np.zeros(len(labels)), others]).argmax(axis=1) - 1


def lay_out(topics: TopicTable, showcase: Showcase, closeness: np.ndarray, rivals: np.ndarray) -> TopicMap:
    """Points of the plane are complex numbers here."""
    shares = topics.sizes / max(topics.sizes.sum(), 1) + 0.1 / len(topics.sizes)
    radii = np.sqrt(shares / shares.sum())
    directions: sparse.csr_array = unit_rows(topics.sums.astype(np.float64))
    places = np.zeros(len(showcase.labels), complex)
    with one_blas_thread():
        centres = _place_islands((directions @ directions.T).toarray(), radii * _SHORE)
        for topic, (centre, radius) in enumerate(zip(centres, radii, strict=True)):
            rows = np.flatnonzero(showcase.labels == topic)
            offsets = _spread(showcase.points[rows])
            # A document that is nearly as close to another topic moves to the shore that faces it.
            rivalry = closeness[rows, rivals[rows]] / np.maximum(closeness[rows, topic], 1e-9)
            pull = np.where(rivals[rows] < 0, 0, 0.7 * np.clip(2.5 * rivalry - 1.5, 0, 1))
            facing = np.exp(1j * np.angle(centres[rivals[rows]] - centre))
            places[rows] = centre + radius * ((1 - pull) * offsets + pull * facing)
    return TopicMap(np.column_stack([centres.real, centres.imag, radii]), np.column_stack([places.real, places.imag]))


def _sunflower(n_points: int) -> np.ndarray:
    """Points that fill the unit disc evenly, from the middle outwards."""
    steps = np.arange(n_points)
    return np.sqrt(steps / max(n_points, 1)) * np.exp(1j * _GOLDEN_ANGLE * steps)


def _place_islands(similarity: np.ndarray, radii: np.ndarray) -> np.ndarray:
    """Take the topics in the order of a spanning tree, and give each the free site nearest to its likes."""
    n_topics = len(radii)
    sites = _sunflower(3000 + 10 * n_topics) * 3
    # Keeping to the middle, more so in height than in width, suits a screen.
    remoteness = np.hypot(0.8 * sites.real, sites.imag)
    room = np.full(len(sites), np.inf)
    centres, is_placed = np.zeros(n_topics, complex), np.zeros(n_topics, bool)
    attraction = np.zeros(n_topics)
    for _ in range(n_topics):
        topic = np.where(is_placed, -np.inf, attraction).argmax()
        placed = np.flatnonzero(is_placed)
        likes = placed[np.argsort(-similarity[topic, placed], kind="stable")[:_NEIGHBOURS]]
        weights = similarity[topic, likes].clip(min=1e-3) ** 2
        free = np.flatnonzero(room >= min(radii[topic], room.max()))
        cost = abs(sites[free, None] - centres[likes]) @ (weights / weights.sum()) + 1.2 * remoteness[free]
        centres[topic], is_placed[topic] = sites[free[cost.argmin()]], True
        room = np.minimum(room, abs(sites - centres[topic]) - radii[topic])
        attraction = np.maximum(attraction, similarity[topic])
    return centres


def _spread(points: sparse.csr_array) -> np.ndarray:
    """Rows in the unit disc, by the two principal components of their cosines with a few of them."""
    n_points = points.shape[0]
    if n_points < 4:
        return 0.7 * _sunflower(n_points)
    cosines = (points @ points[:_LANDMARKS].T).toarray()
    # A landmark's cosine with itself would make an outlier of it.
    np.fill_diagonal(cosines, 0)
    np.fill_diagonal(cosines, cosines.max(axis=0))
    cosines = unit_rows(cosines)
    cosines -= cosines.mean(axis=0)
    components = cosines @ np.linalg.eigh(cosines.T @ cosines)[1][:, -2:]
    # Ranks keep the order along each axis, and leave no heap in which documents would hide each other.
    x, y = (2 * (_ranks(values) + 0.5) / n_points - 1 for values in components.T)
    return x * np.sqrt(1 - y * y / 2) + 1j * y * np.sqrt(1 - x * x / 2)


def _ranks(values: np.ndarray) -> np.ndarray:
    return np.argsort(np.argsort(values.round(9), kind="stable"))
