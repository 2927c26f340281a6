"""Name, merge and split a fitted model's topics. Documents of the other topics stay together."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

import numpy as np

from local_core.errors import InputError
from local_core.model.joining import join_rows
from local_core.model.model import Model
from local_core.model.rule import Rule
from local_core.model.subtopics import shifted, with_new_subtopic_table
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
    rules = [
        replace(rule, targets=np.where(rule.targets < 0, rule.targets, numbers[rule.targets.clip(0)]))
        for rule in model.rules
    ]
    repeats = replace(model.repeats, targets=np.append(numbers, -1)[model.repeats.targets])
    subtopics = model.subtopics and replace(model.subtopics, parents=numbers[model.subtopics.parents])
    return replace(model, rules=rules, topics=join_rows(model.topics, numbers), repeats=repeats, subtopics=subtopics)


def divide(model: Model, cluster: int, rule: Rule) -> Model:
    """Let a rule whose targets count from 0 divide a topic. Part 0 keeps the number, and the others come last.

    The rule's subtopics take the place of the topic's, and come last too. The tables have no figures
    until the model is described again.
    """
    rules = [
        replace(
            old,
            targets=np.where(old.targets == cluster, -len(model.rules), old.targets),
            dividers=[None if topic == cluster else one for topic, one in zip(old.targets, old.dividers, strict=False)],
        )
        for old in model.rules
    ]
    rule = shifted(rule, len(model.subtopics or ()))
    targets = np.where(rule.targets == 0, cluster, model.n_clusters + rule.targets - 1)
    rules.append(replace(rule, targets=targets, fallback=int(rule.targets.argmin())))
    n_added, names = len(targets) - 1, model.topics.names
    origins = [*model.topics.origins, *["split"] * n_added]
    origins[cluster] = "split"
    table = TopicTable.without_documents(names + [names[cluster]] * n_added, origins)
    table.expressions = model.topics.expressions
    model = replace(model, rules=rules, topics=table)
    return model if model.subtopics is None else with_new_subtopic_table(model)
