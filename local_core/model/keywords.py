"""Each topic's keywords, from its sum of rows."""

import numpy as np

from local_core.model.table import TopicTable

KEYWORDS = 10


def telling_words(topics: TopicTable, words: list[str] | None) -> list[list[str]]:
    """Each cluster's words that are both weighty in it and rarer outside it. Vectors have none."""
    if not words:
        return [[] for _ in topics.sizes]
    totals, n_documents = topics.sums.sum(axis=0, dtype=np.float64), topics.distinct.sum()
    # Single characters help to cluster, but make poor names.
    appeal = np.array([0.5 if len(word) == 1 else 1 for word in words])
    found = []
    for cluster, size in enumerate(topics.distinct):
        entries = slice(*topics.sums.indptr[cluster : cluster + 2])
        terms, mass = topics.sums.indices[entries], topics.sums.data[entries]
        outside = (np.maximum(totals[terms] - mass, 0) + 0.1) / max(n_documents - size, 1)
        merit = mass * np.log1p(mass / max(size, 1) / outside) * appeal[terms]
        best = np.argsort(-merit, kind="stable")[:KEYWORDS]
        found.append([words[term] for term in terms[best[merit[best] > 0]]])
    return found
