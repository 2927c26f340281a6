"""Hadoop's shuffle for the runners on one machine. mrjob would sort the lines themselves, which are megabytes long."""

import os
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from pathlib import Path

from jobs.task.partitioning import reducer_of


def shuffle(map_outputs: Iterable[Path], reducer_inputs: Sequence[Path]) -> None:
    """Give each key's lines to its reducer, with the keys in order."""
    with ExitStack() as stack:
        places: dict[bytes, list[tuple[int, int, int]]] = defaultdict(list)
        for path in (path for path in map_outputs if path.stat().st_size):
            file = stack.enter_context(path.open("rb", buffering=2**20))
            start = 0
            for line in file:
                places[line[: line.index(b"\t")]].append((file.fileno(), len(line), start))
                start += len(line)
        outputs = [stack.enter_context(path.open("wb")) for path in reducer_inputs]
        for key in sorted(places):
            outputs[reducer_of(key.decode(), len(outputs))].writelines(os.pread(*place) for place in places[key])
