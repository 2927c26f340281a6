"""From documents to a described model and its assignments. Every method and every engine goes this way."""

import functools
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from local_core.arrays.sums import FIXED_POINT, adding_matrix
from local_core.boilerplate.finding import Ignored
from local_core.data.block_maker import BlockMaker, InputForm
from local_core.data.blocks import Block
from local_core.engine.stage import DataSet, Engine, Partial
from local_core.engine.sums import Sums
from local_core.errors import InputError, PeakMeansWarning, ThinInputError
from local_core.methods.base import Corpus, Fit, Method
from local_core.methods.corpus import gather_corpus
from local_core.methods.default.method import Default
from local_core.methods.reading import read_input
from local_core.methods.registry import METHODS
from local_core.methods.repeats import fit_beside_repeats
from local_core.model import editing
from local_core.model.description import describe
from local_core.model.model import Model
from local_core.model.news import News
from local_core.model.repeats import REPEATED, Tally, list_repeats
from local_core.model.rule import Rule
from local_core.model.subtopics import sort_subtopics, with_dividers
from local_core.model.summary import Showcase, Summarise
from local_core.model.table import TopicTable
from local_core.trends.analysis import Trends, find_trends
from local_core.trends.breakdown import Breakdown


@dataclass
class Run:
    """A model, and what is known of the documents that it was given."""

    model: Model
    data: DataSet[Block]
    showcase: Showcase
    phrases: list[list[str]]
    """Each topic's recurring phrases. They are document text, so the model does not keep them."""
    counts: dict[str, int]
    """Of the `documents`: those that are `distinct`, `unassigned`, and among these `without_terms`, some of which
    have `only_common_terms`."""
    tally: Tally
    fit: Fit | None = None
    ignored: list[Ignored] = field(default_factory=list)
    """The boilerplate that the fit found. The model has it only as hashes."""
    news: News | None = None
    """What the latest update changed."""
    breakdown: Breakdown = field(default_factory=Breakdown)

    @functools.cached_property
    def trends(self) -> Trends:
        """The topics by period and by group, and what in that is beyond chance."""
        parents = self.model.subtopics.parents if self.model.subtopics else None
        return find_trends(self.breakdown, self.model.n_clusters, parents, self.model.reading.get("period"))

    @property
    def repeated(self) -> list[dict[str, Any]]:
        """The much-repeated messages, each with its `text`, `copies` and `cluster`."""
        return list_repeats(self.model.repeats, self.tally)

    @property
    def n_unassigned_copies(self) -> int:
        return int(self.tally.copies[self.model.repeats.targets < 0].sum())

    def without_text(self) -> "Run":
        documents = replace(self.showcase.documents, texts=[""] * len(self.showcase.keys))
        showcase, ignored = replace(self.showcase, documents=documents), [replace(one, text="") for one in self.ignored]
        model, phrases = replace(self.model, no_text=True), [list[str]() for _ in self.phrases]
        tally = replace(self.tally, previews=[""] * len(self.tally.previews))
        return replace(self, model=model, showcase=showcase, phrases=phrases, ignored=ignored, tally=tally)


def fit(engine: Engine, method: Method, form: InputForm, outliers: bool = False) -> Run:
    """Read the engine's input, find its topics, and number them by falling size."""
    reading = read_input(engine, method, form)
    run = _fit(engine, reading.data, method, reading.form, outliers, reading.census)
    return replace(run, ignored=reading.ignored)


def redescribe(engine: Engine, model: Model, split: int | None = None, n_parts: int | None = 2) -> Run:
    """Give the table the figures of the engine's input, after dividing the topic `split` by its documents there."""
    data = engine.read(replace(block_maker_of(model), previews=True, spellings=split is not None), lambda _: None)
    n_distinct = engine.fold("count", _CountDistinct(), data).get("distinct", 0)
    if not n_distinct:
        raise ThinInputError("None of the documents has a usable word.")
    if split is not None:
        model = editing.divide(model, split, _rule_within(engine, data, model, split, n_parts))
    return _summarise(engine, data, model, n_distinct, np.empty(0, np.uint64))


def block_maker_of(model: Model, previews: bool = False) -> BlockMaker:
    """What makes blocks of new documents for a model."""
    method = METHODS[model.method]
    if not method.labels_new_documents:
        raise InputError(
            f"{model.method} has no rule for new documents: it labels only those it was fitted on. "
            "Cluster them all together, or use the default method."
        )
    maker = method.block_maker(model.form)
    return replace(maker, lexicon=model.lexicon, previews=previews, spellings=False, sequences=False)


