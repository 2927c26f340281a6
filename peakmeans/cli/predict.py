"""`peakmeans predict`."""

import argparse
from dataclasses import replace
from pathlib import Path

from local_core.engine.machine import Machine
from local_core.engine.progress import log
from local_core.errors import InputError
from local_core.model.labelling import all_result_rows
from local_core.model.model import InputForm, Model
from peakmeans.cli import options, runners
from peakmeans.cli.sources import Inputs
from peakmeans.intake import Intake
from peakmeans.io.model_file import load_model
from peakmeans.io.output.assignments import AssignmentsFile


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="a model.npz, or the folder that holds it")
    parser.add_argument("-o", "--output", required=True, metavar="FILE", help="its ending chooses the format")
    options.add_input_arguments(parser)
    options.add_row_arguments(parser)
    runners.add_runner_arguments(parser)


def run(args: argparse.Namespace) -> None:
    model = load_model(args.model)
    model = replace(model, outliers=model.outliers or args.outliers)
    intake = Intake.for_model(Machine(args.workers), model, previews=not args.no_text)
    if runners.uses_jobs(args):
        _run_job(args, model, intake)
        return
    output = _local_output(args)
    blocks = Inputs(args.inputs, options.row_read_options(args), args.vectors).blocks(intake)
    output.write(all_result_rows(model, intake.counted(blocks)))


def _local_output(args: argparse.Namespace) -> AssignmentsFile:
    return AssignmentsFile(Path(args.output), args.format, args.inputs, args.keep_columns)


def _run_job(args: argparse.Namespace, model: Model, intake: Intake) -> None:
    from jobs.driver.hdfs_output import HdfsOutput
    from jobs.task.text_input import Predict

    if model.form != InputForm(model.form.terms) or args.vectors:
        raise InputError("Runners take text alone, and this model needs vectors. Leave out --runner.")
    with runners.job_run(args) as engine:
        output = runners.hdfs_output(args, engine, args.output) if "://" in args.output else _local_output(args)
        source = runners.job_input(engine, args.inputs, options.row_read_options(args))
        if args.dry_run:
            runners.print_script(args, engine, "predict", source.planned())
            return
        labelled = engine.transform(
            "predict", Predict(intake.text_to_block, source.line_format, model), source.prepare()
        )
        if args.step:
            return
        if isinstance(output, HdfsOutput):
            output.adopt(labelled)
            log.info("The assignments are in %s", output.path)
        else:
            output.write(source.rows(labelled))
