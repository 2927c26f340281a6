"""`peakmeans predict`."""

import argparse
from dataclasses import replace
from pathlib import Path

from local_core.machine import Machine
from local_core.results import result_rows
from peakmeans.commands import options
from peakmeans.commands.sources import Inputs
from peakmeans.intake import Intake
from peakmeans.model_file import load_model
from peakmeans.output.assignments import AssignmentsFile


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="a model.npz, or the folder that holds it")
    parser.add_argument("-o", "--output", required=True, metavar="FILE", help="its ending chooses the format")
    options.add_input_arguments(parser)
    options.add_row_arguments(parser)


def run(args: argparse.Namespace) -> None:
    model = load_model(args.model)
    model = replace(model, outliers=model.outliers or args.outliers)
    output = AssignmentsFile(Path(args.output), args.format, args.inputs, args.keep_columns)
    intake = Intake.for_model(Machine(), model, previews=not args.no_text)
    blocks = Inputs(args.inputs, options.row_read_options(args), args.vectors).blocks(intake)
    output.write(row for block in intake.counted(blocks) for row in result_rows(model, block))
