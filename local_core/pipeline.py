"""From a data set of blocks to a frozen, described model. Every method and every engine goes this way."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from local_core.arrays.sums import FIXED_POINT
from local_core.data.blocks import Block
from local_core.engine.stage import Engine, Partial, Sums
from local_core.errors import InputError, PeakMeansWarning
from local_core.methods.base import Fit, Method
from local_core.methods.corpus import gather_corpus
from local_core.methods.default.method import Default
from local_core.model.editing import graft, regroup, require_clusters
from local_core.model.model import InputForm, Model, Profiles
from local_core.model.summary import Showcase, Summarise


@dataclass
class Outcome:
    """A model, and what is known of the documents that it was given."""

    model: Model
    showcase: Showcase
    n_documents: int
    n_distinct: int
    n_without_terms: int
    n_unassigned: int
    """All with cluster -1: those without terms, and any outliers."""
    fit: Fit | None = None


def fit_model(engine: Engine, data: Any, method: Method, form: InputForm, outliers: bool = False) -> Outcome:
    """Fit, and number the clusters by falling size."""
    corpus = gather_corpus(engine, data, method)
    fit = method.fit_corpus(corpus)
    if fit.choice is not None and not fit.choice.has_topics:
        message = "These documents show no distinct topics, so they form one cluster. Give -k to divide them anyway."
        warnings.warn(message, PeakMeansWarning, stacklevel=2)
    model = Model(method.name, method.parameters(), form, corpus.vocabulary, fit.classifier, outliers)
    outcome = describe(engine, data, model, corpus.n_distinct)
    assert outcome.model.profiles is not None
    numbers = np.argsort(np.argsort(-outcome.model.profiles.sizes, kind="stable"))
    showcase = replace(outcome.showcase, labels=np.append(numbers, -1)[outcome.showcase.labels])
    return replace(outcome, model=regroup(outcome.model, numbers), showcase=showcase, fit=fit)


def describe(engine: Engine, data: Any, model: Model, n_distinct: int | None = None) -> Outcome:
    """Give the model the profiles of these documents."""
    if n_distinct is None:
        n_distinct = engine.fold("count", _CountDistinct(), data).get("distinct", 0)
    if not n_distinct:
        raise InputError("None of the documents has a usable word. Check the text column.")
    found = engine.fold("summary", Summarise(replace(model, profiles=None), n_distinct), data)
    sums = (found["sums"].sorted_indices() / FIXED_POINT).astype(np.float32)
    model = replace(model, profiles=Profiles(found["sizes"][1:], found["distinct"], sums, model.names))
    n_documents, n_unassigned = int(found["sizes"].sum()), int(found["sizes"][0])
    return Outcome(model, found["showcase"], n_documents, n_distinct, found["without terms"], n_unassigned)


class _CountDistinct(Sums):
    def map(self, block: Block) -> Partial:
        return {"distinct": int(np.count_nonzero((block.keys != 0) & (block.copies == 0)))}


@dataclass
class _KeepCluster:
    model: Model
    cluster: int

    def blocks(self, block: Block) -> Iterator[Block]:
        inside = np.flatnonzero(self.model.judge(block).labels == self.cluster)
        yield replace(block.take(inside), spellings=block.spellings)


def split_cluster(engine: Engine, data: Any, model: Model, cluster: int, n_parts: int | None) -> Model:
    """Fit the default method to one cluster's documents. The model must be described again afterwards."""
    require_clusters(model, [cluster])
    if model.form.sparse_columns is not None and model.method != Default.name:
        raise InputError(f"Clusters that {model.method} found in a sparse matrix cannot be split. Fit a larger k.")
    method = Default(n_parts)
    method.validate()
    inside = engine.transform("select", _KeepCluster(model, cluster), data)
    try:
        return graft(model, cluster, fit_model(engine, inside, method, model.form).model)
    except InputError as error:
        raise InputError(f"Cluster {cluster} cannot be split. {error}") from error
