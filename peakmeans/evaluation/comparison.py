"""Run methods on documents whose classes are known, and sum up their scores."""

import dataclasses
import statistics
import time
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from local_core.engine.machine import BlockStore, Machine
from local_core.errors import PeakMeansWarning
from local_core.methods.base import Method
from local_core.methods.corpus import gather_corpus
from local_core.model.model import InputForm, Model
from peakmeans.evaluation.metrics import OVERALL, Evaluation, evaluate

MEASURES = (*OVERALL, "clusters", "unassigned", "iterations", "seconds")


def stand_in(with_word_order: bool, with_origin: bool = False) -> type[Method]:
    """A method to prepare the input for, on behalf of several. It has none of their size limits."""

    class AnyMethod(Method):
        name = "any method"
        needs_word_order, zero_is_a_point = with_word_order, with_origin

    return AnyMethod


@dataclass
class Run:
    seed: int | None
    labels: np.ndarray
    evaluation: Evaluation
    measures: dict[str, float]
    warnings: list[str]


def run_method(machine: Machine, data: BlockStore, method: Method, truth: Sequence[str], n_seeds: int = 1) -> list[Run]:
    """One run, or one for each seed if the method is random. Documents whose class is empty are not scored."""
    classes = np.array(truth, object)
    is_known = classes != ""
    start = time.perf_counter()
    corpus = gather_corpus(machine, data, method)
    gathering = time.perf_counter() - start
    first = getattr(method, "random_state", None)
    runs = []
    for seed in [None] if first is None else range(first, first + n_seeds):
        changes: dict[str, Any] = {} if seed is None else {"random_state": seed}
        start = time.perf_counter()
        with warnings.catch_warnings(record=True) as complaints:
            warnings.simplefilter("always", PeakMeansWarning)
            fit = dataclasses.replace(method, **changes).fit_corpus(corpus)
        model = Model(method.name, {}, InputForm(), corpus.vocabulary, fit.classifier)
        labels = np.concatenate([model.judge(block).labels for block in data])
        seconds = gathering + time.perf_counter() - start
        evaluation = evaluate(classes[is_known], labels[is_known])
        facts = len(np.unique(labels[labels >= 0])), int((labels < 0).sum()), fit.n_iter, seconds
        measures = dict(zip(MEASURES, (*evaluation.overall.values(), *facts), strict=True))
        runs.append(Run(seed, labels, evaluation, measures, [str(complaint.message) for complaint in complaints]))
    return runs


@dataclass
class Standing:
    """One method's result. It has no runs if it could not run, and the note says why."""

    method: str
    runs: list[Run]
    note: str = ""

    def mean(self, measure: str) -> float:
        return statistics.fmean(run.measures[measure] for run in self.runs)

    def spread(self, measure: str) -> float | None:
        """The sample standard deviation over the seeds, if there are several."""
        return statistics.stdev(run.measures[measure] for run in self.runs) if len(self.runs) > 1 else None

    def row(self) -> dict[str, Any]:
        figures = {
            name + suffix: None if not self.runs or (value := figure(name)) is None else round(value, 4)
            for name in MEASURES
            for suffix, figure in (("", self.mean), ("_sd", self.spread))
        }
        return {"method": self.method, "runs": len(self.runs), **figures, "note": self.note}
