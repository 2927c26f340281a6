"""Go through the method's own control loop from its start, running only the passes of one job."""

import logging
import shutil
import sys
import warnings
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, cast

import numpy as np

import jobs
from jobs.task.base import StageJob
from jobs.task.codec import to_line
from jobs.walk.folder import STEPS, TERMS, Trace, Walk, step_of
from local_core.data.vocabulary import Features
from local_core.engine.stage import Accumulator, Engine, Partial, Stage
from local_core.errors import InputError, PeakMeansWarning
from local_core.methods.base import Corpus
from local_core.methods.dpmcskm.method import Dpmcskm


class _NextJob(Exception):
    """The control loop has come to a later job's pass."""


@dataclass
class _Replay:
    """The part of an `Engine` that DPMCSKM's loop uses. A data set is the name of the pass that made it."""

    job: type[StageJob]
    mrjob_arguments: Sequence[str]
    trace: Trace

    def transform(self, name: str, stage: Any, data: str, reference: str | None = None) -> str:
        walk, number, own = self.trace.walk, step_of(type(stage)), step_of(self.job.PASSES[0].stage)
        self.trace.stages[name] = stage
        if number > own:
            raise _NextJob
        if not walk.place(name).exists():
            if number < own:
                raise InputError(f"Job {number} has not run yet. Run it with: {STEPS[number].command(walk)}")
            self._run(name, stage, data, reference)
        return name

    def fold(self, name: str, stage: Stage, data: str, reference: str | None = None) -> Partial:
        records = self.trace.walk.records(self.transform(name, stage, data, reference))
        self.trace.results[name] = Accumulator(stage).add(records).result()
        return self.trace.results[name]

    def _run(self, name: str, stage: Any, data: str, reference: str | None) -> None:
        walk = self.trace.walk
        stage_file, draft = walk.place(f"{name}.json"), walk.place(f"{name}.unfinished")
        stage_file.write_bytes(to_line(stage))
        shutil.rmtree(draft, ignore_errors=True)
        arguments = ["-r", "inline", *self.mrjob_arguments, "--stage", str(stage_file), "--output-dir", str(draft)]
        arguments += ["--reference", str(walk.place(reference))] if reference else []
        arguments += ["--cmdenv", f"PYTHONPATH={Path(jobs.__file__).parent.parent}", str(walk.place(data))]
        job = self.job(arguments)
        if job.options.runner not in ("inline", "local"):
            raise InputError("A walk runs with -r inline or -r local. On Hadoop, use `peakmeans cluster --dry-run`.")
        with job.make_runner() as runner:
            runner.run()
        draft.rename(walk.place(name))


def run_and_show(job: type[StageJob], folder: Path, mrjob_arguments: Sequence[str]) -> str:
    """Run what is left of the job, write its view into the folder, and return the start of that view."""
    walk = Walk(folder)
    trace = Trace(walk, walk.setup())
    engine = cast(Engine, _Replay(job, mrjob_arguments, trace))
    # The sample serves only a check that `peakmeans walk` has made.
    corpus = Corpus(engine, cast(Any, TERMS), trace.setup.vocabulary, 0, 0, Features(None, None), False, np.empty(0))
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", PeakMeansWarning)
        with suppress(_NextJob):
            trace.centres = Dpmcskm(**trace.setup.parameters).fit_corpus(corpus).classifier
    notes = "".join(f"warning: {one.message}\n" for one in caught if one.category is PeakMeansWarning)
    return notes + trace.show(step_of(job.PASSES[0].stage))


class PaperJob(StageJob):
    WAYS_TO_RUN = (
        """\
  %(prog)s FOLDER [-r local]
      Run on the previous job's output in a folder that `peakmeans walk` made, and show the result as a table.
      A job that has run is only shown. docs/five-jobs.md goes through all five.
"""
        + StageJob.WAYS_TO_RUN
    )

    def run_job(self) -> None:
        if self.options.stage or len(self.options.args) != 1:
            super().run_job()
            return

        logging.getLogger("mrjob").setLevel(logging.ERROR)
        [folder] = self.options.args
        try:
            shown = run_and_show(type(self), Path(folder), [word for word in self._cl_args if word != folder])
        except InputError as error:
            print(error, file=sys.stderr)
            sys.exit(2)
        self.stdout.write(shown.encode())
