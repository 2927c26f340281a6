"""What makes a method a scikit-learn estimator."""

import dataclasses
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils.validation import check_is_fitted

from jobs.task.records import MAX_DOCUMENT_CHARACTERS, as_text, too_long
from local_core.data.blocks import Block
from local_core.data.documents import Documents, is_full
from local_core.engine.machine import BlockStore, Machine
from local_core.errors import InputError
from local_core.methods.base import Method
from local_core.model import editing
from local_core.model import keywords as profiles
from local_core.model.model import InputForm, Model
from local_core.model.verdict import Verdict
from local_core.pipeline import describe, fit_model, split_cluster
from local_core.text.analyzer import TermSettings
from peakmeans.intake import Intake, checked_matrix, matrix_form
from peakmeans.io.encoder import encoder_reference
from peakmeans.io.model_file import load_model, save_model


@dataclass(repr=False, eq=False)
class Clusterer(ClusterMixin, BaseEstimator, Method):
    """Takes texts, a sparse matrix or dense vectors. docs/python.md lists the parameters and the fitted attributes."""

    _: KW_ONLY
    stop_words: Sequence[str] = ()
    dictionary: Sequence[str] = ()
    segmenter: str = "rjieba"
    outliers: bool = False
    n_jobs: int | None = None

    def fit(self, X: Any, y: Any = None, vectors: Any = None) -> Self:
        """Find the topics. `vectors` are your own embeddings of the texts in `X`; `y` is ignored."""
        self.validate()
        for name in ("stop_words", "dictionary"):
            self.require(name, not isinstance(getattr(self, name), str), "a list of words")
        rows, vectors = _as_rows(X), _as_vectors(vectors)
        if isinstance(rows, list):
            terms = TermSettings.create(self.stop_words or (), self.dictionary or (), self.segmenter)
            encoder = encoder_reference(getattr(self, "encoder", None))
            form = InputForm(terms, encoder, None if vectors is None else vectors.shape[1])
        else:
            form = matrix_form(rows)
        intake = Intake(self._machine(), type(self), form, previews=False)
        data = intake.store(_blocks(intake, rows, vectors))
        outcome = fit_model(intake.machine, data, self, form, self.outliers)
        assert outcome.fit is not None
        self.n_iter_, self.choice_ = outcome.fit.n_iter, outcome.fit.choice
        self.decision_graph_, self.details_ = outcome.fit.peaks, outcome.fit.details
        return self._adopt(outcome.model, data)

    def predict(self, X: Any, vectors: Any = None) -> np.ndarray:
        """The cluster of each document; -1 if it has no term of the vocabulary."""
        return np.concatenate([np.empty(0, int), *(verdict.labels for verdict in self._judge(X, vectors))])

    def assign(self, X: Any, vectors: Any = None) -> dict[str, Any]:
        """The columns `cluster`, `score`, `also` and `unfamiliar`, ready for a data frame."""
        return _columns(self._judge(X, vectors))

    def save(self, path: str | os.PathLike[str]) -> None:
        save_model(self._fitted(), path)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "Clusterer":
        """Open a model that `save` or the command line wrote. It comes back as the estimator of its method."""
        from peakmeans.estimators import ESTIMATORS

        model = load_model(path)
        estimator = ESTIMATORS[model.method]().set_params(**model.parameters, outliers=model.outliers)
        if (terms := model.form.terms) is not None:
            estimator.set_params(stop_words=terms.stop_words, dictionary=terms.dictionary, segmenter=terms.segmenter)
        if model.form.encoder is not None:
            estimator.set_params(encoder=model.form.encoder)
        return estimator._adopt(model)

    def rename(self, names: Mapping[int, str]) -> Self:
        return self._adopt(editing.rename(self._fitted(), names))

    def merge(self, *groups: Iterable[int]) -> Self:
        """Make one topic of each group of cluster numbers."""
        return self._regroup(editing.merge(self._fitted(), groups))

    def coarsen(self, n_clusters: int) -> Self:
        """Merge along the topic tree until `n_clusters` topics are left."""
        return self._regroup(editing.coarsen(self._fitted(), n_clusters))

    def split(self, cluster: int, X: Any, n_clusters: int | None = 2, vectors: Any = None) -> Self:
        """Divide one topic by its documents among `X`, which the fitted attributes then describe."""
        intake = Intake.for_model(self._machine(), self._fitted(), previews=False, for_fitting=True)
        data = intake.store(_blocks(intake, _as_rows(X), _as_vectors(vectors)))
        model = split_cluster(intake.machine, data, self.model_, cluster, n_clusters)
        return self._adopt(describe(intake.machine, data, model).model, data)

    @property
    def tree_(self) -> np.ndarray:
        return profiles.topic_tree(profiles.profiles_of(self._fitted()))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.string = True
        return tags

    def _machine(self) -> Machine:
        return Machine(self.n_jobs if self.n_jobs and self.n_jobs > 0 else None)

    def _fitted(self) -> Model:
        check_is_fitted(self, "model_")
        return self.model_

    def _judge(self, X: Any, vectors: Any) -> Iterator[Verdict]:
        model = dataclasses.replace(self._fitted(), outliers=self.outliers)
        intake = Intake.for_model(self._machine(), model, previews=False)
        return map(model.judge, _blocks(intake, _as_rows(X), _as_vectors(vectors)))

    def _adopt(self, model: Model, data: BlockStore | None = None) -> Self:
        self.model_ = model
        self.n_clusters_, self.names_, self.keywords_ = model.n_clusters, model.names, profiles.keywords(model)
        self.sizes_ = profiles.profiles_of(model).sizes
        if data is not None:
            self.labels_, self.scores_, self.also_, _ = _columns(map(model.judge, data)).values()
        return self

    def _regroup(self, model: Model) -> Self:
        if hasattr(self, "labels_"):
            self.labels_ = np.append(model.edits[-1].numbers, -1)[self.labels_]  # type: ignore[union-attr]
        # These would need the documents again; `assign` gives them.
        for stale in ("scores_", "also_"):
            self.__dict__.pop(stale, None)
        return self._adopt(model)


