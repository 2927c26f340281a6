"""The wall time and peak memory of a whole command."""

import contextlib
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import psutil

_SECONDS_BETWEEN_LOOKS = 0.2
_TURNS = 3


@dataclass
class Cost:
    seconds: float
    megabytes: float


def resident_megabytes(processes: Iterable[psutil.Process]) -> float:
    """Pages that forked processes share count once for each, so this errs on the high side."""
    total = 0
    for process in processes:
        with contextlib.suppress(psutil.Error):
            total += process.memory_info().rss
    return total / 2**20


def family_megabytes(process: psutil.Process) -> float:
    return resident_megabytes([process, *process.children(recursive=True)])


def measure(*command: object, memory: Callable[[psutil.Process], float] = family_megabytes) -> Cost:
    with tempfile.TemporaryFile() as log:
        start, peak = time.perf_counter(), 0.0
        process = psutil.Popen(list(map(str, command)), stdout=log, stderr=log)
        next_look = start
        while process.poll() is None:
            if time.perf_counter() >= next_look:
                with contextlib.suppress(psutil.Error):
                    peak = max(peak, memory(process))
                next_look += _SECONDS_BETWEEN_LOOKS
            time.sleep(0.004)
        if process.returncode:
            log.seek(0)
            raise subprocess.SubprocessError(f"{command} failed:\n{log.read().decode(errors='replace')[-3000:]}")
        return Cost(time.perf_counter() - start, peak)


def in_turns(*commands: Sequence[object]) -> list[Cost]:
    """The medians of three runs of each. They take turns, since a machine's speed drifts."""
    turns = [[measure(*command) for command in commands] for _ in range(_TURNS)]
    return [
        Cost(statistics.median(cost.seconds for cost in costs), statistics.median(cost.megabytes for cost in costs))
        for costs in zip(*turns, strict=True)
    ]
