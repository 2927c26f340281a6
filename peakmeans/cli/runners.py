"""The options that choose a runner, and a run through one. `jobs` is imported only when one is asked for."""

import argparse
import shlex
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from local_core.engine.progress import Progress, log
from local_core.errors import InputError
from peakmeans.io.reading.options import ReadOptions
from peakmeans.io.reading.reader import read_documents, read_vectors

if TYPE_CHECKING:
    from jobs.driver.hdfs_output import HdfsOutput
    from jobs.driver.inputs import HdfsInput, LocalInput
    from jobs.runner import JobEngine, RunnerOptions

RUNNERS = ("single", "inline", "local", "hadoop", "spark")


def add_cluster_arguments(parser: argparse.ArgumentParser, default: str) -> argparse._ArgumentGroup:
    group = parser.add_argument_group("runners")
    choices = RUNNERS if default == "single" else RUNNERS[2:]
    group.add_argument("--runner", type=str.lower, choices=choices, default=default, help=f"default: {default}")
    group.add_argument("--libraries", metavar="FILE", help="what `peakmeans pack` made, local or on HDFS")
    group.add_argument("--work-dir", metavar="DIR", help="for local working files (default: the temporary folder)")
    group.add_argument("--hdfs-dir", metavar="URI", help="for working files on HDFS (default: /user/YOU/peakmeans)")
    group.add_argument("-D", action="append", default=[], dest="jobconf", metavar="KEY=VALUE", help="a Hadoop option")
    group.add_argument("--mrjob", default="", metavar="ARGS", help='more for mrjob, as in --mrjob="--conf-path F"')
    return group


def add_runner_arguments(parser: argparse.ArgumentParser) -> argparse._ArgumentGroup:
    group = add_cluster_arguments(parser, "single")
    group.add_argument("--workers", type=positive, metavar="N", help="the most tasks or processes at once")
    group.add_argument("--splits", type=positive, metavar="N", help="the number of parts that the data is cut into")
    group.add_argument("--dry-run", action="store_true", help="print the run as a shell script, job by job")
    group.add_argument(
        "--step", action="store_true", help="prepare the next job; print its name and folders, or `done`"
    )
    return group


def positive(text: str) -> int:
    if not text.strip().isdigit() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"give a whole number from 1 up, not {text!r}")
    return int(text)


def uses_jobs(args: argparse.Namespace) -> bool:
    if args.runner == "single" and (args.dry_run or args.step):
        raise InputError("--dry-run and --step are about jobs, and one machine runs none. Add --runner hadoop.")
    if args.runner == "single" and "://" in args.output:
        raise InputError(f"{args.output} is not on this machine. Add --runner hadoop, or give -o a local place.")
    return args.runner != "single"


def runner_options(args: argparse.Namespace, workers: int | None, **more: Any) -> "RunnerOptions":
    from jobs.runner import RunnerOptions

    arguments = [*(f"-D{option}" for option in args.jobconf), *shlex.split(args.mrjob)]
    places = {"libraries": args.libraries, "work_dir": args.work_dir, "hdfs_dir": args.hdfs_dir}
    return RunnerOptions(args.runner, workers, mrjob_arguments=arguments, **places, **more)


def job_input(engine: "JobEngine", paths: list[str], options: ReadOptions) -> "LocalInput | HdfsInput":
    from jobs.driver.inputs import HdfsInput, LocalInput

    remote = [path for path in paths if "://" in path]
    if not remote:
        if read_vectors(paths, options) is not None:
            raise InputError(f"{paths[0]} holds numbers, and runners take text. Leave out --runner.")
        return LocalInput(engine, read_documents(paths, options))
    if not engine.on_hadoop:
        raise InputError(f"{remote[0]} is on a cluster, so it needs --runner hadoop.")
    if len(remote) < len(paths):
        raise InputError("Some inputs are local and some on HDFS. Put them all in one place.")
    if options.keep_columns:
        raise InputError("--keep-columns needs local input. On HDFS, join the assignments by their id.")
    return HdfsInput(engine, paths, options)


def hdfs_output(args: argparse.Namespace, engine: "JobEngine", path: str) -> "HdfsOutput":
    from jobs.driver.hdfs_output import HdfsOutput

    if args.format not in (None, "jsonl") or args.keep_columns:
        raise InputError(
            "Assignments on HDFS are JSON Lines of our own columns. Leave out --format and --keep-columns."
        )
    return HdfsOutput(engine, path)


@contextmanager
def job_run(args: argparse.Namespace) -> Iterator["JobEngine"]:
    """The engine for a command. Its working files go only when the results are written."""
    from jobs.driver.workspace import Workspace
    from jobs.runner import JobEngine, StageReady

    with Workspace(args.output, args.work_dir) as workspace:
        engine = JobEngine(
            runner_options(args, args.workers, splits=args.splits, by_hand=args.step), workspace, Progress()
        )
        try:
            yield engine
        except StageReady as ready:
            print(ready, workspace.path, engine.root)
            return
        except InputError:
            if not workspace.has_stages():
                engine.clean_up()
            raise
    if args.step:
        print("done")
    elif not args.dry_run:
        engine.clean_up()
    if engine.n_skipped:
        log.warning(
            "warning: records that could not be read: %d. Each keeps its row, with cluster -1 and the reason as its "
            "preview.",
            engine.n_skipped,
        )


def print_script(args: argparse.Namespace, engine: "JobEngine", plan: str, source: Any) -> None:
    from jobs.driver.by_hand import script

    if "-" in args.inputs:
        raise InputError("Each step reads the input again, which standard input does not allow. Name a file.")
    arguments = [word for word in args.arguments if word != "--dry-run"]
    sys.stdout.write(script(engine, plan, source, ["peakmeans", *arguments]))
