"""DPMCSKM as published: density peaks choose the starting centres of multi-cluster spherical k-means."""

from dataclasses import KW_ONLY, dataclass, replace
from typing import Any

import numpy as np

from local_core.methods.base import Corpus, Fit, Method
from local_core.methods.dpmcskm.mcskm import SphericalCentres, run_mcskm
from local_core.methods.dpmcskm.peak_stages import Normalise, find_peaks
from local_core.methods.dpmcskm.similarity import ONE


@dataclass(repr=False, eq=False)
class MultiClusterMethod(Method):
    """What the methods that end in MCSKM share."""

    _: KW_ONLY
    srl: float = 0.1
    mac: int = 2
    max_iter: int = 100

    def validate(self) -> None:
        super().validate()
        self.require("srl", 0 <= self.srl < 1, "at least 0 and below 1")
        self.require_count("mac")
        self.require_count("max_iter")

    def iterate(self, corpus: Corpus, rows: Any, centres: np.ndarray) -> Fit:
        rule, n_iter = run_mcskm(corpus.engine, rows, SphericalCentres(centres, self.mac, self.srl), self.max_iter)
        return Fit(replace(rule, idf=None if corpus.vocabulary.words is None else corpus.vocabulary.idf), n_iter)


@dataclass(repr=False, eq=False)
class Dpmcskm(MultiClusterMethod):
    name = "dpmcskm"
    runs_on_cluster = True
    most_documents = 200_000

    _: KW_ONLY
    sigma: float = 0.06

    def validate(self) -> None:
        super().validate()
        self.require("sigma", 0 < self.sigma < 1, "between 0 and 1")

    def sample_limit(self) -> int:
        # It serves only to see that the vocabulary leaves enough distinct rows.
        return 1000 + 10 * (self.n_clusters or 0)

    def fit_corpus(self, corpus: Corpus) -> Fit:
        rows = corpus.engine.transform("normalise", Normalise(corpus.vocabulary), corpus.data)
        peaks = find_peaks(corpus.engine, rows, self.n_clusters or 1, self.sigma)
        fit = self.iterate(corpus, rows, peaks.centres)
        return replace(fit, peaks=peaks.graph, details={"cutoff": peaks.cutoff / ONE})