def fit_blocks(
    engine: Engine, data: DataSet[Block], method: Method, form: InputForm, census: Partial | None = None
) -> tuple[Model, Fit, Corpus]:
    """A model that can label, but whose table has no figures yet."""
    corpus = replace(
        gather_corpus(engine, data, method, census, form.terms), was_read_twice=form.boilerplate is not None
    )
    found, repeats = fit_beside_repeats(method, corpus)
    n_apart = repeats.n_topics
    if found.choice is not None and not found.choice.has_topics and (len(corpus.sample) > 1 or not n_apart):
        which = "The documents that are not copies of one message" if n_apart else "These documents"
        message = f"{which} show no distinct topics, so they form one cluster. Give `n_clusters` to divide them."
        warnings.warn(message, PeakMeansWarning, stacklevel=2)
    k = found.classifier.n_clusters
    rule, table = (
        Rule(corpus.vocabulary, found.classifier, np.arange(k)),
        TopicTable.without_documents([""] * (k + n_apart), ["found"] * k + [REPEATED] * n_apart),
    )
    model = Model(method.name, method.parameters(), form, [rule], table, method.strengths_add)
    model = replace(model, repeats=repeats)
    return with_dividers(model, found.subtopics) if found.subtopics else model, found, corpus


def _fit(
    engine: Engine,
    data: DataSet[Block],
    method: Method,
    form: InputForm,
    outliers: bool = False,
    census: Partial | None = None,
) -> Run:
    model, found, corpus = fit_blocks(engine, data, method, form, census)
    run = _summarise(engine, data, replace(model, outliers=outliers), corpus.n_distinct, corpus.common_terms)
    numbers = np.argsort(np.argsort(-run.model.topics.sizes, kind="stable"))
    model = editing.renumber(run.model, numbers)
    model, parts = sort_subtopics(model) if model.subtopics else (model, numbers)
    labels = np.append(numbers, -1)[run.showcase.labels]
    showcase = replace(run.showcase, labels=labels, parts=np.append(parts, -1)[run.showcase.parts])
    phrases = [run.phrases[topic] for topic in np.argsort(numbers)]
    breakdown = run.breakdown.renumbered(numbers, parts)
    return replace(run, model=model, showcase=showcase, phrases=phrases, fit=found, breakdown=breakdown)


def _summarise(engine: Engine, data: DataSet[Block], model: Model, n_distinct: int, common_terms: np.ndarray) -> Run:
    found = engine.fold("summary", Summarise(model, n_distinct, common_terms), data)

    def filled(table: TopicTable, row_of_part: np.ndarray) -> TopicTable:
        join = adding_matrix(row_of_part, len(table))
        sums = ((join @ found["sums"]).sorted_indices() / FIXED_POINT).astype(np.float32)
        return replace(table, sizes=join @ found["sizes"][1:], distinct=join @ found["distinct"], sums=sums)

    parts = np.arange(len(found["distinct"]))
    subtopics = model.subtopics and filled(model.subtopics, parts)
    model = replace(model, topics=filled(model.topics, subtopics.parents if subtopics else parts), subtopics=subtopics)
    counts = {
        "documents": int(found["sizes"].sum()),
        "distinct": n_distinct,
        "without_terms": found["without terms"],
        "only_common_terms": found["only common terms"],
        "unassigned": int(found["sizes"][0]),
    }
    model, phrases = describe(model, found["holders"], found["showcase"])
    return Run(model, data, found["showcase"], phrases, counts, found["tally"], breakdown=found["breakdown"])


class _CountDistinct(Sums):
    def map(self, block: Block) -> Partial:
        return {"distinct": int(np.count_nonzero((block.keys != 0) & (block.copies == 0)))}


@dataclass
class _KeepCluster:
    model: Model
    cluster: int

    def blocks(self, block: Block) -> Iterator[Block]:
        inside = np.flatnonzero((self.model.judge(block).labels == self.cluster) & ~self.model.repeats.holds(block))
        yield replace(block.take(inside), spellings=block.spellings)


def _rule_within(engine: Engine, data: DataSet[Block], model: Model, cluster: int, n_parts: int | None) -> Rule:
    """The default method, fitted to one topic's documents."""
    editing.require_clusters(model, [cluster])
    if model.form.sparse_columns is not None and model.method != Default.name:
        raise InputError(f"Clusters that {model.method} found in a sparse matrix cannot be split. Fit a larger k.")
    if model.topics.origins[cluster] == REPEATED:
        raise InputError(f"Cluster {cluster} cannot be split: it holds only copies of a much-repeated message.")
    # A rule cannot set messages apart, so boilerplate is not looked for again.
    least = model.parameters.get("min_topic_size")
    method = Default(n_parts, keep_boilerplate=True, subtopics=model.subtopics is not None, min_topic_size=least)
    method.validate()
    inside = engine.transform("select", _KeepCluster(model, cluster), data)
    try:
        rule = _fit(engine, inside, method, model.form).model.rules[0]
    except ThinInputError as error:
        raise InputError(f"Cluster {cluster} cannot be split. {error}") from error
    return rule if model.subtopics else replace(rule, dividers=[])
