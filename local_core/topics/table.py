"""The table of topics. Naming, merging and splitting change it."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from local_core.arrays import row_sums

GUIDED, NEW = "guided", "new"


@dataclass
class TopicTable:
    """One row for each topic, whose number is its place. The figures are of the documents that it was last given."""

    names: list[str]
    """The user's name for each, or an empty string."""
    origins: list[str]
    """Where each came from: "found" by the method, "guided" by the user, "new" in an update, "merged", "split", or
    "repeated" for copies of a message."""
    parents: np.ndarray
    """The number of the broader topic that each lies in, or -1."""
    sizes: np.ndarray
    distinct: np.ndarray
    """The sizes with each duplicate counted once."""
    sums: sparse.csr_array
    """Topics by columns: the sum of the distinct documents' unit rows."""
    expressions: list[str]
    """The words and phrases that could describe a topic."""
    mentions: sparse.csr_array
    """Topics by expressions: about how many distinct documents mention each."""
    keywords: list[list[str]]
    """Each one's telling words and phrases, best first."""
    titles: list[str]
    """For each, a few keywords that much of it mentions. Rows of numbers have none."""
    since: list[str]
    """The ISO day on which each new topic began, or an empty string."""

    @classmethod
    def without_documents(cls, names: list[str], origins: list[str]) -> "TopicTable":
        zeros, nothing = np.zeros(len(names), np.int64), sparse.csr_array((len(names), 0))
        keywords, titles, since = [list[str]() for _ in names], [""] * len(names), [""] * len(names)
        return cls(names, origins, zeros - 1, zeros, zeros, nothing, [], nothing, keywords, titles, since)

    def with_rows(self, names: list[str], origin: str, parents: np.ndarray | None = None) -> "TopicTable":
        """With further rows that have no documents yet."""
        added = TopicTable.without_documents(names, [origin] * len(names))
        added.parents = added.parents if parents is None else parents
        grown: dict[str, Any] = {"expressions": self.expressions}
        for name in vars(self).keys() - grown:
            old, new = getattr(self, name), getattr(added, name)
            if sparse.issparse(old):
                grown[name] = sparse.vstack([old, sparse.csr_array((len(names), old.shape[1]), dtype=old.dtype)], "csr")
            else:
                grown[name] = old + new if isinstance(old, list) else np.append(old, new)
        return TopicTable(**grown)

    def __len__(self) -> int:
        return len(self.names)

    @property
    def cohesion(self) -> np.ndarray:
        """The mean cosine between a topic's distinct documents and its centre."""
        lengths = np.sqrt(row_sums(self.sums, np.square(self.sums.data, dtype=np.float64)))
        return lengths / np.maximum(self.distinct, 1)


def topic_rows(table: TopicTable) -> list[dict[str, Any]]:
    described = zip(
        table.sizes.tolist(), table.keywords, table.cohesion.tolist(), table.names, table.titles, strict=True
    )
    return [
        {"cluster": cluster, "size": size, "keywords": words, "cohesion": tightness, "name": name, "title": title}
        | {"origin": table.origins[cluster], "since": table.since[cluster]}
        for cluster, (size, words, tightness, name, title) in enumerate(described)
    ]


def subtopic_rows(table: TopicTable) -> list[dict[str, Any]]:
    return [
        {"subtopic": row["cluster"], "cluster": parent}
        | {name: row[name] for name in ("size", "title", "keywords", "cohesion", "since")}
        for row, parent in zip(topic_rows(table), table.parents.tolist(), strict=True)
    ]
