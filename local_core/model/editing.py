"""Name, merge and split a fitted model's topics. Documents of the other topics stay together."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

import numpy as np
from scipy import sparse

from local_core.errors import InputError
from local_core.model.keywords import with_keywords
from local_core.model.model import Model, Rule
from local_core.model.repeats import REPEATED
from local_core.model.table import TopicTable
from local_core.model.tree import cut_tree, topic_tree


def require_clusters(model: Model, clusters: Iterable[int]) -> None:
    for cluster in clusters:
        if not 0 <= cluster < model.n_clusters:
            raise InputError(f"The model has no cluster {cluster}. Its clusters are 0 to {model.n_clusters - 1}.")


def rename(model: Model, names: Mapping[int, str]) -> Model:
    require_clusters(model, names)
    renamed = [names.get(cluster, name) for cluster, name in enumerate(model.topics.names)]
    return replace(model, topics=replace(model.topics, names=renamed))


def numbers_after_merging(model: Model, groups: Iterable[Iterable[int]]) -> np.ndarray:
    """Each group takes the place of its lowest number, and the numbers close up."""
    owner = np.arange(model.n_clusters)
    for group in map(list, groups):
        require_clusters(model, group)
        if len(set(group)) < 2:
            raise InputError(f"Name at least two different clusters to merge, not {group}.")
        owner[np.isin(owner, owner[group])] = owner[group].min()
    return np.unique(owner, return_inverse=True)[1]


def numbers_after_coarsening(model: Model, n_clusters: int) -> np.ndarray:
    """Merge along the topic tree until `n_clusters` are left."""
    if not 1 <= n_clusters <= model.n_clusters:
        raise InputError(f"The model has {model.n_clusters} clusters, so it cannot be coarsened to {n_clusters}.")
    return cut_tree(topic_tree(model.topics), n_clusters)


def renumber(model: Model, numbers: np.ndarray) -> Model:
    """Give topic `t` the number `numbers[t]`. Those that get the same number are merged."""
    old, groups = model.topics, [np.flatnonzero(numbers == number) for number in range(numbers.max() + 1)]
    join = sparse.csr_array((np.ones(len(numbers), np.int8), (numbers, np.arange(len(numbers)))))
    table = TopicTable.without_documents(
        [" / ".join(dict.fromkeys(old.names[part] for part in group if old.names[part])) for group in groups],
        [_origin([old.origins[part] for part in group]) for group in groups],
    )
    table.sizes, table.distinct, table.sums = join @ old.sizes, join @ old.distinct, (join @ old.sums).sorted_indices()
    table.expressions, table.mentions = old.expressions, (join @ old.mentions).sorted_indices()
    table = with_keywords(table)
    for number, group in enumerate(groups):
        if len(group) == 1:
            table.keywords[number], table.titles[number] = old.keywords[group[0]], old.titles[group[0]]
    rules = [
        replace(rule, targets=np.where(rule.targets < 0, rule.targets, numbers[rule.targets.clip(0)]))
        for rule in model.rules
    ]
    repeats = replace(model.repeats, targets=np.append(numbers, -1)[model.repeats.targets])
    return replace(model, rules=rules, topics=table, repeats=repeats)


def _origin(parts: list[str]) -> str:
    return parts[0] if len(parts) == 1 or set(parts) == {REPEATED} else "merged"


def divide(model: Model, cluster: int, rule: Rule) -> Model:
    """Let a rule whose targets count from 0 divide a topic. Part 0 keeps the number, and the others come last.

    The table has no figures until the model is described again.
    """
    rules = [
        replace(old, targets=np.where(old.targets == cluster, -len(model.rules), old.targets)) for old in model.rules
    ]
    targets = np.where(rule.targets == 0, cluster, model.n_clusters + rule.targets - 1)
    rules.append(replace(rule, targets=targets, fallback=int(rule.targets.argmin())))
    n_added, names = len(targets) - 1, model.topics.names
    origins = [*model.topics.origins, *["split"] * n_added]
    origins[cluster] = "split"
    table = TopicTable.without_documents(names + [names[cluster]] * n_added, origins)
    table.expressions = model.topics.expressions
    return replace(model, rules=rules, topics=table)
