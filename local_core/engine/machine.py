"""The engine for one machine."""

import itertools
import operator
import os
import pickle
import tempfile
import threading
import weakref
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from local_core.data.block_maker import BlockMaker, InputForm
from local_core.data.blocks import Block, CopyCounter, with_excerpts_last
from local_core.data.documents import Documents
from local_core.engine.parallel import parallel_map, usable_cores
from local_core.engine.progress import Progress
from local_core.engine.stage import Accumulator, Columns, DataSet, Partial, Stage, Transform

_BLOCKS_IN_MEMORY = 48


class BlockStore:
    """A data set that spills into a private temporary file once it is large. Threads may read it side by side."""

    def __init__(self, blocks: Iterable[Any] = ()) -> None:
        self._held: list[Any] = []
        self._spilled: list[tuple[int, int]] = []
        self._lock = threading.Lock()
        for block in blocks:
            self.append(block)

    def append(self, block: Any) -> None:
        if len(self._held) < _BLOCKS_IN_MEMORY:
            self._held.append(block)
            return
        if not self._spilled:
            self._file = tempfile.TemporaryFile()  # noqa: SIM115
            weakref.finalize(self, self._file.close)
        self._spilled.append((self._file.tell(), self._file.write(pickle.dumps(block, protocol=5))))
        self._file.flush()

    def __len__(self) -> int:
        return len(self._held) + len(self._spilled)

    def __iter__(self) -> Iterator[Any]:
        yield from self._held
        for start, size in self._spilled:
            with self._lock:
                # Past the file's buffer, which would not know that a forked process has moved the position.
                os.lseek(self._file.fileno(), start, os.SEEK_SET)
                data = os.read(self._file.fileno(), size)
            yield pickle.loads(data)


@dataclass
class _Mapped:
    """A function of each block, worked out anew whenever it is gone through."""

    function: Callable[[Block], Columns]
    blocks: Iterable[Block]

    def __iter__(self) -> Iterator[Columns]:
        # A second thread works on the next block while the caller writes this one.
        return parallel_map(self.function, self.blocks, 2)


class Machine:
    """An `Engine` that uses all cores. `documents` reads the input from its start, for a model of some form."""

    def __init__(
        self, workers: int | None = None, documents: Callable[[InputForm], Iterable[Documents]] = lambda _: ()
    ) -> None:
        self.workers, self.progress, self._documents = workers or usable_cores(), Progress(), documents
        self.facts: dict[str, Any] = {}
        self.lacks_assignments = False

    def stream(self, maker: BlockMaker, check_size: Callable[[int], None] = lambda _: None) -> Iterator[Block]:
        """The input as blocks, which are not kept."""
        batches = iter(self._documents(maker.form))
        first = list(itertools.islice(batches, 2))
        # Counting words needs processes. With an encoder, the cores are already busy.
        processes = self.workers if maker.form.terms and not maker.form.encoder else 1
        if len(first) > 1 and processes > 1:
            maker.warm_up(first[0])
        blocks, n_documents = parallel_map(maker, itertools.chain(first, batches), processes, processes=True), 0
        for block in self.progress.track("reading", blocks, size=len):
            n_documents += len(block)
            check_size(n_documents)
            yield block

    def read(self, maker: BlockMaker, check_size: Callable[[int], None] = lambda _: None) -> DataSet[Block]:
        with self.progress.stage("terms"):
            return BlockStore(map(CopyCounter().number, with_excerpts_last(self.stream(maker, check_size))))

    def fold(self, name: str, stage: Stage, data: DataSet[Any], reference: DataSet[Any] | None = None) -> Partial:
        extra, totals = () if reference is None else (reference,), Accumulator(stage)
        with self.progress.stage(name):
            partials = parallel_map(lambda block: stage.map(block, *extra), data, self.workers)
            for partial in self.progress.track(name, partials, operator.length_hint(data)):
                totals.add(partial.items())
            return totals.result()

    def transform(self, name: str, stage: Transform[Any, Any], data: DataSet[Any]) -> BlockStore:
        with self.progress.stage(name):
            made = parallel_map(lambda block: list(stage.blocks(block)), data, self.workers)
            return BlockStore(itertools.chain.from_iterable(made))

    def label(self, stage: Callable[[Block], Columns], data: DataSet[Block]) -> Iterable[Columns]:
        return _Mapped(stage, data)

    def predict(self, maker: BlockMaker, stage: Callable[[Block], Columns]) -> Iterable[Columns]:
        return self.label(stage, self.stream(maker))

    def note(self, name: str, value: Any) -> None:
        """A run on one machine is never continued."""

    def recall(self, name: str) -> Any:
        return None
