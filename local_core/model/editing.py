"""Name, merge and split a fitted model's topics. Documents of the other topics stay together."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

import numpy as np
from scipy import sparse

from local_core.errors import InputError
from local_core.model.keywords import profiles_of, topic_tree
from local_core.model.model import Model, Profiles, Regroup, Split
from local_core.model.tree import cut_tree


def require_clusters(model: Model, clusters: Iterable[int]) -> None:
    for cluster in clusters:
        if not 0 <= cluster < model.n_clusters:
            raise InputError(f"The model has no cluster {cluster}. Its clusters are 0 to {model.n_clusters - 1}.")


def rename(model: Model, names: Mapping[int, str]) -> Model:
    require_clusters(model, names)
    renamed = [names.get(cluster, name) for cluster, name in enumerate(model.names)]
    return replace(model, profiles=replace(profiles_of(model), names=renamed))


def regroup(model: Model, numbers: np.ndarray) -> Model:
    """Give cluster `c` the number `numbers[c]`."""
    old = profiles_of(model)
    groups = sparse.csr_array((np.ones(len(numbers), np.int8), (numbers, np.arange(len(numbers)))))
    names = [
        " / ".join(dict.fromkeys(old.names[part] for part in np.flatnonzero(numbers == number) if old.names[part]))
        for number in range(groups.shape[0])
    ]
    profiles = Profiles(groups @ old.sizes, groups @ old.distinct, (groups @ old.sums).sorted_indices(), names)
    return replace(model, edits=[*model.edits, Regroup(numbers)], profiles=profiles)


def merge(model: Model, groups: Iterable[Iterable[int]]) -> Model:
    """Make one cluster of each group. It takes the place of its lowest number, and the numbers close up."""
    owner = np.arange(model.n_clusters)
    for group in map(list, groups):
        require_clusters(model, group)
        if len(set(group)) < 2:
            raise InputError(f"Name at least two different clusters to merge, not {group}.")
        owner[np.isin(owner, owner[group])] = owner[group].min()
    return regroup(model, np.unique(owner, return_inverse=True)[1])


def coarsen(model: Model, n_clusters: int) -> Model:
    """Merge along the topic tree until `n_clusters` are left."""
    if not 1 <= n_clusters <= model.n_clusters:
        raise InputError(f"The model has {model.n_clusters} clusters, so it cannot be coarsened to {n_clusters}.")
    branch = cut_tree(topic_tree(profiles_of(model)), n_clusters)
    groups = [np.flatnonzero(branch == number).tolist() for number in range(n_clusters)]
    return merge(model, [group for group in groups if len(group) > 1])


def graft(model: Model, cluster: int, parts: Model) -> Model:
    """Let `parts` divide a cluster. Only the names in the profiles are right until the model is described again."""
    names = model.names + [model.names[cluster]] * (parts.n_clusters - 1)
    split = Split(cluster, replace(parts, profiles=None))
    return replace(model, edits=[*model.edits, split], profiles=replace(profiles_of(model), names=names))
