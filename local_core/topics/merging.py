"""Join topics, always the pair that loses least information about terms."""

import numpy as np


def _entropy_mass(mass: np.ndarray) -> np.ndarray:
    """Each row's total times the entropy of its distribution."""
    totals = mass.sum(axis=-1)
    return totals * np.log(totals + 1e-300) - (mass * np.log(mass + 1e-300)).sum(axis=-1)


def merge_order(term_mass: np.ndarray) -> np.ndarray:
    """The topic tree: for each join, the two nodes (numbered as scipy's linkage does) and the nats lost."""
    mass = term_mass / max(term_mass.sum(dtype=np.float64), 1e-300)
    k = len(mass)
    own = _entropy_mass(mass)
    loss = np.full((k, k), np.inf)
    for i in range(k - 1):
        loss[i, i + 1 :] = loss[i + 1 :, i] = _entropy_mass(mass[i] + mass[i + 1 :]) - own[i] - own[i + 1 :]
    nodes = np.arange(k)
    joins = np.zeros((k - 1, 3))
    for step in range(k - 1):
        i, j = divmod(int(loss.argmin()), k)
        joins[step] = *sorted((nodes[i], nodes[j])), max(loss[i, j], 0)
        mass[i] += mass[j]
        own[i] = _entropy_mass(mass[i])
        nodes[i], nodes[j] = k + step, -1
        loss[j] = loss[:, j] = np.inf
        rest = np.flatnonzero(np.isfinite(loss[i]))
        loss[i, rest] = loss[rest, i] = _entropy_mass(mass[i] + mass[rest]) - own[i] - own[rest]
    return joins


def cut_tree(joins: np.ndarray, n_groups: int) -> np.ndarray:
    """The group of each leaf when the joins stop at `n_groups`."""
    k = len(joins) + 1
    groups = np.arange(k)
    for step, (left, right, _) in enumerate(joins[: k - n_groups]):
        groups[(groups == left) | (groups == right)] = k + step
    return np.unique(groups, return_inverse=True)[1]
