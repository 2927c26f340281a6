"""Divide a topic by fitting the default method to its documents."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from local_core.data.blocks import Block
from local_core.engine.stage import DataSet, Engine
from local_core.errors import InputError, ThinInputError
from local_core.methods.default.method import Default
from local_core.pipeline import finish, fit_blocks
from local_core.topics import editing
from local_core.topics.filing import Release
from local_core.topics.model import Model
from local_core.topics.repeats import REPEATED


@dataclass
class KeepCluster:
    model: Model
    cluster: int

    def blocks(self, block: Block) -> Iterator[Block]:
        inside = np.flatnonzero((self.model.judge(block).labels == self.cluster) & ~self.model.repeats.holds(block))
        yield replace(block.take(inside), spellings=block.spellings)


def split(
    engine: Engine, data: DataSet[Block], model: Model, cluster: int, n_parts: int | None
) -> tuple[Model, Release]:
    """The release's targets are the parts."""
    editing.require_clusters(model, [cluster])
    if model.form.sparse_columns is not None and model.method != Default.name:
        raise InputError(f"Clusters that {model.method} found in a sparse matrix cannot be split. Fit a larger k.")
    if model.topics.origins[cluster] == REPEATED:
        raise InputError(f"Cluster {cluster} cannot be split: it holds only copies of a much-repeated message.")
    # A rule cannot set messages apart, so boilerplate is not looked for again.
    least = model.parameters.get("min_topic_size")
    method = Default(n_parts, keep_boilerplate=True, subtopics=model.subtopics is not None, min_topic_size=least)
    method.validate()
    inside = engine.transform("select", KeepCluster(model, cluster), data)
    try:
        rule = finish(*fit_blocks(engine, inside, method, model.form)).model.rules[0].without_spellings()
    except ThinInputError as error:
        raise InputError(f"Cluster {cluster} cannot be split. {error}") from error
    divided = editing.divide(model, cluster, rule if model.subtopics else replace(rule, dividers=[]))
    return divided, Release(np.array([cluster, *range(model.n_clusters, divided.n_clusters)]), source=cluster)
