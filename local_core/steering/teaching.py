"""Teach a model with documents that the user has moved, or with a further guide."""

import warnings
from dataclasses import replace

import numpy as np

from local_core.data.blocks import Block, concatenate_blocks
from local_core.engine.parallel import one_blas_thread
from local_core.errors import PeakMeansWarning
from local_core.methods.default.constants import MOVE_SWEEPS, STAYING, TRUST
from local_core.methods.default.following import pulls
from local_core.methods.default.freezing import log_odds_of
from local_core.methods.default.guiding import first_guess, grow
from local_core.methods.default.lessons import NEVER
from local_core.methods.default.mixture import Sample, softmax
from local_core.methods.default.resemblance import Resemblance
from local_core.methods.guide import Guide
from local_core.model.examples import Examples, find_conflicts
from local_core.model.filing import Release
from local_core.model.memory import Rows
from local_core.model.model import Model
from local_core.model.numbering import ASIDE
from local_core.model.subtopics import with_a_subtopic_in_each
from local_core.model.table import GUIDED
from local_core.steering.relearning import Relearning, require_memory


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
        documents, lesson = Sample(known.features, len(known.targets), weight=known.weight), known.lesson()
        log_odds = log_odds_of(lesson.model(known.memberships), documents).astype(np.float32)
        rows = np.flatnonzero(np.isin(known.block.keys, block.keys))
        leanings = pulls(documents, log_odds, known.clusters, rows)
        leanings[rows] = NEVER * (1 - known.memberships[rows])
        memberships = lesson.refine(softmax(log_odds + leanings), MOVE_SWEEPS, leanings)
        return known.taught(model, lesson, memberships), Release(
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
        is_guided, lesson = np.isin(known.targets, numbers), known.lesson()
        anchors = known.anchors.take(np.flatnonzero(is_guided[known.anchors.clusters]))
        if not len(anchors.clusters):
            return model, Release(numbers)
        resemblance = Resemblance(known.features, known.weight)
        guess = first_guess(resemblance, anchors, len(is_guided))
        is_own = known.memberships > 0
        start = np.where(is_own, np.maximum(guess, STAYING), np.where(is_guided, guess, NEVER))
        leanings = np.where(is_own | is_guided, 0, NEVER).astype(np.float32)
        memberships = grow(lesson, softmax(TRUST * start.astype(np.float32)), resemblance, anchors, leanings)
        return known.taught(model, lesson, memberships), Release(numbers)
