"""Give a model its subtopics, and keep their numbers in step with its rules."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from local_core.topics.joining import join_rows
from local_core.topics.model import Model
from local_core.topics.numbering import ASIDE, closed_up, renumbered, without_aside
from local_core.topics.repeats import REPEATED
from local_core.topics.rule import Chooser, Divider, Rule
from local_core.topics.table import TopicTable


def with_dividers(model: Model, parts: Sequence[tuple[np.ndarray, Chooser]]) -> Model:
    """`parts` holds the columns and the classifier that divide each cluster of a new model's one rule."""
    counts = [classifier.n_clusters for _, classifier in parts]
    ends, targets = np.cumsum(counts), model.repeats.targets
    dividers: list[Divider | None] = [
        Divider(columns, classifier, np.arange(end - classifier.n_clusters, end))
        for (columns, classifier), end in zip(parts, ends, strict=True)
    ]
    own = np.where(targets < 0, -1, ends[-1] + np.cumsum(targets >= 0) - 1)
    table = TopicTable.without_documents([], []).with_rows(
        [""] * ends[-1], "found", model.rules[0].targets.repeat(counts)
    )
    table = table.with_rows([""] * np.count_nonzero(targets >= 0), REPEATED, targets[targets >= 0])
    rules, repeats = [replace(model.rules[0], dividers=dividers)], replace(model.repeats, subtopics=own)
    return with_a_subtopic_in_each(replace(model, rules=rules, repeats=repeats, subtopics=table))


def with_a_subtopic_in_each(model: Model) -> Model:
    """A guided topic that has none yet gets one."""
    if model.subtopics is None:
        return model
    bare = np.setdiff1d(np.arange(model.n_clusters), model.subtopics.parents)
    return replace(model, subtopics=model.subtopics.with_rows([""] * len(bare), "found", bare))


def without_subtopics_of(model: Model, topics: np.ndarray) -> Model:
    """The other subtopics' numbers close up."""
    if model.subtopics is None or not len(topics):
        return model
    return _renumbered(model, closed_up(~np.isin(model.subtopics.parents, topics)))


def subtopic_numbers(model: Model, numbers: np.ndarray) -> np.ndarray:
    """What becomes of each subtopic, or of each topic if there are none, when the topics get these numbers."""
    return closed_up(numbers[model.subtopics.parents] != ASIDE) if model.subtopics else numbers


def with_subtopics_of(model: Model, rule: Rule, replacing: int) -> tuple[Model, Rule]:
    """The model with a new rule's subtopics in place of one topic's, and that rule with their numbers."""
    assert model.subtopics is not None
    old, parts = model.subtopics, [divider for divider in rule.dividers if divider]
    parents = np.empty(max(divider.targets.max() for divider in parts) + 1, np.int64)
    for topic, divider in zip(rule.targets, parts, strict=True):
        parents[divider.targets] = topic
    is_kept = np.append(old.parents != replacing, np.ones(len(parents), bool))
    if model.repeats.subtopics is not None:  # A message that was merged into the topic keeps its own.
        is_kept[model.repeats.subtopics[model.repeats.subtopics >= 0]] = True
    numbers, table = closed_up(is_kept), old.with_rows([""] * len(parents), "found", parents)
    return _renumbered(replace(model, subtopics=table), numbers), _retargeted(rule, numbers[len(old) :])


def numbers_by_size(table: TopicTable) -> np.ndarray:
    """By topic and then by falling size. One that no document chose joins the largest of its topic."""
    order = np.lexsort((-table.sizes, table.parents))
    largest = order[np.searchsorted(table.parents[order], table.parents)]
    hosts = np.where(table.sizes > 0, np.arange(len(table)), largest)
    return np.unique(np.argsort(order)[hosts], return_inverse=True)[1]


def sort_subtopics(model: Model) -> tuple[Model, np.ndarray]:
    """The model with its subtopics in order, and each old one's new number."""
    assert model.subtopics is not None
    numbers = numbers_by_size(model.subtopics)
    return _renumbered(model, numbers), numbers


def _renumbered(model: Model, numbers: np.ndarray) -> Model:
    assert model.subtopics is not None and model.repeats.subtopics is not None
    old, table = model.subtopics, join_rows(model.subtopics, numbers)
    for row in np.argsort(old.sizes, kind="stable"):  # Of rows that meet, the largest has the last word.
        if numbers[row] != ASIDE:
            table.parents[numbers[row]], table.origins[numbers[row]] = old.parents[row], old.origins[row]
    return replace(
        model,
        rules=[_retargeted(rule, numbers) for rule in model.rules],
        repeats=replace(model.repeats, subtopics=without_aside(renumbered(model.repeats.subtopics, numbers))),
        filed=model.filed.with_subtopics(numbers),
        subtopics=table,
    )


def _retargeted(rule: Rule, numbers: np.ndarray) -> Rule:
    dividers = [old and replace(old, targets=numbers[old.targets]) for old in rule.dividers]
    return replace(rule, dividers=[None if new is None or ASIDE in new.targets else new for new in dividers])
