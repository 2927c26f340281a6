"""Choose the engine for a use case. Nothing after this depends on the runner."""

import functools
from collections.abc import Iterator
from contextlib import contextmanager

from local_core.data.block_maker import InputForm
from local_core.engine.machine import Machine
from local_core.engine.stage import Engine
from local_core.errors import InputError
from local_core.methods.registry import METHODS
from peakmeans.io.inputs import Input
from peakmeans.io.reading.hdfs_lines import find_line_format
from peakmeans.options import Options


@contextmanager
def open_engine(source: Input, form: InputForm, options: Options, plan: str, output: str | None) -> Iterator[Engine]:
    """`plan` is the method's name, or "predict". A run without an `output` leaves nothing behind."""
    running, batches = options.running, functools.partial(source.batches, workers=options.running.workers)
    remote = [path for path in source.paths if "://" in path]
    if running.runner != "hadoop" and (place := next(iter(remote), running.assignments)):
        raise InputError(f"{place} is not on this machine. For a place on HDFS, add --runner hadoop.")
    if running.runner == "single":
        if running.dry_run or running.step:
            raise InputError("--dry-run and --step are about jobs, and one machine runs none. Add --runner hadoop.")
        yield Machine(running.workers, batches)
        return
    _require_jobs_can_run(source, form, options, plan, remote)
    # mrjob is slow to import.
    from jobs.driver.hdfs_output import HdfsOutput
    from jobs.driver.inputs import HdfsInput, LocalInput
    from jobs.runner import JobEngine, open_submitter

    with open_submitter(running, output) as submitter:
        place = running.assignments
        if remote and output and not place and plan != "predict":
            place = f"{submitter.hdfs_home}/assignments-{submitter.workspace.token}"
        if place and (options.format not in (None, "jsonl") or options.reading.keep_columns):
            raise InputError(
                "Assignments on HDFS are JSON Lines of our own columns. Leave out --format and --keep-columns."
            )
        destination, format_of = (
            HdfsOutput(submitter, place) if place else None,
            functools.partial(find_line_format, source.options),
        )
        job_input = (
            HdfsInput(submitter, remote, format_of)
            if remote
            else LocalInput(submitter, functools.partial(batches, form))
        )
        if job_input.line_format:
            source.fields.append(job_input.line_format.fields)
        yield JobEngine(submitter, job_input, plan, destination)


def _require_jobs_can_run(source: Input, form: InputForm, options: Options, plan: str, remote: list[str]) -> None:
    if plan in METHODS and not METHODS[plan].runs_on_cluster:
        raise InputError(f"{plan} runs on one machine only. The methods with jobs are peakmeans and dpmcskm.")
    if form != InputForm(form.terms, boilerplate=form.boilerplate) or source.numbers is not None:
        raise InputError("Encoders, vectors and tables of numbers work on one machine only. Leave out --runner.")
    if remote and len(remote) < len(source.paths):
        raise InputError("Some inputs are local and some on HDFS. Put them all in one place.")
    if remote and options.reading.keep_columns:
        raise InputError("--keep-columns needs local input. On HDFS, join the assignments by their id.")
    if options.running.dry_run and "-" in source.paths:
        raise InputError("Each step reads the input again, which standard input does not allow. Name a file.")
