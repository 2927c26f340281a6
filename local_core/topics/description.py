"""Put a model's topics into words, after the last pass over the documents."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from local_core.arrays import adding_matrix
from local_core.data.block_maker import PREVIEW_LENGTH
from local_core.topics.keywords import other_phrases, with_keywords
from local_core.topics.mentions import count_mentions
from local_core.topics.model import Model
from local_core.topics.summary import Showcase

_LEAST_SHARE = 0.03
"""A word that no preview has could be a keyword only if this share of some topic's documents have it."""


def describe(model: Model, holders: sparse.csr_array, showcase: Showcase) -> tuple[Model, list[list[str]]]:
    """The model with keywords and titles, and each topic's other phrases.

    `holders` counts the documents of each subtopic, or else of each topic, that hold each term. The model then
    forgets how its terms are spelled.
    """
    table, settings, spellings = model.topics, model.form.terms, model.vocabulary.words
    if settings is None:
        return model, [[] for _ in table.names]
    join = adding_matrix(model.subtopics.parents if model.subtopics else np.arange(len(table)), len(table))
    entries = (join @ holders).tocoo()
    common = np.unique(entries.col[entries.data >= _LEAST_SHARE * table.distinct[entries.row]])
    known = [spellings[term] for term in common] if spellings else table.expressions
    texts = [text[:PREVIEW_LENGTH] for text in showcase.documents.texts]
    expressions, mentions = count_mentions(settings, model.vocabulary, holders, texts, showcase.parts, known)
    subtopics = model.subtopics and with_keywords(replace(model.subtopics, expressions=expressions, mentions=mentions))
    table = replace(table, expressions=expressions, mentions=join @ mentions)
    described = with_keywords(table)
    rules = [rule.without_spellings() for rule in model.rules]
    return replace(model, rules=rules, topics=described, subtopics=subtopics), other_phrases(table, described.keywords)
