"""`peakmeans cluster`."""

import argparse
from typing import Any

from local_core.data.blocks import TextToBlock
from local_core.engine.machine import Machine
from local_core.engine.progress import log
from local_core.errors import InputError
from local_core.methods.base import Method
from local_core.methods.registry import METHODS
from local_core.model.labelling import all_result_rows
from local_core.pipeline import fit_model
from peakmeans.cli import options, runners
from peakmeans.cli.sources import Inputs
from peakmeans.intake import Intake
from peakmeans.io.encoder import encoder_reference
from peakmeans.io.output.run_folder import RunFolder

_RECORDED = (
    *("text_column", "id_column", "encoding", "sheet", "header_row", "input_format"),
    *("stop_words", "dictionary", "segmenter", "encoder", "vectors", "outliers", "no_text", "runner"),
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("-o", "--output", required=True, metavar="DIR", help="the folder for the results")
    parser.add_argument(
        "--method",
        type=str.lower,
        choices=METHODS,
        default="peakmeans",
        metavar="M",
        help=f"one of {', '.join(METHODS)} (default: peakmeans)",
    )
    parser.add_argument("--encoder", metavar="NAME", help="join a sentence-embedding model, by hub name or folder")
    options.add_input_arguments(parser)
    options.add_row_arguments(parser)
    options.add_term_arguments(parser)
    options.add_method_arguments(parser)
    group = runners.add_runner_arguments(parser)
    group.add_argument("--assignments", metavar="URI", help="where on HDFS to leave them (default: under --hdfs-dir)")


def run(args: argparse.Namespace) -> None:
    [method] = options.chosen_methods(args, [args.method])
    parameters = {"inputs": args.inputs, "method": method.name, **method.parameters(), **_given(args)}
    if "://" in args.output:
        raise InputError("-o is a local folder, for the model and the report. Name a place on HDFS with --assignments.")
    if runners.uses_jobs(args):
        _run_jobs(args, method, parameters)
        return
    if args.assignments:
        raise InputError("--assignments names a place on HDFS, so it needs --runner hadoop.")
    folder = RunFolder(args.output, args.inputs, args.format or "csv", args.keep_columns)
    inputs, machine = Inputs(args.inputs, options.row_read_options(args), args.vectors), Machine(args.workers)
    form = inputs.form(options.term_settings(args), encoder_reference(args.encoder))
    intake = Intake(machine, type(method), form, previews=not args.no_text)
    data = intake.store(inputs.blocks(intake))
    if form.terms is None and (form.dimensions or 0) <= 3 and not method.zero_is_a_point:
        log.warning(
            "warning: %s uses only each row's direction. For points in space, try --method cfsfdp.", method.name
        )
    try:
        outcome = fit_model(machine, data, method, form, args.outliers)
    except InputError as error:
        raise InputError(f"{', '.join(args.inputs)}: {error}") from error
    folder.write(outcome, all_result_rows(outcome.model, data), parameters, machine.progress)


def _given(args: argparse.Namespace) -> dict[str, Any]:
    """The other options that shaped the result. Those for Hadoop are left out, since they may hold secrets."""
    return {name: getattr(args, name) for name in _RECORDED if getattr(args, name) is not None}


def _run_jobs(args: argparse.Namespace, method: Method, parameters: dict[str, Any]) -> None:
    from jobs.fitting import fit_and_label, for_terms_job, require_cluster_method

    require_cluster_method(method)
    if args.encoder or args.vectors:
        raise InputError("--encoder and --vectors work on one machine only. Leave out --runner.")
    stay_on_hdfs = bool(args.assignments) or any("://" in path for path in args.inputs)
    folder = RunFolder(args.output, args.inputs, None if stay_on_hdfs else args.format or "csv", args.keep_columns)
    terms = options.term_settings(args)
    with runners.job_run(args) as engine:
        source = runners.job_input(engine, args.inputs, options.row_read_options(args))
        default_place = f"{engine.hdfs_home}/assignments-{engine.workspace.token}"
        remote = runners.hdfs_output(args, engine, args.assignments or default_place) if stay_on_hdfs else None
        if args.dry_run:
            runners.print_script(args, engine, method.name, for_terms_job(source.planned(), source.splits))
            return
        outcome, labelled = fit_and_label(source, TextToBlock(terms, previews=not args.no_text), method, args.outliers)
        if args.step:
            return
        parameters |= {"jobs": engine.n_jobs, "skipped_records": engine.n_skipped}
        if remote:
            remote.adopt(labelled)
            parameters["assignments"] = remote.path
            log.info("The assignments are in %s", remote.path)
        folder.write(outcome, () if remote else source.rows(labelled), parameters, engine.progress)
