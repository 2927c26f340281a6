"""Which topics are alike: each one's relatives, and colours that follow the topic tree."""

from typing import Any

import numpy as np

from local_core.model.table import TopicTable
from local_core.model.tree import topic_likeness, topic_tree

RELATED_FROM = 0.15
"""The likeness from which a topic is named as related. Fainter ones only help to arrange the map."""
_FAINTEST = 0.03
_MOST_RELATIVES = 6
_FIRST_HUE = 255


def relatives(topics: TopicTable) -> list[list[dict[str, Any]]]:
    """For each topic the most alike, in order, each with its `topic` and `likeness`."""
    likeness = topic_likeness(topics.sums).round(2)
    np.fill_diagonal(likeness, 0)
    nearest = np.argsort(-likeness, axis=1, kind="stable")[:, :_MOST_RELATIVES]
    return [
        [{"topic": other, "likeness": float(row[other])} for other in others if row[other] >= _FAINTEST]
        for row, others in zip(likeness, nearest.tolist(), strict=True)
    ]


def leaf_order(joins: np.ndarray) -> list[int]:
    """The topics as the tree lists them, each branch in one run."""
    n_topics = len(joins) + 1
    leaves, waiting = [], [2 * n_topics - 2]
    while waiting:
        node = waiting.pop()
        if node < n_topics:
            leaves.append(node)
        else:
            waiting += [int(joins[node - n_topics, 1]), int(joins[node - n_topics, 0])]
    return leaves


def topic_hues(topics: TopicTable, joins: np.ndarray | None = None) -> list[int]:
    """In degrees. Topics that are alike get like colours. `joins` is their tree, if it is at hand."""
    places = np.argsort(leaf_order(topic_tree(topics) if joins is None else joins))
    return ((_FIRST_HUE + 360 * (places - places[0]) // len(places)) % 360).tolist()
