"""From documents to a model with its figures. Every method and every engine goes this way."""

import warnings
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from local_core.data.block_maker import BlockMaker, InputForm
from local_core.data.blocks import Block
from local_core.engine.stage import DataSet, Engine, Partial
from local_core.errors import InputError, PeakMeansWarning
from local_core.methods.base import Corpus, Fit, Method
from local_core.methods.corpus import gather_corpus, read_input
from local_core.methods.guide import Guide, warn_of_empty_topics
from local_core.methods.registry import METHODS
from local_core.methods.repeats import fit_beside_repeats
from local_core.run import Run, count_topics, summary_pass
from local_core.topics.model import Model
from local_core.topics.repeats import REPEATED
from local_core.topics.rule import Rule
from local_core.topics.subtopics import with_dividers
from local_core.topics.table import GUIDED, TopicTable
from local_core.topics.verdict import Classifier


def fit(
    engine: Engine,
    method: Method,
    form: InputForm,
    outliers: bool = False,
    no_text: bool = False,
    guide_for: Callable[[BlockMaker], Guide] | None = None,
) -> Run:
    """Read the engine's input and find its topics, which `Run.describe` then puts into words.

    `guide_for` reads the guide just as the documents were read.
    """
    reading = read_input(engine, method, form)
    guide = guide_for and guide_for(method.block_maker(reading.form))
    model, found, corpus = fit_blocks(engine, reading.data, method, reading.form, reading.census, guide)
    return replace(finish(replace(model, outliers=outliers, no_text=no_text), found, corpus), ignored=reading.ignored)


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
    engine: Engine,
    data: DataSet[Block],
    method: Method,
    form: InputForm,
    census: Partial | None = None,
    guide: Guide | None = None,
) -> tuple[Model, Fit, Corpus]:
    """A model that can label, but whose table has no figures yet."""
    corpus = gather_corpus(engine, data, method, census, form.terms, guide)
    if guide:
        guide.warn_of_idle_rows(corpus.vocabulary)
    found, repeats = fit_beside_repeats(method, corpus)
    n_apart = repeats.n_topics
    if found.choice is not None and not found.choice.has_topics and (len(corpus.sample) > 1 or not n_apart):
        which = "The documents that are not copies of one message" if n_apart else "These documents"
        message = f"{which} show no distinct topics, so they form one cluster. Give `n_clusters` to divide them."
        warnings.warn(message, PeakMeansWarning, stacklevel=2)
    names = guide.names if guide else []
    table = TopicTable.without_documents(names, [GUIDED] * len(names))
    table = table.with_rows([""] * (found.n_topics - len(names)), "found").with_rows([""] * n_apart, REPEATED)
    rule = Rule(corpus.vocabulary, found.classifier, found.topics)
    model = Model(method.name, method.parameters(), form, [rule], table, method.strengths_add)
    model = replace(model, repeats=repeats, examples=guide.examples() if guide else None)
    return with_dividers(model, found.subtopics) if found.subtopics else model, found, corpus


def finish(model: Model, found: Fit, corpus: Corpus) -> Run:
    """Count a new model's topics, and number them by falling size, after any that are guided."""
    stage = replace(summary_pass(model, corpus.n_documents, corpus.n_distinct), common_terms=corpus.common_terms)
    if found.for_fitted and stage.lists_rows and corpus.sample_is_complete:
        stage.model = _judging_by(found.for_fitted, model)
    run = count_topics(corpus.engine, corpus.data, stage)
    run = replace(run, model=_judging_by(found.classifier, run.model), fit=found)
    sizes, n_guided = run.model.topics.sizes, found.n_guided
    warn_of_empty_topics(model.topics.names[:n_guided], sizes[:n_guided])
    order = np.append(np.arange(n_guided), n_guided + np.argsort(-sizes[n_guided:], kind="stable"))
    return run.renumbered(np.argsort(order)).with_sorted_subtopics()


def _judging_by(classifier: Classifier, model: Model) -> Model:
    return replace(model, rules=[replace(model.rules[0], classifier=classifier)])
