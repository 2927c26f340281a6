"""Teach a model with documents that the user has moved, or with a further guide."""

import warnings
from dataclasses import replace

import numpy as np

from local_core.data.blocks import Block, concatenate_blocks
from local_core.engine.parallel import one_blas_thread
from local_core.errors import PeakMeansWarning
from local_core.methods.default.constraints import NEVER, Resemblance, pulls
from local_core.methods.default.guiding import GUESS_LOG_ODDS as TRUST
from local_core.methods.default.guiding import LEAVING_MARGIN as STAYING
from local_core.methods.default.guiding import first_guess, grow
from local_core.methods.default.mixture import FoldedSample, softmax
from local_core.methods.default.odds import log_odds_of
from local_core.methods.guide import Guide
from local_core.steering.relearning import Relearning, require_memory
from local_core.topics.examples import Examples, find_conflicts
from local_core.topics.filing import Release
from local_core.topics.memory import Rows
from local_core.topics.model import Model
from local_core.topics.numbering import ASIDE
from local_core.topics.subtopics import with_a_subtopic_in_each
from local_core.topics.table import GUIDED

MOVE_SWEEPS = 4


def move(model: Model, block: Block, topics: np.ndarray) -> tuple[Model, Release | None]:
    """Put these documents into these topics for good, and say which others may follow them."""
    for row, other in find_conflicts(block, topics):
        one, two = block.documents.rows[other], block.documents.rows[row]
        message = f"{one} and {two} have the same words, so they cannot go to different topics. Both follow the first."
        warnings.warn(message, PeakMeansWarning, stacklevel=2)
    moved = Examples.of(block, topics, np.zeros(len(block), bool))
    model = replace(model, examples=moved.after(model.examples))
    if model.memory is None or (topics == ASIDE).all():
        return model, None
    others = model.memory.take(np.flatnonzero(~np.isin(model.memory.keys, block.keys)))
    vocabulary = replace(model.vocabulary, lexicon=model.lexicon)
    with one_blas_thread():
        known = Relearning(model, concatenate_blocks([others.block, Rows.of(block).block]), vocabulary)
        documents, constrained = (
            FoldedSample(known.features, len(known.targets), weight=known.weight),
            known.constrained(),
        )
        log_odds = log_odds_of(constrained.model(known.memberships), documents).astype(np.float32)
        rows = np.flatnonzero(np.isin(known.block.keys, block.keys))
        priors = pulls(documents, log_odds, known.clusters, rows)
        priors[rows] = NEVER * (1 - known.memberships[rows])
        memberships = constrained.refine(softmax(log_odds + priors), MOVE_SWEEPS, priors)
        return known.taught(model, constrained, memberships), Release(
            np.unique(topics), leaders=moved, vocabulary=vocabulary
        )


def add_guide(model: Model, guide: Guide) -> tuple[Model, Release]:
    """A name that the model has gets further examples, and any other is a new topic, which comes last."""
    memory, table = require_memory(model, "take a guide"), model.topics
    table = table.with_rows([name for name in guide.names if name not in table.names], GUIDED)
    numbers = np.array([table.names.index(name) for name in guide.names])
    guide.warn_of_idle_rows(model.vocabulary)
    model = with_a_subtopic_in_each(
        replace(model, topics=table, examples=guide.examples(numbers).after(model.examples))
    )
    with one_blas_thread():
        known = Relearning(model, memory.block, replace(model.vocabulary, lexicon=model.lexicon))
        is_guided, constrained = np.isin(known.targets, numbers), known.constrained()
        anchors = known.anchors.take(np.flatnonzero(is_guided[known.anchors.clusters]))
        if not len(anchors.clusters):
            return model, Release(numbers)
        resemblance = Resemblance(known.features, known.weight)
        guess = first_guess(resemblance, anchors, len(is_guided))
        is_own = known.memberships > 0
        start = np.where(is_own, np.maximum(guess, STAYING), np.where(is_guided, guess, NEVER))
        priors = np.where(is_own | is_guided, 0, NEVER).astype(np.float32)
        memberships = grow(constrained, softmax(TRUST * start.astype(np.float32)), resemblance, anchors, priors)
        return known.taught(model, constrained, memberships), Release(numbers)
