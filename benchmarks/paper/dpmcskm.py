"""The DPMCSKM paper's tables of quality and convergence."""

from pathlib import Path

from benchmarks.paper.data import FoldedSample, draw_balanced, mean_of, print_table, read_corpus
from local_core.methods.baselines.kmeans import DpkMeans, Kmeans, Mcskm
from local_core.methods.dpmcskm.method import Dpmcskm

PER_CLASS = {"D1": 200, "D2": 500, "D3": 800, "D4": 1000}
RANDOM_RUNS = 20
_MEASURES = {"ari": "ARI", "nmi": "NMI", "iterations": "Iterations"}


def replay(folder: Path, per_class: dict[str, int] = PER_CLASS) -> None:
    results: dict[str, list] = {}
    for seed, size in enumerate(per_class.values()):
        sample = FoldedSample.of_texts(draw_balanced(read_corpus(folder, "thucnews6"), size, seed))
        k = sample.k
        for method in (Kmeans(k, n_init=1), DpkMeans(k), Mcskm(k, n_init=1), Dpmcskm(k)):
            results.setdefault(method.name, []).append(sample.run(method, RANDOM_RUNS))
    for measure, title in _MEASURES.items():
        rows = (
            [name, *(_figure(mean_of(some, measure), measure) for some in [*([each] for each in sets), sets])]
            for name, sets in results.items()
        )
        print_table(title, ["method", *per_class, "mean"], rows)
    ours = results.pop("dpmcskm")
    gains = (
        [name, *(f"{mean_of(ours, measure) / mean_of(sets, measure) - 1:+.1%}" for measure in _MEASURES)]
        for name, sets in results.items()
    )
    print_table("DPMCSKM's relative change in the mean", ["against", *_MEASURES.values()], gains)


def _figure(value: float, measure: str) -> str:
    return f"{value:.1f}" if measure == "iterations" else f"{value:.3f}"
