"""Choose the documents that the page carries, and keep the user's folders out of it."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np

from local_core.model.summary import Showcase, typical_documents
from local_core.model.table import TopicTable
from local_core.text.scripts import split_scripts
from peakmeans.report.page import embedded_json

FEATURED = 5
"""How many typical documents a topic shows, and how many doubtful ones."""
MOST_BYTES = 6_000_000
_LONGEST_LABEL = 200
_FOLDERS = re.compile(r"^(?:\w+://|[A-Za-z]:(?=[\\/])|[\\/]|~[\\/]|\.\.[\\/]).*[\\/]|^[\\/]", re.DOTALL)


@dataclass
class Shown:
    records: list[list[Any]]
    """Row, id, preview, topic, score, nearest other topic, and the two coordinates on the map."""
    typical: list[list[int]]
    """For each topic, positions in `records`."""
    doubtful: list[list[int]]
    n_in_topics: int


def shareable_path(path: str) -> str:
    """A path below the working folder as typed, and of any other only its last part."""
    return _FOLDERS.sub("", path.rstrip("/\\"))


def clipped(label: str) -> str:
    return label if len(label) <= _LONGEST_LABEL else label[:_LONGEST_LABEL] + "…"


def show_documents(topics: TopicTable, showcase: Showcase, rivals: np.ndarray, places: np.ndarray) -> Shown:
    """As many documents as fit. Each topic's best examples are the last to be left out."""
    typical, doubtful = [], []
    priority = np.full(len(showcase.labels), FEATURED)
    for members in typical_documents(topics, showcase.points, showcase.labels, len(priority)):
        n_typical = min(FEATURED, len(members) - len(members) // 2)
        # Among equal scores, the farthest from the centre is the most doubtful.
        others = members[n_typical:][::-1]
        typical.append(members[:n_typical])
        doubtful.append(others[np.argsort(showcase.scores[others].round(2), kind="stable")[:FEATURED]])
        for featured in (typical[-1], doubtful[-1]):
            priority[featured] = np.arange(len(featured))
    records = _records(showcase, rivals, places)
    kept = np.argsort(priority, kind="stable")
    if _size(records) > MOST_BYTES:
        kept = kept[np.cumsum([_size(records[at]) for at in kept]) <= MOST_BYTES]
    positions = {at: position for position, at in enumerate(sorted(kept.tolist()))}

    def located(groups: list[np.ndarray]) -> list[list[int]]:
        return [[positions[at] for at in group.tolist() if at in positions] for group in groups]

    n_in_topics = int(np.count_nonzero(showcase.labels[kept] >= 0))
    return Shown([records[at] for at in positions], located(typical), located(doubtful), n_in_topics)


def _records(showcase: Showcase, rivals: np.ndarray, places: np.ndarray) -> list[list[Any]]:
    documents, blanks = showcase.documents, [""] * len(showcase.labels)
    columns = (
        [clipped(shareable_path(row)) for row in documents.rows] or blanks,
        [clipped(name) for name in documents.ids] or blanks,
        documents.texts or blanks,
        showcase.labels.tolist(),
        showcase.scores.astype(float).round(2).tolist(),
        rivals.tolist(),
        *places.round(3).T.tolist(),
    )
    return [list(record) for record in zip(*columns, strict=True)]


def _size(value: object) -> int:
    return len(embedded_json(value).encode("utf-8", "replace"))


def simplified_forms(texts: list[str]) -> dict[str, str]:
    """The texts' Traditional characters as keywords spell them, so that a search for a keyword finds them."""
    codes = np.frombuffer("".join(texts).encode("utf-32-le", "replace"), "<u4")
    characters = [chr(code) for code in np.flatnonzero(np.bincount(codes)).tolist()]
    forms = zip(characters, split_scripts(characters)[0], strict=True)
    return {character: form for character, form in forms if len(form) == 1 and form != character}
