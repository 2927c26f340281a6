"""Start one job through mrjob, or spell out the command that would start it by hand."""

import functools
import logging
import os
import shlex
import sys
import traceback
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from mrjob.step import StepFailedException

from jobs.driver.stores import SUCCESS
from jobs.mr_round import MRRound
from jobs.task.base import StageJob
from jobs.task.text_input import COUNTER_GROUP, SKIPPED
from local_core.errors import InputError, JobError, import_extra

_TRACEBACK = "Traceback (most recent call last)"


@dataclass(frozen=True)
class Submission:
    """One job with its files."""

    job: type[StageJob]
    stage_file: str
    inputs: Sequence[str]
    output: str
    reference: str | None = None
    arguments: Sequence[str] = ()
    jobconf: dict[str, str] = field(default_factory=dict)


@dataclass
class Launcher:
    runner: str
    user_arguments: Sequence[str]
    """Passed to mrjob after ours, so that they win."""
    workers: int | None
    scratch: Path
    code: str = ""
    """A zip file of our code, where the workers can fetch it."""
    libraries: str | None = None
    remote_scratch: str | None = None

    def __post_init__(self) -> None:
        self._probe = self._idle_runner()

    def _idle_runner(self) -> Any:
        """A runner that never runs: it tells what mrjob.conf and the user's arguments come to."""
        if self.runner == "spark" and not os.environ.get("SPARK_HOME"):
            import_extra("pyspark", "spark", "--runner spark")
        try:
            with _mrjob_errors():
                return MRRound(["-r", self.runner, "--stage", __file__, *self.user_arguments]).make_runner()
        except (ValueError, OSError) as error:
            raise InputError(f"mrjob refused its options: {error}") from None

    @property
    def hadoop(self) -> list[str]:
        return self._probe.get_hadoop_bin()

    @functools.cached_property
    def _streaming_jar(self) -> str:
        jar = self._probe._opts["hadoop_streaming_jar"] or os.environ.get("HADOOP_STREAMING_JAR")
        if not (jar := jar or self._probe.get_hadoop_streaming_jar()):
            raise InputError("Hadoop's streaming jar was not found. Set HADOOP_STREAMING_JAR to its path.")
        return jar

    def _jobconf(self, submission: Submission) -> dict[str, str]:
        limits = {f"mapreduce.job.running.{task}.limit": str(self.workers) for task in ("map", "reduce")}
        # The jobs' output is read back as plain lines.
        hadoop = {"mapreduce.output.fileoutputformat.compress": "false", **(limits if self.workers else {})}
        return {**(hadoop if self.runner == "hadoop" else {}), **submission.jobconf}

    def _task_environment(self) -> dict[str, str]:
        search_path = {"hadoop": "code.zip:libraries", "local": self.code}.get(self.runner)
        # Tasks run side by side, so a pool of BLAS threads in each would only slow their start.
        return {"OPENBLAS_NUM_THREADS": "1", **({"PYTHONPATH": search_path} if search_path else {})}

    def _cached_files(self, submission: Submission) -> list[str]:
        return [f"{self.code}#code.zip", *([f"{submission.reference}#reference"] if submission.reference else [])]

    def _task_arguments(self, submission: Submission, stage_file: str) -> list[str]:
        reference = submission.reference and ("reference" if self.runner == "hadoop" else submission.reference)
        return ["--stage", stage_file, *(["--reference", reference] if reference else []), *submission.arguments]

    def _mrjob_arguments(self, submission: Submission) -> list[str]:
        arguments = ["-r", self.runner, *self._task_arguments(submission, submission.stage_file)]
        arguments += ["--output-dir", submission.output, "--local-tmp-dir", str(self.scratch), "--no-cat-output"]
        arguments += [f"-D{key}={value}" for key, value in self._jobconf(submission).items()]
        arguments += [f"--cmdenv={key}={value}" for key, value in self._task_environment().items()]
        if self.runner == "hadoop":
            arguments += ["--files", ",".join(self._cached_files(submission)), "--no-check-input-paths"]
            arguments += ["--hadoop-streaming-jar", self._streaming_jar, "--cleanup", "LOCAL_TMP"]
            arguments += ["--hadoop-tmp-dir", str(self.remote_scratch)]
            if self.libraries:
                arguments += ["--archives", f"{self.libraries}#libraries", "--no-bootstrap-mrjob"]
        elif self.runner == "spark":
            arguments += ["--py-files", self.code]
            if not self._probe._opts["spark_master"]:
                arguments += ["--spark-master", f"local[{self.workers or '*'}]", "--python-bin", sys.executable]
                # Local mode needs no port that other machines can reach.
                arguments += ["-Dspark.ui.enabled=false", "-Dspark.driver.host=127.0.0.1"]
                arguments += [
                    "--cmdenv=SPARK_LOCAL_IP=127.0.0.1",
                    f"--cmdenv=PATH={Path(sys.executable).parent}:{os.environ['PATH']}",
                ]
        elif self.runner == "local":
            arguments += ["--no-bootstrap-mrjob", *(["--num-cores", str(self.workers)] if self.workers else [])]
        return [*arguments, *self.user_arguments, *submission.inputs]

    def run(self, name: str, submission: Submission) -> int:
        """Run the job to its end, and return the number of records that it skipped."""
        with _mrjob_errors() as errors:
            try:
                with submission.job(self._mrjob_arguments(submission)).make_runner() as runner:
                    runner.run()
                    counters = runner.counters()
            except Exception as error:
                own = [] if isinstance(error, StepFailedException) else [traceback.format_exc()]
                raise JobError(_failure_message(name, "\n".join([*errors, *own]) or str(error))) from error
        if self.runner != "hadoop":
            Path(submission.output, SUCCESS).touch()
        return sum(step.get(COUNTER_GROUP, {}).get(SKIPPED, 0) for step in counters)

    def command(self, submission: Submission) -> list[list[str]]:
        """The command, in lines. For Hadoop it is a plain `hadoop jar`."""
        module = submission.job.__module__
        if self.runner != "hadoop":
            return [[sys.executable, "-m", module], self._mrjob_arguments(submission)]
        options = self._probe._opts
        python = options["task_python_bin"] or options["python_bin"] or ["python3"]
        task = [*python, "-m", module, *self._task_arguments(submission, "stage.json")]
        step = submission.job(self._task_arguments(submission, submission.stage_file)).steps()[0].description()
        jobconf = {**options["jobconf"], **self._jobconf(submission)}
        if "reducer" not in step:
            jobconf["mapreduce.job.reduces"] = "0"
        environment = {**self._task_environment(), **options["cmdenv"]}
        if "PYTHONPATH" in options["cmdenv"]:
            environment["PYTHONPATH"] = f"{self._task_environment()['PYTHONPATH']}:{environment['PYTHONPATH']}"
        return [
            [*self.hadoop, "jar", self._streaming_jar],
            *(["-D", f"{key}={value}"] for key, value in jobconf.items()),
            ["-files", ",".join([f"{submission.stage_file}#stage.json", *self._cached_files(submission)])],
            ["-archives", f"{self.libraries}#libraries"] if self.libraries else [],
            options["hadoop_extra_args"],
            [word for key, value in environment.items() for word in ("-cmdenv", f"{key}={value}")],
            [*(word for path in submission.inputs for word in ("-input", path)), "-output", submission.output],
            *(
                [f"-{role}", shlex.join([*task, f"--{role}"])]
                for role in ("mapper", "combiner", "reducer")
                if role in step
            ),
        ]


def _failure_message(name: str, details: str) -> str:
    # The task's Python error, if there is one, says more than the Java trace in front of it.
    details = details[max(details.find(_TRACEBACK), 0) :]
    advice = "Run the same command again to continue from this job."
    if "No module named" in details:
        advice = "The workers lack a library. Run `peakmeans pack -o libraries.tar` and add --libraries libraries.tar."
    return f"The job {name} failed.\n{details.strip()}\n{advice}"


@contextmanager
def _mrjob_errors() -> Iterator[list[str]]:
    """Keep mrjob quiet, and collect its errors: a failed task's traceback is among them."""
    errors: list[str] = []

    class Collector(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            if record.levelno >= logging.ERROR or _TRACEBACK in record.getMessage():
                errors.append(record.getMessage())

    logger, handler = logging.getLogger("mrjob"), Collector(logging.WARNING)
    logger.addHandler(handler)
    try:
        yield errors
    finally:
        logger.removeHandler(handler)
