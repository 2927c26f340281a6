"""`peakmeans speedup`: the DPMCSKM paper's experiment."""

import argparse
import dataclasses
import secrets
import sys
from collections.abc import Iterable, Iterator

from local_core.data.blocks import TextToBlock
from local_core.data.documents import Documents
from local_core.engine.parallel import usable_cores
from local_core.engine.progress import Progress, log
from local_core.errors import InputError, import_extra
from local_core.methods.base import Method
from peakmeans.cli import options, runners
from peakmeans.cli.reading import read_options
from peakmeans.cli.text_table import text_table
from peakmeans.evaluation.speedup import plot_speedup, speedup_rows
from peakmeans.io.output.files import OutputFolder
from peakmeans.io.output.tables import write_table

_TABLE, _PLOT = "speedup.csv", "speedup.png"


def _numbers(text: str) -> list[int]:
    return sorted({runners.positive(part) for part in text.replace("，", ",").split(",")})


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--workers", type=_numbers, required=True, metavar="N,N", help="such as 1,2,4; 1 is always run")
    parser.add_argument("--sizes", type=_numbers, metavar="N,N", help="leading documents of local input (default: all)")
    parser.add_argument(
        "--measure-up-to",
        type=runners.positive,
        metavar="N",
        help="model larger numbers of workers (default: this machine's cores; no limit on Hadoop)",
    )
    parser.add_argument("--method", choices=("dpmcskm", "peakmeans"), default="dpmcskm", help="default: dpmcskm")
    parser.add_argument("-o", "--output", default="speedup", metavar="DIR", help=f"for {_TABLE} and {_PLOT}")
    options.add_input_arguments(parser)
    options.add_term_arguments(parser)
    options.add_method_arguments(parser, k_default="6, as in the paper")
    runners.add_cluster_arguments(parser, default="local")
    parser.set_defaults(k=6)


def run(args: argparse.Namespace) -> None:
    [method] = options.chosen_methods(args, [args.method])
    import_extra("matplotlib", "plot", "The plot")
    folder = OutputFolder(args.output, [_TABLE, _PLOT], args.inputs)
    if "-" in args.inputs:
        raise InputError("Each run reads the input again, which standard input does not allow. Name a file.")
    if args.sizes and any("://" in path for path in args.inputs):
        raise InputError("--sizes needs local input. For files on HDFS, run the command once for each size.")
    counts = sorted({1, *args.workers})
    most = args.measure_up_to or (counts[-1] if args.runner == "hadoop" else usable_cores())
    measured = [count for count in counts if count <= most]
    if len(measured) < 2:
        raise InputError(f"At least two numbers of workers must be measured, and the limit is {most}. Add 2.")
    rows = []
    for size in args.sizes or [None]:
        runs = {count: _time_jobs(args, method, size, count) for count in measured}
        rows += speedup_rows(runs[1][0], {count: seconds for count, (_, seconds) in runs.items()}, counts)
    parameters = {"inputs": args.inputs, "runner": args.runner, "method": method.name, **method.parameters()}
    with folder.writing({"parameters": parameters}) as drafts:
        write_table(drafts / _TABLE, "csv", rows)
        plot_speedup(drafts / _PLOT, rows)
    sys.stdout.write(text_table([list(rows[0]), *(list(row.values()) for row in rows)]))
    log.info("Wrote %s and %s to %s.", _TABLE, _PLOT, folder.path)


def _time_jobs(
    args: argparse.Namespace, method: Method, size: int | None, workers: int
) -> tuple[int, dict[str, float]]:
    """The number of documents, and the seconds of each stage."""
    from jobs.driver.inputs import LocalInput
    from jobs.driver.workspace import Workspace
    from jobs.fitting import fit_and_label
    from jobs.runner import JobEngine

    log.info("With %d worker(s):", workers)
    # Stages left by an interrupted experiment would be reused and seem to take no time, so each run starts afresh.
    with Workspace(f"{args.output}/{secrets.token_hex(8)}", args.work_dir) as workspace:
        engine = JobEngine(runners.runner_options(args, workers), workspace, Progress())
        try:
            source = runners.job_input(engine, args.inputs, read_options(args))
            if size and isinstance(source, LocalInput):
                source = dataclasses.replace(source, batches=_leading(source.batches, size))
            outcome, _ = fit_and_label(source, TextToBlock(options.term_settings(args)), method)
        finally:
            engine.clean_up()
    return outcome.n_documents, engine.progress.seconds


def _leading(batches: Iterable[Documents], size: int) -> Iterator[Documents]:
    left = size
    for batch in batches:
        yield batch.take(range(min(left, len(batch))))
        left -= len(batch)
        if left <= 0:
            return
    raise InputError(f"--sizes asks for {size:,} documents, but the input has {size - left:,}. Lower it.")
