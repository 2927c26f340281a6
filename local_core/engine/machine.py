"""The engine for one machine."""

import itertools
import pickle
import tempfile
import threading
import time
import weakref
from collections.abc import Iterable, Iterator
from typing import Any

from local_core.engine.parallel import parallel_map, usable_cores
from local_core.engine.progress import Progress
from local_core.engine.stage import Accumulator, Partial, Stage, Transform

_BLOCKS_IN_MEMORY = 48


class BlockStore:
    """A data set that spills into a private temporary file once it is large. Threads may read it side by side."""

    def __init__(self, blocks: Iterable[Any]) -> None:
        stream = iter(blocks)
        self._held = list(itertools.islice(stream, _BLOCKS_IN_MEMORY))
        self._spilled: list[tuple[int, int]] = []
        self._lock = threading.Lock()
        for block in stream:
            if not self._spilled:
                self._file = tempfile.TemporaryFile()  # noqa: SIM115
                weakref.finalize(self, self._file.close)
            self._spilled.append((self._file.tell(), self._file.write(pickle.dumps(block, protocol=5))))

    def __len__(self) -> int:
        return len(self._held) + len(self._spilled)

    def __iter__(self) -> Iterator[Any]:
        yield from self._held
        for start, size in self._spilled:
            with self._lock:
                self._file.seek(start)
                data = self._file.read(size)
            yield pickle.loads(data)


class Machine:
    """Folds stages over a `BlockStore` or a list of blocks, on all cores."""

    def __init__(self, workers: int | None = None, progress: Progress | None = None) -> None:
        self.workers = workers or usable_cores()
        self.progress = progress or Progress()

    def fold(self, name: str, stage: Stage, data: Any, reference: Any = None) -> Partial:
        extra = () if reference is None else (reference,)
        totals, start = Accumulator(stage), time.monotonic()
        with self.progress.stage(name):
            for done, partial in enumerate(parallel_map(lambda block: stage.map(block, *extra), data, self.workers), 1):
                totals.add(partial.items())
                spent = time.monotonic() - start
                outlook = f"{done / len(data):.0%} done, about {spent * (len(data) / done - 1):.0f} s to go"
                self.progress.report(f"{name}: {outlook if spent > 1 else 'running'}")
            return totals.result()

    def transform(self, name: str, stage: Transform, data: Any) -> BlockStore:
        with self.progress.stage(name):
            made = parallel_map(lambda block: list(stage.blocks(block)), data, self.workers)
            return BlockStore(itertools.chain.from_iterable(made))
