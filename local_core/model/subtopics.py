"""Give a model its subtopics, and keep their numbers in step with its rules."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from local_core.model.joining import join_rows
from local_core.model.model import Model
from local_core.model.repeats import REPEATED
from local_core.model.rule import Chooser, Divider, Rule
from local_core.model.table import TopicTable


def with_dividers(model: Model, parts: Sequence[tuple[np.ndarray, Chooser]]) -> Model:
    """`parts` holds the columns and the classifier that divide each cluster of a new model's one rule."""
    ends = np.cumsum([classifier.n_clusters for _, classifier in parts])
    dividers: list[Divider | None] = [
        Divider(columns, classifier, np.arange(end - classifier.n_clusters, end))
        for (columns, classifier), end in zip(parts, ends, strict=True)
    ]
    own = np.where(model.repeats.targets < 0, -1, ends[-1] + np.arange(len(model.repeats.targets)))
    rules, repeats = [replace(model.rules[0], dividers=dividers)], replace(model.repeats, subtopics=own)
    return with_new_subtopic_table(replace(model, rules=rules, repeats=repeats))


def with_new_subtopic_table(model: Model) -> Model:
    """A row without figures for each subtopic that can still be reached. The numbers close up."""
    assert model.repeats.subtopics is not None
    repeated = {
        int(own): int(topic)
        for own, topic in zip(model.repeats.subtopics, model.repeats.targets, strict=True)
        if own >= 0
    }
    parent_of = repeated | {
        int(subtopic): int(topic)
        for rule in model.rules
        for topic, divider in zip(rule.targets, rule.dividers, strict=True)
        for subtopic in (divider.targets if divider else ())
    }
    reached = sorted(parent_of)
    table = TopicTable.without_documents(
        [""] * len(reached), [REPEATED if old in repeated else "found" for old in reached]
    )
    table.parents = np.array([parent_of[old] for old in reached])
    return _retargeted(model, np.searchsorted(reached, np.arange(reached[-1] + 1)), table)


def sort_subtopics(model: Model) -> tuple[Model, np.ndarray]:
    """Number them by topic and then by falling size, and give each old one's new number.

    One that no document chose joins the largest of its topic.
    """
    assert model.subtopics is not None
    old = model.subtopics
    order = np.lexsort((-old.sizes, old.parents))
    largest = order[np.searchsorted(old.parents[order], old.parents)]
    hosts = np.where(old.sizes > 0, np.arange(len(old)), largest)
    numbers = np.unique(np.argsort(order)[hosts], return_inverse=True)[1]
    table = join_rows(old, numbers)
    table.parents[numbers] = old.parents
    table.origins = [old.origins[host] for host in hosts[np.unique(numbers, return_index=True)[1]]]
    return _retargeted(model, numbers, table), numbers


def shifted(rule: Rule, first: int) -> Rule:
    """The rule with its subtopics counted from `first`."""
    return replace(rule, dividers=[old and replace(old, targets=old.targets + first) for old in rule.dividers])


def _retargeted(model: Model, numbers: np.ndarray, table: TopicTable) -> Model:
    rules = [
        replace(rule, dividers=[old and replace(old, targets=numbers[old.targets]) for old in rule.dividers])
        for rule in model.rules
    ]
    repeats = replace(model.repeats, subtopics=np.append(numbers, -1)[model.repeats.subtopics])
    return replace(model, rules=rules, repeats=repeats, subtopics=table)
