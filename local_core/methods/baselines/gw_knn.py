"""Gaussian-weighted reorganising K-NN (Liu Zuoguo and Chen Xiaorong, 2015), repaired. It adapts k."""

import math
from dataclasses import dataclass, replace

import numpy as np

from local_core.methods.base import COUNT, Fit, Range, parameter, passes, seed
from local_core.methods.baselines import euclidean
from local_core.methods.baselines.density import Pairs, share_of, squared_lengths
from local_core.methods.baselines.euclidean import Cloud, EuclideanMethod
from local_core.methods.baselines.kmeans import best_kmeans

_LIGHTEST = 1e-300
_MOST_STARTING_CLUSTERS = 20
_SMALLEST_SHARE = 0.02
_STARTS = 10


def spreads(members: np.ndarray) -> np.ndarray:
    """Each member's distance to the cluster's mean."""
    return np.sqrt(squared_lengths(members - members.mean(axis=0)))


def gaussian_weights(distances: np.ndarray, scale: float) -> np.ndarray:
    return np.exp(-np.square(distances / scale) / 2).clip(min=_LIGHTEST)


def separation(first: np.ndarray, second: np.ndarray) -> float:
    """The distance between two clusters' means, in units of their standard deviations along the line between them."""
    axis = first.mean(axis=0) - second.mean(axis=0)
    square, width = axis @ axis, (first @ axis).std() + (second @ axis).std()
    return 0.0 if square == 0 else math.inf if width == 0 else float(square / width)


def tally(distances: np.ndarray, weights: np.ndarray, starts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Voters by clusters: the weighted mean distance, and the weight of the members within the least such mean.

    The columns of `distances` and `weights` are members, grouped by cluster. A voter's own weight is 0.
    """
    totals = np.add.reduceat(weights, starts, axis=1)
    sums = np.add.reduceat(weights * distances, starts, axis=1)
    means = np.divide(sums, totals, out=np.full(totals.shape, np.inf), where=totals > 0)
    is_near = distances <= means.min(axis=1, keepdims=True) * (1 + 1e-12)
    return means, np.add.reduceat(weights * is_near, starts, axis=1)


def winners(means: np.ndarray, scores: np.ndarray) -> np.ndarray:
    return np.where(scores == scores.max(axis=1, keepdims=True), means, np.inf).argmin(axis=1)


@dataclass
class Reorganiser:
    """Rounds of voting, splitting and merging."""

    pairs: Pairs
    scale: float
    min_size: int
    lam: float

    def run(self, labels: np.ndarray, max_rounds: int) -> tuple[np.ndarray, int]:
        labels = euclidean.number_by_first_member(labels)
        seen = {labels.tobytes()}
        for n_rounds in range(1, max_rounds + 1):  # noqa: B007
            labels = self.vote(labels, np.arange(len(labels)), np.ones(len(labels), bool))
            labels = self._merge(self._split(self._dissolve_small(labels)))
            if labels.tobytes() in seen:
                break
            seen.add(labels.tobytes())
        return labels, n_rounds

    def spreads(self, labels: np.ndarray) -> np.ndarray:
        distances = np.empty(len(labels))
        for cluster in range(labels.max() + 1):
            distances[labels == cluster] = spreads(self._members(labels, cluster))
        return distances

    def vote(self, labels: np.ndarray, voters: np.ndarray, is_standing: np.ndarray) -> np.ndarray:
        """Move the `voters`, all at once, to clusters whose members are standing."""
        members = np.flatnonzero(is_standing)
        members = members[np.argsort(labels[members], kind="stable")]
        clusters, starts = np.unique(labels[members], return_index=True)
        weights = gaussian_weights(self.spreads(labels), self.scale)[members]
        grouped = self.pairs.take(np.concatenate([members, voters]))

        def choose(rows: slice) -> np.ndarray:
            distances = grouped.between(slice(len(members) + rows.start, len(members) + rows.stop), slice(len(members)))
            return winners(*tally(distances, weights * (voters[rows, None] != members), starts))

        moved = labels.copy()
        moved[voters] = clusters[np.concatenate(list(grouped.stripes("vote", choose, n_rows=len(voters))))]
        return euclidean.number_by_first_member(moved)

    def _members(self, labels: np.ndarray, cluster: int) -> np.ndarray:
        return self.pairs.points[labels == cluster]

    def _dissolve_small(self, labels: np.ndarray) -> np.ndarray:
        sizes = np.bincount(labels)
        survives = sizes >= self.min_size
        survives[sizes.argmax()] = True
        return labels if survives.all() else self.vote(labels, np.flatnonzero(~survives[labels]), survives[labels])

    def _split(self, labels: np.ndarray) -> np.ndarray:
        sizes, distances = np.bincount(labels), self.spreads(labels)
        for cluster in np.argsort(-np.bincount(labels, distances) / sizes, kind="stable").tolist():
            rows, members = np.flatnonzero(labels == cluster), self._members(labels, cluster)
            if len(rows) < 2 * self.min_size or not np.ptp(members, axis=0).any():
                continue
            edge = distances[rows].argmax()
            ends = np.array([edge, squared_lengths(members - members[edge]).argmax()])
            is_second = best_kmeans(members, [ends]).labels == 1
            halves = members[~is_second], members[is_second]
            if min(map(len, halves)) >= self.min_size and separation(*halves) > self.lam:
                labels[rows[is_second]] = labels.max() + 1
        return labels

    def _merge(self, labels: np.ndarray) -> np.ndarray:
        members = {cluster: self._members(labels, cluster) for cluster in range(labels.max() + 1)}
        gaps = {(a, b): separation(members[a], members[b]) for b in members for a in range(b)}
        while gaps and gaps[closest := min(gaps, key=lambda pair: (gaps[pair], pair))] <= self.lam:
            kept, gone = closest
            labels[labels == gone] = kept
            members[kept] = self._members(labels, kept)
            gaps = {
                (a, b): separation(members[a], members[b]) if kept in (a, b) else gap
                for (a, b), gap in gaps.items()
                if gone not in (a, b)
            }
        return euclidean.number_by_first_member(labels)


@dataclass(repr=False, eq=False, kw_only=True)
class GwKnn(EuclideanMethod):
    name = "gw-knn"
    chooses_k = True
    obeys_k = labels_new_documents = False
    most_documents = 50_000
    sweeps = 15

    dims: int | None = parameter(None, COUNT, "the dimensions that text is reduced to")
    k0: int | None = parameter(None, COUNT, "the number of clusters to start from")
    min_size: int | None = parameter(None, COUNT, "the fewest documents in a cluster")
    lam: float = parameter(1.9, Range("at least 0", lambda lam: lam >= 0), "the gap that keeps two clusters apart")
    max_iter: int = passes(10)
    random_state: int = seed()

    def fit_cloud(self, cloud: Cloud) -> Fit:
        n = len(cloud.pairs)
        k0 = self.k0 or min(_MOST_STARTING_CLUSTERS, math.ceil(math.sqrt(n / 2)))
        k0 = min(k0, len(euclidean.distinct_rows(cloud.points)))
        start = best_kmeans(cloud.points, euclidean.random_starts(cloud.points, k0, _STARTS, self.random_state))
        min_size = self.min_size or max(2, share_of(_SMALLEST_SHARE, n))
        search = Reorganiser(cloud.pairs, cloud.pairs.median(), min_size, self.lam)
        labels, n_rounds = search.run(start.labels, self.max_iter)
        fit = cloud.by_labels(labels, np.log(gaussian_weights(search.spreads(labels), search.scale)), n_rounds)
        return replace(fit, details={"k0": k0, "min_size": min_size})
