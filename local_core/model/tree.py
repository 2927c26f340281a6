"""Join topics pair by pair."""

from collections.abc import Callable

import numpy as np
from scipy import sparse

from local_core.model.repeats import REPEATED, joins_with_repeats
from local_core.model.table import TopicTable

_TREE_TERMS = 3000


def _agglomerate(
    k: int, n_joins: int, costs: Callable[[int, np.ndarray], np.ndarray], absorb: Callable[[int, int], None]
) -> np.ndarray:
    """Always join the cheapest pair. `costs(i, others)` prices joins, and `absorb(i, j)` adds topic j to topic i."""
    table = np.full((k, k), np.inf)
    for i in range(k - 1):
        table[i, i + 1 :] = table[i + 1 :, i] = costs(i, np.arange(i + 1, k))
    nodes = np.arange(k)
    joins = np.zeros((n_joins, 3))
    for step in range(n_joins):
        i, j = divmod(int(table.argmin()), k)
        joins[step] = *sorted((nodes[i], nodes[j])), max(table[i, j], 0)
        absorb(i, j)
        nodes[i] = k + step
        table[j] = table[:, j] = np.inf
        rest = np.flatnonzero(table[i] < np.inf)
        table[i, rest] = table[rest, i] = costs(i, rest)
    return joins


def _entropy_mass(mass: np.ndarray) -> np.ndarray:
    """Each row's total times the entropy of its distribution."""
    totals = mass.sum(axis=-1)
    return totals * np.log(totals + 1e-300) - (mass * np.log(mass + 1e-300)).sum(axis=-1)


def merge_order(term_mass: np.ndarray) -> np.ndarray:
    """The topic tree: for each join, the two nodes (numbered as scipy's linkage does) and the nats lost."""
    mass = term_mass.astype(np.float64) / max(term_mass.sum(dtype=np.float64), 1e-300)
    own = _entropy_mass(mass)

    def absorb(i: int, j: int) -> None:
        mass[i] += mass[j]
        own[i] = _entropy_mass(mass[i])

    def losses(i: int, others: np.ndarray) -> np.ndarray:
        return _entropy_mass(mass[i] + mass[others]) - own[i] - own[others]

    return _agglomerate(len(mass), len(mass) - 1, losses, absorb)


def likeness_order(likeness: np.ndarray, shares: np.ndarray, evenness: float) -> np.ndarray:
    """A tree that joins the best correlated topics first. The higher `evenness`, the sooner small ones are joined."""
    products, sizes = likeness.copy(), shares.astype(np.float64)

    def absorb(i: int, j: int) -> None:
        products[i] += products[j]
        products[:, i] += products[:, j]
        sizes[i] += sizes[j]

    def distances(i: int, others: np.ndarray) -> np.ndarray:
        correlations = products[i, others] / np.sqrt(np.maximum(products[i, i] * products[others, others], 1e-60))
        return (1 - correlations) * (1 / sizes[i] + 1 / sizes[others]) ** -evenness

    return _agglomerate(len(sizes), len(sizes) - 1, distances, absorb)


def cut_tree(joins: np.ndarray, n_groups: int) -> np.ndarray:
    """The group of each leaf when the joins stop at `n_groups`. Groups are numbered by their first leaf."""
    k = len(joins) + 1
    groups = np.arange(k)
    first_leaf = list(range(k))
    for left, right in joins[: max(k - n_groups, 0), :2].astype(int).tolist():
        low, high = sorted((first_leaf[left], first_leaf[right]))
        groups[groups == high] = low
        first_leaf.append(low)
    return np.unique(groups, return_inverse=True)[1]


def topic_tree(topics: TopicTable) -> np.ndarray:
    """The order in which clusters would merge: two node numbers, as in scipy's linkage, and the cost of each join."""
    is_repeated = np.array(topics.origins) == REPEATED
    if is_repeated.all():
        return _joins(topics.sums)
    return joins_with_repeats(_joins(topics.sums[np.flatnonzero(~is_repeated)]), is_repeated)


def _joins(sums: sparse.csr_array) -> np.ndarray:
    heaviest = np.sort(np.argsort(-abs(sums).sum(axis=0), kind="stable")[:_TREE_TERMS])
    mass = sums[:, heaviest].toarray().astype(np.float64)
    return merge_order(np.hstack([mass.clip(min=0), (-mass).clip(min=0)]) if (mass < 0).any() else mass)
