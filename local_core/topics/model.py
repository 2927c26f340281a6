"""The frozen model: a table of topics, and the rules that send a document to one of them."""

import functools
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from local_core.arrays import find_keys
from local_core.data.block_maker import InputForm
from local_core.data.blocks import Block
from local_core.data.vocabulary import Features, Vocabulary
from local_core.text.spellings import Lexicon
from local_core.topics.batches import Batch
from local_core.topics.examples import Examples
from local_core.topics.filing import Filed, Release
from local_core.topics.memory import Rows
from local_core.topics.numbering import ASIDE
from local_core.topics.repeats import Repeats
from local_core.topics.rule import Rule
from local_core.topics.table import TopicTable
from local_core.topics.verdict import Judgement, Verdict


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
    filed: Filed = field(default_factory=Filed.none)
    examples: Examples | None = None
    memory: Rows | None = None
    """Only the default method has one."""
    batches: list[Batch] = field(default_factory=list)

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

    def for_workers(self) -> "Model":
        """Without what it needs only to learn."""
        return replace(self, memory=None, batches=[])

    def judge(self, block: Block) -> Judgement:
        """A verdict on every row; -1 if it has no known term."""
        return self.settled(self.place(block))

    def place(
        self, block: Block, found: tuple[np.ndarray, Features] | None = None, release: Release | None = None
    ) -> Judgement:
        """Where each row belongs, before any is set aside. `found` are the block's features, if they are at hand."""
        verdict = self._by_rules(block, found or self.vocabulary.features(block))
        self.repeats.overrule(block, verdict)
        self.filed.overrule(block, verdict, release)
        if self.examples:
            self.examples.overrule(block, verdict)
        self._mend_subtopics(block, verdict)
        return verdict

    def settled(self, verdict: Judgement) -> Judgement:
        """With -1 for the documents of dropped topics, and for outliers if the user wants that."""
        is_out = (verdict.labels < 0) | (verdict.labels == ASIDE) | (verdict.unfamiliar & self.outliers)
        subtopics = None if verdict.subtopics is None else np.where(is_out, -1, verdict.subtopics)
        return replace(verdict, labels=np.where(is_out, -1, verdict.labels), subtopics=subtopics)

    def _mend_subtopics(self, block: Block, verdict: Judgement) -> None:
        """Give each row that was put into another topic than the rules chose a subtopic of that one."""
        if self.subtopics is None or verdict.subtopics is None:
            return
        parents = np.append(self.subtopics.parents, -1)
        is_astray = (parents[verdict.subtopics] != verdict.labels) & (verdict.labels >= 0) & (verdict.labels != ASIDE)
        for topic in np.unique(verdict.labels[is_astray]):
            rows = np.flatnonzero(is_astray & (verdict.labels == topic))
            verdict.subtopics[rows] = np.flatnonzero(parents == topic)[0]
            if rule := next((rule for rule in self.rules if topic in rule.targets), None):
                clusters = np.full(len(rows), np.flatnonzero(rule.targets == topic)[0])
                verdict.subtopics[rows] = rule.subtopics(clusters, *rule.vocabulary.features(block.take(rows)))

    def _by_rules(self, block: Block, found: tuple[np.ndarray, Features]) -> Judgement:
        first = self.rules[0].judge(block, *found)
        is_open = ~find_keys(block.keys, self.filed.keys)[1]  # A filed document has its subtopic.
        subtopics = (
            None if self.subtopics is None else self.rules[0].subtopics(np.where(is_open, first.labels, -1), *found)
        )
        # Topics have the first columns, then comes one for all that is set aside, and rule r has the r-th from the end.
        shape = len(block), self.n_clusters + len(self.rules)
        strengths, members = np.full(shape, 0 if self.strengths_add else -np.inf, float), np.zeros(shape, bool)
        is_placed = first.labels >= 0
        places = self.rules[0].targets[first.labels]
        self._pass_on(self.rules[0].targets, first, strengths, members)
        for number, rule in enumerate(self.rules[1:], 1):
            found = rule.vocabulary.features(block)
            part, is_here = rule.judge(block, *found), is_placed & (places == -number)
            if subtopics is not None:
                subtopics[is_here] = rule.subtopics(np.where(is_here & is_open, part.labels, -1), *found)[is_here]
            # A document for which the divided topic is only a second one joins only its best part.
            joins = (part.labels[:, None] == np.arange(len(rule.targets))) | (part.members & is_here[:, None])
            part = replace(
                part, strengths=strengths[:, [-number]] * part.strengths, members=members[:, [-number]] & joins
            )
            self._pass_on(rule.targets, part, strengths, members)
            places[is_here] = rule.targets[part.labels[is_here]]
        labels, topics = np.where(is_placed, places, -1), slice(self.n_clusters)
        return Judgement(labels, strengths[:, topics], members[:, topics], first.unfamiliar, subtopics)

    def _pass_on(self, targets: np.ndarray, verdict: Verdict, strengths: np.ndarray, members: np.ndarray) -> None:
        """Add each cluster's strengths and members to those of its target."""
        order = np.argsort(targets, kind="stable")
        columns, starts = np.unique(targets[order].clip(max=self.n_clusters), return_index=True)
        combine = np.add if self.strengths_add else np.maximum
        gained = combine.reduceat(verdict.strengths[:, order], starts, axis=1)
        strengths[:, columns] = np.minimum(combine(strengths[:, columns], gained), 1)
        members[:, columns] |= np.logical_or.reduceat(verdict.members[:, order], starts, axis=1)
