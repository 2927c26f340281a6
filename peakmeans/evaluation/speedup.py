"""Speed-up and efficiency from the times of runs with different numbers of workers."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from scipy.optimize import nnls

from local_core import fitting
from local_core.data.documents import Documents
from local_core.engine.progress import log
from local_core.errors import InputError
from local_core.methods.base import Method
from local_core.topics.labelling import Label
from peakmeans.engines import open_engine
from peakmeans.options import Options
from peakmeans.readers.inputs import Input

_TOTAL = "total"


def speedup_rows(
    n_documents: int, seconds: Mapping[int, Mapping[str, float]], counts: Sequence[int]
) -> list[dict[str, Any]]:
    """`seconds` holds each stage's time by number of workers. The other `counts` are modelled by Amdahl's law."""
    times = {stage: {workers: run[stage] for workers, run in seconds.items()} for stage in seconds[1]}
    times[_TOTAL] = {workers: sum(run.values()) for workers, run in seconds.items()}
    modelled = {stage: {workers: _amdahl(one, workers) for workers in counts} for stage, one in times.items()}
    for workers, whole in modelled[_TOTAL].items():
        modelled[_TOTAL][workers] = max(whole, sum(modelled[stage][workers] for stage in seconds[1]))
    rows = []
    for stage, measured in times.items():
        for workers in counts:
            time = measured.get(workers, modelled[stage][workers])
            rows.append(
                {
                    "stage": stage,
                    "documents": n_documents,
                    "workers": workers,
                    "seconds": round(time, 2),
                    "speedup": round(measured[1] / time, 2),
                    "efficiency": round(measured[1] / time / workers, 2),
                    "source": "measured" if workers in measured else "model",
                }
            )
    return rows


def _amdahl(measured: Mapping[int, float], workers: int) -> float:
    """It goes on from the last measurement. A stage that had stopped gaining by then is not expected to gain again."""
    last = max(measured)
    if measured[last] > min(measured.values()):
        return measured[last]
    (_, parallel), _ = nnls(np.array([[1, 1 / count] for count in measured]), list(measured.values()))
    return measured[last] - min(float(parallel) / last, measured[last]) * (1 - last / workers)


def plot_speedup(path: Path, rows: Sequence[Mapping[str, Any]]) -> None:
    """The whole run at each size, and each stage at the largest."""
    from matplotlib.figure import Figure

    largest, counts = max(row["documents"] for row in rows), sorted({row["workers"] for row in rows})
    groups: dict[str, dict[str, list[Mapping[str, Any]]]] = {}
    for row in rows:
        if row["stage"] == _TOTAL:
            groups.setdefault("whole run", {}).setdefault(f"{row['documents']:,} documents", []).append(row)
        elif row["documents"] == largest:
            groups.setdefault(f"each stage, {largest:,} documents", {}).setdefault(row["stage"], []).append(row)
    figure = Figure(figsize=(11, 8), layout="constrained")
    for panels, (title, lines) in zip(figure.subplots(2, 2), sorted(groups.items(), reverse=True), strict=True):
        for panel, measure, ideal in zip(panels, ("speedup", "efficiency"), (counts, [1] * len(counts)), strict=True):
            panel.plot(counts, ideal, color="lightgray", label="ideal")
            for number, (name, points) in enumerate(lines.items()):
                style = {"color": f"C{number % 10}", "marker": "os"[number // 10 % 2]}
                panel.plot(counts, [point[measure] for point in points], linestyle=":", fillstyle="none", **style)
                real = [point for point in points if point["source"] == "measured"]
                panel.plot(counts[: len(real)], [point[measure] for point in real], label=name, **style)
            panel.set(title=f"{measure.replace('speedup', 'speed-up')}: {title}", xlabel="workers", xticks=counts)
            panel.set_ylim(bottom=0)
        panels[1].legend(fontsize="small", loc="center left", bbox_to_anchor=(1, 0.5))
    figure.supxlabel("Filled points are measured. Hollow points are a model (Amdahl's law).", fontsize="small")
    figure.savefig(path, dpi=120)


def time_jobs(source: Input, options: Options, method: Method, size: int | None) -> tuple[int, dict[str, float]]:
    """The number of documents, and the seconds of each stage of one run on the first `size` of them."""
    log.info("With %d worker(s):", options.running.workers)
    form = source.form(options.terms, None)
    some = replace(source, read=lambda: _leading(source.read(), size)) if size else source
    with open_engine(some, form, options, method.name, None) as engine:
        fitted = fitting.fit(engine, method, form)
        engine.label(Label(fitted.state.model), fitted.data)
    return fitted.state.counts["documents"], engine.progress.seconds


def _leading(batches: Iterable[Documents], size: int) -> Iterator[Documents]:
    left = size
    for batch in batches:
        yield batch.take(range(min(left, len(batch))))
        left -= len(batch)
        if left <= 0:
            return
    raise InputError(f"`sizes` asks for {size:,} documents, but the input has {size - left:,}. Lower it.")
