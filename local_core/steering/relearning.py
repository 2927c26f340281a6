"""Make one new rule for all of a model's topics, from the documents that it remembers."""

from dataclasses import replace

import numpy as np

from local_core.data.blocks import Block
from local_core.data.vocabulary import Vocabulary
from local_core.errors import InputError
from local_core.methods.default.constraints import Anchors, ConstrainedFit
from local_core.methods.default.fit import relearn_subtopics
from local_core.methods.default.method import calibrate
from local_core.methods.default.mixture import FoldedSample, one_hot
from local_core.methods.default.starts import vector_weight
from local_core.methods.registry import METHODS
from local_core.topics.examples import example_keys
from local_core.topics.memory import Rows
from local_core.topics.model import Model
from local_core.topics.numbering import ASIDE
from local_core.topics.repeats import REPEATED
from local_core.topics.rule import Divider, Rule


def require_learning(method: str, purpose: str) -> None:
    if not METHODS[method].learns:
        raise InputError(f"Only the default method can {purpose}, not {method}.")


def require_memory(model: Model, purpose: str) -> Rows:
    require_learning(model.method, purpose)
    if model.memory is None:
        raise InputError(
            f"A model of release 0.1.0 cannot {purpose} until it has met its documents again. "
            "Run once: peakmeans edit MODEL INPUT... -o FOLDER"
        )
    return model.memory


class Relearning:
    """Some documents, each in the cluster that stands for its topic. A merged topic keeps a cluster for each part."""

    def __init__(self, model: Model, block: Block, vocabulary: Vocabulary) -> None:
        self._model, self._vocabulary = model, vocabulary
        # Copies, and single documents that were set aside, go by their keys. No rule should lead others after them.
        of_copies = np.flatnonzero(np.array(model.topics.origins) == REPEATED)
        if model.examples:
            aside = model.examples.rows.keys[model.examples.topics == ASIDE]
            block = block.take(np.flatnonzero(~np.isin(example_keys(block), aside)))
        verdict = model.place(block)
        kept = np.flatnonzero(~model.repeats.holds(block) & ~np.isin(verdict.labels, of_copies))
        usable, self.features = vocabulary.features(block.take(kept))
        rows = kept[usable]
        self.block, self.weight = block.take(rows), vector_weight(self.features)
        self.topics, self.parts = verdict.labels[rows], verdict.parts[rows]
        codes, self.anchors = self._codes(self.block, self.topics), Anchors.none(self.features)
        if model.examples:
            examples = model.examples.take(np.flatnonzero(~np.isin(model.examples.topics, [*of_copies, ASIDE])))
            coded = replace(examples, topics=self._codes(examples.rows.block, examples.topics))
            self.anchors = Anchors.of(coded, vocabulary, self.features)
        known = np.union1d(codes[self.topics >= 0], self.anchors.clusters)
        self.clusters = np.where(self.topics >= 0, np.searchsorted(known, codes), -1)
        self.anchors.clusters = np.searchsorted(known, self.anchors.clusters)
        first = model.rules[0].targets
        self.targets = np.where(known < len(first), first[known.clip(max=len(first) - 1)], known - len(first))
        """Each cluster's topic."""

    def _codes(self, block: Block, topics: np.ndarray) -> np.ndarray:
        """The best cluster of the first rule that leads to each row's topic, or else a number beyond those."""
        rule = self._model.rules[0]
        leads_there = (rule.targets == topics[:, None]) & (topics >= 0)[:, None]
        strengths = rule.judge(block, *rule.vocabulary.features(block)).strengths
        return np.where(
            leads_there.any(axis=1), (leads_there * (1 + strengths)).argmax(axis=1), len(rule.targets) + topics
        )

    @property
    def memberships(self) -> np.ndarray:
        return one_hot(self.clusters, len(self.targets))

    def constrained(self) -> ConstrainedFit:
        return ConstrainedFit(self.features, self.anchors, len(self.targets), self.weight)

    def taught(self, model: Model, constrained: ConstrainedFit, memberships: np.ndarray) -> Model:
        """`model` has the tables of all topics and subtopics. It gets the rule that these memberships give."""
        classifier = calibrate(
            constrained.model(memberships), FoldedSample(self.features, 1, folds=1, weight=self.weight)
        )[0]
        rule = Rule(self._vocabulary, classifier, self.targets)
        if model.subtopics is not None:
            clusters, parents = memberships.argmax(axis=1), np.append(model.subtopics.parents, -1)
            rule.dividers = [
                None if topic == ASIDE else self._divider(clusters == cluster, parents == topic)
                for cluster, topic in enumerate(self.targets)
            ]
        return replace(model, rules=[rule])

    def _divider(self, is_inside: np.ndarray, is_own_subtopic: np.ndarray) -> Divider:
        rows = np.flatnonzero(is_inside & is_own_subtopic[self.parts])
        subtopics, labels = np.unique(self.parts[rows], return_inverse=True)
        if not len(rows):  # With one subtopic to choose from, any document will do to learn it.
            rows, labels, subtopics = np.arange(1), np.arange(1), np.flatnonzero(is_own_subtopic)[:1]
        return Divider(*relearn_subtopics(self.features[rows], labels, self.weight), subtopics)
