"""Name, merge, drop and split a fitted model's topics. Documents of the other topics stay together."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace

import numpy as np

from local_core.errors import InputError
from local_core.text.scripts import fold
from local_core.topics.joining import join_rows
from local_core.topics.keywords import TITLE_WORDS
from local_core.topics.model import Model
from local_core.topics.numbering import ASIDE, closed_up, renumbered
from local_core.topics.rule import Rule
from local_core.topics.subtopics import with_subtopics_of, without_subtopics_of
from local_core.topics.table import GUIDED
from local_core.topics.tree import cut_tree, topic_tree


def require_clusters(model: Model, clusters: Iterable[int]) -> None:
    for cluster in clusters:
        if not 0 <= cluster < model.n_clusters:
            raise _no_cluster(cluster, model.n_clusters)


def find_topic(topic: int | str, *name_lists: list[str]) -> int:
    """The number of a topic that is given by number or by name. The first list has a name for every topic."""
    text, n_clusters = str(topic).strip(), len(name_lists[0])
    number = int(text) if re.fullmatch(r"[-+]?\d+", text) else None
    meant = {number} if number is not None and 0 <= number < n_clusters else set()
    for names in name_lists if isinstance(topic, str) else ():
        if called := {at for at, name in enumerate(names) if name and fold(name) == fold(text)}:
            meant |= called
            break
    if len(meant) > 1:
        one, other, *_ = sorted(meant)
        remedy = "Give the number." if number is None else f"Write the number as {number:+}, or rename that topic."
        raise InputError(f'"{text}" could be cluster {one} or cluster {other}. {remedy}')
    if meant:
        return meant.pop()
    if number is not None:
        raise _no_cluster(number, n_clusters)
    raise InputError(f'No topic is called "{text}". Give its number, or its name as in clusters.csv.')


def _no_cluster(cluster: int, n_clusters: int) -> InputError:
    return InputError(f"The model has no cluster {cluster}. Its clusters are 0 to {n_clusters - 1}.")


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
    # A guided topic that is still empty is like no other, and would be kept in place of a real one.
    n_waiting = np.count_nonzero((model.topics.sizes == 0) & (np.array(model.topics.origins) == GUIDED))
    return cut_tree(topic_tree(model.topics), n_clusters + int(n_waiting))


def numbers_after_dropping(n_clusters: int, dropped: np.ndarray) -> np.ndarray:
    is_kept = ~np.isin(np.arange(n_clusters), dropped)
    if not is_kept.any():
        raise InputError("That would drop every topic. Keep at least one.")
    return closed_up(is_kept)


def renumber(model: Model, numbers: np.ndarray) -> Model:
    """Give topic `t` the number `numbers[t]`. Those that get the same number are merged, and `ASIDE` drops one."""
    model = without_subtopics_of(model, np.flatnonzero(numbers == ASIDE))
    return replace(
        model,
        rules=[replace(rule, targets=renumbered(rule.targets, numbers)) for rule in model.rules],
        topics=join_rows(model.topics, numbers),
        subtopics=model.subtopics and replace(model.subtopics, parents=numbers[model.subtopics.parents]),
        repeats=replace(model.repeats, targets=renumbered(model.repeats.targets, numbers)),
        filed=model.filed.with_topics(numbers),
        examples=model.examples and model.examples.with_topics(numbers),
    )


def divide(model: Model, cluster: int, rule: Rule) -> Model:
    """Let a rule whose targets count from 0 divide a topic. Part 0 keeps the number, and the others come last.

    The rule's subtopics take the place of the topic's, and come last too. The new rows have no figures
    until the model is described again.
    """
    targets = np.where(rule.targets == 0, cluster, model.n_clusters + rule.targets - 1)
    rule = replace(rule, targets=targets, fallback=int(rule.targets.argmin()))
    table = model.topics.with_rows([model.topics.names[cluster]] * (len(targets) - 1), "split")
    table.origins[cluster] = "split"
    if model.subtopics is not None:
        model, rule = with_subtopics_of(model, rule, replacing=cluster)
    rules = [
        replace(old, targets=np.where(old.targets == cluster, -len(model.rules), old.targets)) for old in model.rules
    ]
    if examples := model.examples:
        block = examples.rows.block
        parts = targets[rule.judge(block, *rule.vocabulary.features(block)).labels]
        examples = replace(examples, topics=np.where(examples.topics == cluster, parts, examples.topics))
    return replace(model, rules=[*rules, rule], topics=table, examples=examples)


def name_parts(model: Model, parts: list[int]) -> Model:
    """The parts of a topic that had a name are told apart by a keyword of each."""
    table, names = model.topics, dict[int, str]()
    for place, part in enumerate(parts, 1):
        others = {word for other in parts if other != part for word in table.keywords[other][:TITLE_WORDS]}
        choices = [*(word for word in table.keywords[part] if word not in others), str(place), f"{place}.{part}"]
        offers = (f"{table.names[part]}: {choice}" for choice in choices)
        names[part] = next(name for name in offers if name not in [*table.names, *names.values()])
    return rename(model, names) if table.names[parts[0]] else model
