"""python -m benchmarks.density_peaks [--points N] [--dims D]

Our cutoff, density and separation against pydpc's, on the same points. Each side has a process of its own and one
thread. Memory is the peak above what the imports and the points take. Needs Linux and the extra `bench`.
"""

import argparse
import multiprocessing
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

_SHARE = 0.02

Stages = Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]
"""From points to their densities and separations."""


def ours() -> Stages:
    import scipy.spatial.distance  # noqa: F401

    from local_core.methods.baselines.density import Pairs, PeakTree, cutoff_distance, kernel_density

    def stages(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        pairs = Pairs(points)
        density = kernel_density(pairs, cutoff_distance(pairs, _SHARE), "gaussian")
        return density, PeakTree.grow(pairs, np.log(density)).separation

    return stages


def theirs() -> Stages:
    import pydpc

    def stages(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        found = pydpc.Cluster(points, fraction=_SHARE, autoplot=False)
        return found.density, found.delta

    return stages


def _megabytes(field: str) -> float:
    return int(Path("/proc/self/status").read_text().split(f"{field}:")[1].split()[0]) / 1024


def _measure(load: Callable[[], Stages], points: np.ndarray) -> tuple[float, float, np.ndarray, np.ndarray]:
    stages = load()
    with threadpool_limits(1):
        held, start = _megabytes("VmRSS"), time.process_time()
        density, separation = stages(points)
        return time.process_time() - start, _megabytes("VmHWM") - held, density, separation


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("--points", type=int, default=10_000)
    parser.add_argument("--dims", type=int, nargs="+", default=[2, 10, 100])
    args = parser.parse_args()
    print("| dimensions | pydpc | peakmeans | speed | memory | largest difference in density | equal separations |")
    print("|---|---|---|---|---|---|---|")
    for dims in args.dims:
        generator = np.random.default_rng(0)
        points = generator.normal(0, 5, (8, dims))[generator.integers(8, size=args.points)]
        points += generator.normal(size=points.shape)
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), max_tasks_per_child=1) as pool:
            seconds, memory, density, separation = zip(*pool.map(_measure, [theirs, ours], [points] * 2), strict=True)
        costs = " | ".join(f"{spent:.2f} s, {held:.0f} MB" for spent, held in zip(seconds, memory, strict=True))
        ratios = f"{seconds[0] / seconds[1]:.1f}× | {memory[1] / memory[0]:.1%}"
        agreement = f"{abs(density[1] / density[0] - 1).max():.0e} | {np.isclose(*separation).sum():,}"
        print(f"| {dims} | {costs} | {ratios} | {agreement} |", flush=True)


if __name__ == "__main__":
    main()
