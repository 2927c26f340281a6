"""The ARI of every comparison method on balanced samples of four corpora, and on the shapes."""

from pathlib import Path

from benchmarks.paper.data import SHAPES, FoldedSample, draw_balanced, mean_of, print_table, read_corpus
from benchmarks.paper.lsa_dp import dbscan_settings
from local_core.methods.baselines.cfsfdp import Cfsfdp, Dbscan, DpcKnn
from local_core.methods.baselines.euclidean import LSA_DIMS
from local_core.methods.baselines.gk_means import GkMeans
from local_core.methods.baselines.gw_knn import GwKnn
from local_core.methods.baselines.kmeans import DpkMeans, Kmeans, Mcskm, Spherical
from local_core.methods.baselines.lsa_dp import LsaDp
from local_core.methods.dpmcskm.method import Dpmcskm
from peakmeans.evaluation.comparison import Standing

PER_CLASS = {"thucnews6": 200, "bbc": 200, "sogou": 120, "agnews": 300}
_SAMPLES, _RUNS = 5, 20
_OWN_K = ("dbscan", "lsa-dp", "gw-knn")


def _on_terms(sample: FoldedSample) -> dict[str, Standing]:
    k = sample.k
    return {
        "kmeans --n-init 1": sample.run(Kmeans(k, n_init=1), _RUNS),
        "spherical --n-init 1": sample.run(Spherical(k, n_init=1), _RUNS),
        "mcskm --n-init 1": sample.run(Mcskm(k, n_init=1), _RUNS),
        "dpk-means": sample.run(DpkMeans(k)),
        "dpmcskm": sample.run(Dpmcskm(k)),
        "gk-means": sample.run(GkMeans(k)),
    }


def _on_points(sample: FoldedSample) -> dict[str, Standing]:
    k = sample.k
    return {
        "kmeans --dims 10 --n-init 1": sample.run(Kmeans(k, n_init=1), _RUNS),
        "kmeans --dims 10": sample.run(Kmeans(k)),
        "cfsfdp": sample.run(Cfsfdp(k)),
        "dpc-knn": sample.run(DpcKnn(k)),
        "dbscan": sample.run(Dbscan()),
        "dbscan, best of 12 settings": sample.best_of(dbscan_settings(sample)),
        "lsa-dp -k": sample.run(LsaDp(k)),
        "lsa-dp": sample.run(LsaDp()),
        "gw-knn": sample.run(GwKnn()),
    }


def _on_text(sample: FoldedSample) -> dict[str, Standing]:
    # dpc-knn has another default for text than for points.
    return _on_terms(sample) | _on_points(sample.in_lsa(LSA_DIMS)) | {"dpc-knn": sample.run(DpcKnn(sample.k))}


def measure(folder: Path, per_class: dict[str, int] = PER_CLASS) -> None:
    columns = {}
    for corpus, size in per_class.items():
        drawn = (draw_balanced(read_corpus(folder, corpus), size, seed) for seed in range(_SAMPLES))
        columns[corpus] = [_on_text(FoldedSample.of_texts(records)) for records in drawn]
    columns["shapes"] = [_on_points(FoldedSample.of_shape(folder, name)) for name in SHAPES]
    names = next(iter(columns.values()))[0]
    rows = ([name, *(_cell(name, results) for results in columns.values())] for name in names)
    print_table("ARI (clusters)", ["method", *columns], rows)


def _cell(name: str, results: list[dict[str, Standing]]) -> str:
    standings = [result[name] for result in results if name in result]
    if not standings:
        return ""
    return f"{mean_of(standings, 'ari'):.2f}" + (f" ({mean_of(standings, 'clusters'):.0f})" if name in _OWN_K else "")
