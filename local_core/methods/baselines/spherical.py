"""MCSKM and spherical k-means from random starts."""

import warnings
from dataclasses import KW_ONLY, dataclass, replace

import numpy as np

from local_core.arrays.rows import unit_points
from local_core.engine.stage import DataSet
from local_core.methods.base import Corpus, Fit, Method
from local_core.methods.baselines.euclidean import random_starts
from local_core.methods.dpmcskm.method import MultiClusterMethod
from local_core.methods.dpmcskm.peak_stages import Normalise
from local_core.methods.dpmcskm.similarity import ONE, UnitRows, similarities
from local_core.methods.parameters import passes, seed, starts


@dataclass(repr=False, eq=False)
class Mcskm(MultiClusterMethod):
    name = "mcskm"

    _: KW_ONLY
    n_init: int = starts()
    random_state: int = seed()

    def fit_corpus(self, corpus: Corpus) -> Fit:
        rows = corpus.engine.transform("normalise", Normalise(corpus.vocabulary), corpus.data)
        points = unit_points(corpus.sample.points(corpus.vocabulary.idf))
        starts = random_starts(points, self.n_clusters or 1, self.n_init, self.random_state)
        runs = (self._run(corpus, rows, points[start].toarray()) for start in starts)
        fit, complaints = max(runs, key=lambda run: run[0].details["objective"])
        for complaint in complaints:
            warnings.warn(complaint.message, stacklevel=2)
        return fit

    def _run(
        self, corpus: Corpus, rows: DataSet[UnitRows], centres: np.ndarray
    ) -> tuple[Fit, list[warnings.WarningMessage]]:
        """Warnings are held back, since only those of the best start concern the user."""
        with warnings.catch_warnings(record=True) as complaints:
            warnings.simplefilter("always")
            fit = self.iterate(corpus, rows, centres)
        found = fit.classifier.centres
        total = sum(int(similarities(block.rows, found).max(axis=1).sum(dtype=np.int64)) for block in rows)
        return replace(fit, details={"objective": total / ONE}), complaints


@dataclass(repr=False, eq=False)
class Spherical(Method):
    name = "spherical"

    _: KW_ONLY
    max_iter: int = passes(100)
    n_init: int = starts()
    random_state: int = seed()

    def fit_corpus(self, corpus: Corpus) -> Fit:
        return Mcskm(**self.parameters(), mac=1).fit_corpus(corpus)
