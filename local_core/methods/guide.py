"""The user's own topics, each given by keywords or examples."""

from dataclasses import dataclass, replace

import numpy as np

from local_core.data.blocks import Block
from local_core.data.vocabulary import Vocabulary
from local_core.errors import warn
from local_core.text.pieces import character_keys
from local_core.topics.pins import Examples, find_conflicts

_MOST_NAMED = 5


@dataclass
class Guide:
    names: list[str]
    rows: Block
    """Its `documents.rows` say where each row stands in the guide."""
    topics: np.ndarray
    """For each row, the place of its topic's name."""

    def __post_init__(self) -> None:
        for row, other in find_conflicts(self.rows, self.topics):
            one, two = (f'"{self.names[self.topics[at]]}" ({self.rows.documents.rows[at]})' for at in (other, row))
            warn(f"The guide gives the same words to {one} and to {two}. They count only for the first.")

    def examples(self, nodes: np.ndarray | None = None) -> Examples:
        """`nodes` are those of its topics in a model. Without them, they are the first."""
        topics = self.topics if nodes is None else nodes[self.topics]
        return Examples.of(self.rows, topics, np.ones(len(topics), bool))

    def warn_of_idle_rows(self, vocabulary: Vocabulary) -> None:
        is_idle = ~has_a_match(self.rows, vocabulary)
        documents = self.rows.documents
        rows = [f'{documents.rows[at]} ("{documents.texts[at][:40]}")' for at in np.flatnonzero(is_idle)]
        has_word = has_a_match(replace(self.rows, vectors=None), vocabulary)
        for topic in np.setdiff1d(self.topics[~is_idle], self.topics[has_word]):
            warn(f'No document has a word of "{self.names[topic]}", so it gets the nearest in meaning. Check it.')
        if rows:
            more = f" and {len(rows) - _MOST_NAMED} more" if len(rows) > _MOST_NAMED else ""
            warn(f"These rows of the guide match no document: {', '.join(rows[:_MOST_NAMED])}{more}.")


def has_a_match(rows: Block, vocabulary: Vocabulary) -> np.ndarray:
    """Whether each row of a guide shares a word with the documents, or has an encoder's vector.

    The characters of a Chinese word are no match for it: 飞碟 is not found in 飞机.
    """
    is_known, is_word = np.isin(rows.terms, vocabulary.terms), ~np.isin(rows.terms, character_keys())
    n_known, n_words, n_known_words = (rows.counts @ kind for kind in (is_known, is_word, is_known & is_word))
    has_match = np.where(n_words > 0, n_known_words, n_known) > 0
    return has_match if rows.vectors is None else has_match | rows.vectors.any(axis=1)


def warn_of_empty_topics(names: list[str], sizes: np.ndarray) -> None:
    for name, size in zip(names, sizes, strict=True):
        if not size:
            warn(f'The guided topic "{name}" has no documents. Give it words that the documents use.')
