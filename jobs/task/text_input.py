"""For the jobs that read documents: lines in, blocks out."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from mrjob.compat import jobconf_from_env
from mrjob.protocol import BytesProtocol
from mrjob.step import MRStep

from jobs.task.base import Pairs, StageJob
from jobs.task.codec import from_line
from jobs.task.lines import LineBatch, LineFormat
from local_core.data.block_maker import BlockMaker
from local_core.data.blocks import Block
from local_core.data.documents import is_full

if TYPE_CHECKING:
    from local_core.model.labelling import Label

COUNTER_GROUP, SKIPPED = "peakmeans", "skipped records"


@dataclass
class ReadText:
    maker: BlockMaker
    line_format: LineFormat | None
    """None if the runner has read the input, and each record is a batch of documents."""


@dataclass
class Predict(ReadText):
    label: "Label"


class TextJob(StageJob):
    """In: byte offset → line, or any key → `Documents`."""

    INPUT_PROTOCOL = BytesProtocol

    def handle(self, block: Block) -> Pairs:
        raise NotImplementedError

    def reading_step(self, **reducing: Any) -> MRStep:
        return MRStep(mapper_init=self.start, mapper=self.read, mapper_final=self.finish, **reducing)

    def start(self) -> None:
        self._batch = LineBatch()
        self._file = jobconf_from_env("mapreduce.map.input.file", "").partition("://")[2].partition("/")[2]

    def read(self, offset: bytes, line: bytes | None) -> Pairs:
        if self.stage.line_format is None:
            self._batch.add_documents(from_line(line or b""))
        elif offset.isdigit() and line is not None:
            self._batch.add_line(line, f"/{self._file}:{int(offset)}", self.stage.line_format)
        else:
            raise ValueError("A line has no byte offset. Submit this job with -D stream.map.input.ignoreKey=false.")
        if is_full(len(self._batch.documents), self._batch.characters):
            yield from self.flush()

    def finish(self) -> Pairs:
        return self.flush()

    def flush(self) -> Iterator[tuple[str, Any]]:
        batch, self._batch = self._batch, LineBatch()
        if n_skipped := sum(map(bool, batch.documents.problems)):
            self.increment_counter(COUNTER_GROUP, SKIPPED, n_skipped)
        if batch.documents:
            yield from self.handle(self.stage.maker(batch.documents))
