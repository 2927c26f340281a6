"""The frozen model: a table of topics, and the rules that send a document to one of them."""

import functools
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from local_core.data.block_maker import InputForm
from local_core.data.blocks import Block
from local_core.data.features import Features
from local_core.data.vocabulary import Vocabulary
from local_core.model.repeats import Repeats
from local_core.model.rule import Rule
from local_core.model.table import TopicTable
from local_core.model.verdict import Judgement, Verdict
from local_core.text.spellings import Lexicon


@dataclass
class Model:
    method: str
    parameters: dict[str, Any]
    form: InputForm
    rules: list[Rule]
    """Every document meets the first. Each of the others divides a topic that was split."""
    topics: TopicTable
    strengths_add: bool
    """See `Method.strengths_add`."""
    outliers: bool = False
    """Give -1 to documents that fit no topic."""
    reading: dict[str, Any] = field(default_factory=dict)
    """How the caller read the documents. It is only kept here."""
    no_text: bool = False
    """The user wants no document text in any output, now or later."""
    repeats: Repeats = field(default_factory=Repeats.none)
    """These messages go to their topics whatever the rules say."""
    subtopics: TopicTable | None = None
    """Their parents are the topics that they lie in."""

    @property
    def n_clusters(self) -> int:
        return len(self.topics)

    @property
    def vocabulary(self) -> Vocabulary:
        """The columns of the topics' sums."""
        return self.rules[0].vocabulary

    @functools.cached_property
    def lexicon(self) -> Lexicon | None:
        parts = [(found.word_keys, found.term_keys) for rule in self.rules if (found := rule.vocabulary.lexicon)]
        return Lexicon.of(*map(np.concatenate, zip(*parts, strict=True))) if len(parts) > 1 else self.vocabulary.lexicon

    def judge(self, block: Block, found: tuple[np.ndarray, Features] | None = None) -> Judgement:
        """A verdict on every row; -1 if it has no known term. `found` are the block's features, if they are at hand."""
        found = found or self.vocabulary.features(block)
        first = self.rules[0].judge(block, *found)
        subtopics = None if self.subtopics is None else self.rules[0].subtopics(first.labels, *found)
        # Topics have the first columns, and rule r the r-th from the end, so that a target is a column's index.
        shape = len(block), self.n_clusters + len(self.rules) - 1
        strengths, members = np.full(shape, 0 if self.strengths_add else -np.inf, float), np.zeros(shape, bool)
        is_placed = first.labels >= 0
        places = self.rules[0].targets[first.labels]
        self._pass_on(self.rules[0].targets, first, strengths, members)
        for number, rule in enumerate(self.rules[1:], 1):
            found = rule.vocabulary.features(block)
            part, is_here = rule.judge(block, *found), is_placed & (places == -number)
            if subtopics is not None:
                subtopics[is_here] = rule.subtopics(np.where(is_here, part.labels, -1), *found)[is_here]
            # A document for which the divided topic is only a second one joins only its best part.
            joins = (part.labels[:, None] == np.arange(len(rule.targets))) | (part.members & is_here[:, None])
            part = replace(
                part, strengths=strengths[:, [-number]] * part.strengths, members=members[:, [-number]] & joins
            )
            self._pass_on(rule.targets, part, strengths, members)
            places[is_here] = rule.targets[part.labels[is_here]]
        labels = np.where(is_placed & ~(first.unfamiliar & self.outliers), places, -1)
        subtopics = None if subtopics is None else np.where(labels < 0, -1, subtopics)
        topics = slice(self.n_clusters)
        verdict = Judgement(labels, strengths[:, topics], members[:, topics], first.unfamiliar, subtopics)
        return self.repeats.overrule(block, verdict)

    def _pass_on(self, targets: np.ndarray, verdict: Verdict, strengths: np.ndarray, members: np.ndarray) -> None:
        """Add each cluster's strengths and members to those of its target."""
        order = np.argsort(targets, kind="stable")
        columns, starts = np.unique(targets[order], return_index=True)
        combine = np.add if self.strengths_add else np.maximum
        gained = combine.reduceat(verdict.strengths[:, order], starts, axis=1)
        strengths[:, columns] = np.minimum(combine(strengths[:, columns], gained), 1)
        members[:, columns] |= np.logical_or.reduceat(verdict.members[:, order], starts, axis=1)
