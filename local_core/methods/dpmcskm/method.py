"""DPMCSKM as published: density peaks choose the starting centres of multi-cluster spherical k-means."""

from dataclasses import dataclass, replace

import numpy as np

from local_core.data.vocabulary import Features
from local_core.engine.stage import DataSet
from local_core.methods.base import COUNT, SHARE, Corpus, Fit, Method, Range, parameter, passes
from local_core.methods.dpmcskm.mcskm import ONE, SphericalCentres, UnitRows, run_mcskm
from local_core.methods.dpmcskm.peak_stages import Normalise, find_peaks

_BELOW_ONE = Range("at least 0 and below 1", lambda value: 0 <= value < 1)
_MOST_GUESSING_ROWS = 2000


@dataclass(repr=False, eq=False, kw_only=True)
class MultiClusterMethod(Method):
    """What the methods that end in MCSKM share."""

    srl: float = parameter(0.1, _BELOW_ONE, "how far below the best cosine, as a share of it, another may lie")
    mac: int = parameter(2, COUNT, "the most clusters that a document may join")
    max_iter: int = passes(100)

    def iterate(self, corpus: Corpus, rows: DataSet[UnitRows], centres: np.ndarray) -> Fit[SphericalCentres]:
        rule, n_iter = run_mcskm(corpus.engine, rows, SphericalCentres(centres, self.mac, self.srl), self.max_iter)
        return Fit(replace(rule, idf=corpus.vocabulary.idf), n_iter)


@dataclass(repr=False, eq=False, kw_only=True)
class Dpmcskm(MultiClusterMethod):
    name = "dpmcskm"
    runs_on_cluster = True
    most_documents = 200_000

    sigma: float = parameter(0.06, SHARE, "the share of all pairs that count as neighbours")

    def sample_limit(self) -> int:
        # It serves only to guess the cutoff, and to see that the vocabulary leaves enough distinct rows.
        return 1000 + 10 * (self.n_clusters or 0)

    def fit_corpus(self, corpus: Corpus) -> Fit:
        normalise = Normalise(corpus.vocabulary)
        rows = corpus.engine.transform("normalise", normalise, corpus.data)
        sample = _unit_sample(normalise, corpus.sample[:_MOST_GUESSING_ROWS])
        peaks = find_peaks(corpus.engine, rows, self.n_clusters or 1, self.sigma, sample)
        fit = self.iterate(corpus, rows, peaks.centres)
        return replace(fit, peaks=peaks.graph, details={"cutoff": peaks.cutoff / ONE})


def _unit_sample(normalise: Normalise, sample: Features) -> UnitRows | None:
    """None where there is no sample, as when the jobs are run one at a time."""
    if (sample.counts is None and sample.vectors is None) or not len(sample):
        return None
    return normalise.unit_rows(np.arange(len(sample), dtype=np.uint64), sample)
