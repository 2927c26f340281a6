"""The MapReduce engine: each pass of a method runs as a job."""

import functools
import secrets
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

from jobs.driver import by_hand
from jobs.driver.hdfs_output import HdfsOutput
from jobs.driver.inputs import HdfsInput, LocalInput
from jobs.driver.options import HandOver, RunnerOptions
from jobs.driver.submitter import Files, Submitter
from jobs.driver.workspace import Workspace, fingerprint
from jobs.task.base import read_records
from jobs.task.codec import from_line, to_line
from jobs.task.text_input import Predict, ReadText
from local_core.data.block_maker import BlockMaker
from local_core.data.blocks import Block
from local_core.engine.machine import BlockStore
from local_core.engine.parallel import usable_cores
from local_core.engine.progress import log
from local_core.engine.stage import Accumulator, Columns, DataSet, Partial, Stage
from local_core.errors import InputError
from local_core.model.labelling import Label


@dataclass
class JobEngine:
    """An `Engine`. `plan` is the method's name, or "predict"."""

    submitter: Submitter
    source: LocalInput | HdfsInput
    plan: str
    destination: HdfsOutput | None
    """Where the assignments are to stay."""

    def __post_init__(self) -> None:
        self.progress, self.workers = self.submitter.progress, usable_cores()
        self.facts: dict[str, Any] = {"assignments": self.destination.path} if self.destination else {}

    def read(self, maker: BlockMaker, check_size: Callable[[int], None]) -> DataSet[Block]:
        splits, self.submitter.n_skipped = str(self.source.splits), 0
        data = self._input(["--buckets", splits], {"mapreduce.job.reduces": splits})
        return self.transform("terms", ReadText(maker, self.source.line_format), data)

    def transform(self, name: str, stage: object, data: DataSet[Any], reference: DataSet[Any] | None = None) -> Files:
        assert isinstance(data, Files) and isinstance(reference, Files | None)
        return self.submitter.run(name, stage, data, reference)

    def fold(self, name: str, stage: Stage, data: DataSet[Any], reference: DataSet[Any] | None = None) -> Partial:
        output = self.transform(name, stage, data, reference)
        with self.progress.stage("fetch"):
            return Accumulator(stage).add(read_records(self.submitter.result_lines(name, output))).result()

    def label(self, stage: Callable[[Block], Columns], data: DataSet[Block]) -> Iterable[Columns]:
        # They are stored so as to outlast the working files.
        return BlockStore(self._deliver(self.transform("labels", stage, data)))

    def predict(self, maker: BlockMaker, stage: Callable[[Block], Columns]) -> Iterable[Columns]:
        assert isinstance(stage, Label)
        return self._deliver(
            self.transform("predict", Predict(maker, self.source.line_format, stage), self._input([], {}))
        )

    def note(self, name: str, value: Any) -> None:
        self.submitter.workspace.note(name, self._input_stamp(), value=to_line(value).decode())

    def recall(self, name: str) -> Any:
        note = None if self.submitter.options.dry_run else self.submitter.workspace.recall(name, self._input_stamp())
        return None if note is None else from_line(note["value"].encode())

    @functools.cached_property
    def _prepared(self) -> Files:
        return self.source.prepare()

    def _input_stamp(self) -> str:
        return fingerprint(self.submitter.ship(), self._prepared.fingerprint, to_line(self.source.line_format))

    def _input(self, arguments: list[str], jobconf: dict[str, str]) -> Files:
        command = self.submitter.options.dry_run
        data = self.source.planned() if command else self._prepared
        data = replace(data, arguments=arguments, jobconf=data.jobconf | jobconf)
        if command:
            raise HandOver(by_hand.script(self.submitter, self.plan, data, command))
        return data

    def _deliver(self, labelled: Files) -> Iterable[Columns]:
        """The assignments, or none if they stay on HDFS."""
        if self.submitter.options.step:
            raise HandOver("done")
        self.facts |= {"jobs": self.submitter.n_jobs, "skipped_records": self.submitter.n_skipped}
        if self.submitter.n_skipped:
            log.warning(
                "warning: records that could not be read: %d. Each keeps its row, with cluster -1 and the reason as "
                "its preview.",
                self.submitter.n_skipped,
            )
        if self.destination is None:
            return self.source.assignments(labelled.paths[0])
        self.destination.adopt(labelled)
        log.info("The assignments are in %s", self.destination.path)
        return ()


@contextmanager
def open_submitter(options: RunnerOptions, output: str | None) -> Iterator[Submitter]:
    """The working files outlast a failure, so that a run to the same `output` can go on from there."""
    with Workspace(output or secrets.token_hex(16), options.work_dir) as workspace:
        submitter = Submitter(options, workspace)
        try:
            yield submitter
        except BaseException as error:
            if output is None or (isinstance(error, InputError) and not workspace.has_stages()):
                submitter.clean_up()
            raise
        submitter.clean_up()
