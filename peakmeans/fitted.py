"""A fitted model as Python users meet it. The estimators are this, with parameters and `fit`."""

import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any, Self

import numpy as np

from local_core import pipeline
from local_core.engine.machine import Machine
from local_core.engine.stage import Columns
from local_core.run import Run
from local_core.steering.changes import Changes, apply
from local_core.steering.rereading import redescribe, reread
from local_core.steering.update import add_batch
from local_core.topics import editing
from local_core.topics.labelling import Label, verdict_columns
from local_core.topics.model import Model
from local_core.topics.numbering import renumbered, without_aside
from local_core.topics.subtopics import subtopic_numbers
from local_core.topics.table import subtopic_rows
from local_core.topics.tree import topic_tree
from local_core.topics.verdict import Judgement
from peakmeans.exports.model_file import save_model
from peakmeans.readers.guides import GuideText
from peakmeans.readers.inputs import Input

_ROW_ATTRIBUTES = ("labels_", "scores_", "also_", "subtopic_labels_")


class FittedModel:
    """Labels new documents, and is edited and saved. `X` is texts or a matrix; `vectors` go beside texts."""

    outliers: bool
    n_jobs: int | None = None

    @classmethod
    def of(cls, model: Model, assignments: Iterable[Columns]) -> "FittedModel":
        fitted = FittedModel()
        fitted.outliers = model.outliers
        return fitted._adopt(model, assignments)

    def predict(self, X: Any, vectors: Any = None) -> np.ndarray:
        """The cluster of each document; -1 if it has no term of the vocabulary."""
        return np.concatenate([np.empty(0, int), *(verdict.labels for verdict in self._judge(X, vectors))])

    def transform(self, X: Any, vectors: Any = None) -> np.ndarray:
        """Documents by topics: how strongly each belongs to each. The entry of its own cluster is its score."""
        parts = [verdict.strengths for verdict in self._judge(X, vectors)]
        return np.concatenate([np.empty((0, self.n_clusters_)), *parts])

    def assign(self, X: Any, vectors: Any = None) -> dict[str, Any]:
        """The columns `cluster`, `score`, `also`, `unfamiliar` and any `subtopic`, ready for a data frame."""
        return _joined(map(verdict_columns, self._judge(X, vectors)), self.model_)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the same `model.npz` as the command line."""
        save_model(self._fitted(), path)

    def rename(self, names: Mapping[int, str]) -> Self:
        """Name topics, as in ``rename({0: "Delivery"})``."""
        return self._adopt(editing.rename(self._fitted(), names))

    def merge(self, *groups: Iterable[int | str]) -> Self:
        """Make one topic of each group of cluster numbers or names."""
        return self._renumber(editing.numbers_after_merging(self._fitted(), map(self._numbers, groups)))

    def coarsen(self, n_clusters: int) -> Self:
        """Merge along the topic tree until `n_clusters` topics are left."""
        return self._renumber(editing.numbers_after_coarsening(self._fitted(), n_clusters))

    def drop(self, *clusters: int | str) -> Self:
        """Set junk topics aside: their documents get -1, now and later. The other numbers close up."""
        return self._renumber(editing.numbers_after_dropping(self.n_clusters_, np.array(self._numbers(clusters))))

    def split(self, cluster: int, X: Any, n_clusters: int | None = 2, vectors: Any = None) -> Self:
        """Divide one topic by its documents among `X`, which the fitted attributes then describe."""
        return self._change(Changes(split={cluster: n_clusters}), X, vectors)

    def move(self, moves: Mapping[int, int | str], X: Any, vectors: Any = None) -> Self:
        """Put documents, by their places in `X`, into other topics for good. Like documents follow them."""
        return self._change(Changes(moves={str(place): topic for place, topic in moves.items()}), X, vectors)

    def add_guide(self, guide: Any, X: Any, vectors: Any = None) -> Self:
        """Add topics of your own, or examples for topics that have those names. `X` are the fitted documents."""
        return self._change(Changes(guide=GuideText.of(guide)), X, vectors)

    def update(self, X: Any, vectors: Any = None) -> Self:
        """Add documents. Old topics keep their numbers, and `labels_` gains the new rows. `news_` says what changed."""
        model, machine = self._fitted(), self._machine(X, vectors)
        if (added := add_batch(machine, Run.of(model))) is None:
            self.news_ = None
            return self
        run, earlier = added[0], {name: vars(self).get(name) for name in _ROW_ATTRIBUTES}
        self._adopt(run.model, machine.label(Label(run.model), run.data or ()))
        for name, before in earlier.items():
            if before is not None:
                setattr(
                    self, name, before + vars(self)[name] if name == "also_" else np.append(before, vars(self)[name])
                )
            elif earlier["labels_"] is not None and name != "subtopic_labels_":
                delattr(self, name)
        self.news_ = run.news and run.news.record()
        return self

    def _numbers(self, topics: Iterable[int | str]) -> list[int]:
        return [editing.find_topic(topic, self._fitted().topics.names) for topic in topics]

    def _change(self, changes: Changes, X: Any, vectors: Any) -> Self:
        model, machine = self._fitted(), Machine(self._workers(), self._input(X, vectors).by_position().batches)
        data = reread(machine, model)
        run = apply(machine, redescribe(machine, data, model), changes)[0]
        if model.batches and changes.moves and run.model.batches is not model.batches:
            # `X` are only some documents, such as the one that is moved, and would describe the topics poorly.
            table = run.model.topics
            table.keywords[: model.n_clusters], table.titles[: model.n_clusters] = (
                model.topics.keywords,
                model.topics.titles,
            )
        run.model.batches = model.batches or run.model.batches
        return self._adopt(run.model, machine.label(Label(run.model), data))

    @property
    def tree_(self) -> np.ndarray:
        """One row for each join of two topics: their nodes, as in scipy's `linkage`, and its cost."""
        return topic_tree(self._fitted().topics)

    def _fitted(self) -> Model:
        """The model under today's `outliers`, so that what is saved predicts as this does."""
        return (
            self.model_ if self.outliers == self.model_.outliers else replace(self.model_, outliers=bool(self.outliers))
        )

    def _workers(self) -> int | None:
        return self.n_jobs if self.n_jobs and self.n_jobs > 0 else None

    def _input(self, X: Any, vectors: Any) -> Input:
        return Input.in_memory(X, vectors, self._fitted().reading)

    def _machine(self, X: Any, vectors: Any) -> Machine:
        return Machine(self._workers(), self._input(X, vectors).batches)

    def _judge(self, X: Any, vectors: Any) -> Iterator[Judgement]:
        model = self._fitted()
        return map(model.judge, self._machine(X, vectors).stream(pipeline.block_maker_of(model)))

    def _adopt(self, model: Model, assignments: Iterable[Columns] | None = None) -> Self:
        self.model_: Model = model
        self.n_clusters_, self.names_, self.sizes_ = model.n_clusters, model.topics.names, model.topics.sizes
        self.keywords_, self.titles_ = model.topics.keywords, model.topics.titles
        self.subtopics_ = subtopic_rows(model.subtopics) if model.subtopics else []
        if assignments is not None:
            columns = _joined(assignments, model)
            self.labels_, self.scores_, self.also_ = columns["cluster"], columns["score"], columns["also"]
            self.subtopic_labels_ = columns.get("subtopic")
        return self

    def _renumber(self, numbers: np.ndarray) -> Self:
        if hasattr(self, "labels_"):
            self.labels_ = without_aside(renumbered(self.labels_, numbers))
            if self.subtopic_labels_ is not None:
                parts = subtopic_numbers(self._fitted(), numbers)
                self.subtopic_labels_ = without_aside(renumbered(self.subtopic_labels_, parts))
        # These would need the documents again; `assign` gives them.
        for stale in ("scores_", "also_", "repeated_"):
            self.__dict__.pop(stale, None)
        return self._adopt(editing.renumber(self._fitted(), numbers))


def _joined(batches: Iterable[Columns], model: Model) -> dict[str, Any]:
    types = {"cluster": int, "score": float, "also": None, "unfamiliar": bool} | (
        {"subtopic": int} if model.subtopics else {}
    )
    joined: Columns = {name: [] for name in types}
    for batch in batches:
        for name, values in joined.items():
            values += batch[name]
    return {name: np.array(joined[name], kind) if kind else joined[name] for name, kind in types.items()}
