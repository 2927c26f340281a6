"""Describe clusters from their sums of rows, whichever method made them."""

import numpy as np

from local_core.arrays.rows import row_sums, unit_rows
from local_core.model.model import Model, Profiles
from local_core.model.summary import Showcase
from local_core.model.tree import merge_order

KEYWORDS = 10
_TREE_TERMS = 3000


def profiles_of(model: Model) -> Profiles:
    assert model.profiles is not None, "only a model in the middle of its fit has no profiles"
    return model.profiles


def keywords(model: Model, count: int = KEYWORDS) -> list[list[str]]:
    """Each cluster's words that are both weighty in it and rarer outside it. Vectors have none."""
    profiles, words = profiles_of(model), model.vocabulary.words
    if not words:
        return [[] for _ in profiles.sizes]
    totals, n_documents = profiles.sums.sum(axis=0, dtype=np.float64), profiles.distinct.sum()
    # Single characters help to cluster, but make poor names.
    appeal = np.array([0.5 if len(word) == 1 else 1 for word in words])
    found = []
    for cluster, size in enumerate(profiles.distinct):
        entries = slice(*profiles.sums.indptr[cluster : cluster + 2])
        terms, mass = profiles.sums.indices[entries], profiles.sums.data[entries]
        outside = (np.maximum(totals[terms] - mass, 0) + 0.1) / max(n_documents - size, 1)
        merit = mass * np.log1p(mass / max(size, 1) / outside) * appeal[terms]
        best = np.argsort(-merit, kind="stable")[:count]
        found.append([words[term] for term in terms[best[merit[best] > 0]]])
    return found


def cohesion(profiles: Profiles) -> np.ndarray:
    """The mean cosine between a cluster's distinct documents and its centre."""
    lengths = np.sqrt(row_sums(profiles.sums, np.square(profiles.sums.data, dtype=np.float64)))
    return lengths / np.maximum(profiles.distinct, 1)


def closeness_to_centres(profiles: Profiles, showcase: Showcase) -> np.ndarray:
    """Shown documents by clusters: the cosine with each centre."""
    return showcase.points @ unit_rows(profiles.sums.toarray()).T


def typical_documents(profiles: Profiles, showcase: Showcase, count: int) -> list[np.ndarray]:
    """For each cluster, the shown documents that are nearest to its centre."""
    closeness = closeness_to_centres(profiles, showcase)
    members = (np.flatnonzero(showcase.labels == cluster) for cluster in range(len(profiles.sizes)))
    return [rows[np.argsort(-closeness[rows, at], kind="stable")[:count]] for at, rows in enumerate(members)]


def topic_tree(profiles: Profiles) -> np.ndarray:
    """The order in which clusters would merge: two node numbers, as in scipy's linkage, and the cost of each join."""
    sums = profiles.sums
    heaviest = np.sort(np.argsort(-abs(sums).sum(axis=0), kind="stable")[:_TREE_TERMS])
    mass = sums[:, heaviest].toarray().astype(np.float64)
    return merge_order(np.hstack([mass.clip(min=0), (-mass).clip(min=0)]) if (mass < 0).any() else mass)