def _as_rows(X: Any) -> Any:
    """A list of texts, or a checked matrix."""
    if isinstance(X, str | bytes | os.PathLike):
        raise InputError("X must be a list of texts, not one string or a path.")
    if not sparse.issparse(X) and getattr(X, "ndim", 1) == 1:
        X = list(X)
        if (
            not X
            or any(isinstance(item, str | bytes) for item in X)
            or all(item is None or item is np.nan for item in X)
        ):
            return [_text(item, position) for position, item in enumerate(X)]
    return checked_matrix(X, "X")


def _text(item: Any, position: int) -> str:
    if isinstance(item, bytes):
        raise InputError(f"X[{position}] is bytes. Decode it first.")
    text = as_text(str(item))  # None, NaN and pandas' NA all read as missing values.
    if len(text) > MAX_DOCUMENT_CHARACTERS:
        raise too_long(f"X[{position}]")
    return text


def _as_vectors(vectors: Any) -> np.ndarray | None:
    return None if vectors is None else checked_matrix(np.asarray(vectors), "vectors")


def _blocks(intake: Intake, rows: Any, vectors: np.ndarray | None) -> Iterator[Block]:
    if isinstance(rows, list):
        return intake.from_text(_batches(rows), vectors)
    if vectors is not None:
        raise InputError("vectors go beside texts. To cluster them alone, give them as X.")
    return intake.from_matrix(rows)


def _batches(texts: list[str]) -> Iterator[Documents]:
    start = characters = 0
    for end, text in enumerate(texts, 1):
        characters += len(text)
        if is_full(end - start, characters) or end == len(texts):
            yield Documents([""] * (end - start), [""] * (end - start), texts[start:end])
            start, characters = end, 0


def _columns(verdicts: Iterable[Verdict]) -> dict[str, Any]:
    labels, scores, also, unfamiliar = [np.empty(0, int)], [np.empty(0)], [], [np.empty(0, bool)]
    for verdict in verdicts:
        labels.append(verdict.labels)
        scores.append(verdict.scores)
        also += verdict.other_clusters()
        unfamiliar.append(verdict.unfamiliar)
    joined = np.concatenate
    return {"cluster": joined(labels), "score": joined(scores), "also": also, "unfamiliar": joined(unfamiliar)}
