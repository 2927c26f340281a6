"""`peakmeans cluster`."""

import argparse

from local_core.machine import Machine
from local_core.methods.registry import METHODS
from local_core.pipeline import fit_model
from local_core.results import result_rows
from peakmeans.commands import options
from peakmeans.commands.sources import Inputs
from peakmeans.encoder import encoder_reference
from peakmeans.intake import Intake
from peakmeans.output.run_folder import RunFolder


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


def run(args: argparse.Namespace) -> None:
    [method] = options.chosen_methods(args, [args.method])
    parameters = {"inputs": args.inputs, "method": method.name, **method.parameters()}
    folder = RunFolder(args.output, args.inputs, args.format or "csv", args.keep_columns)
    inputs, machine = Inputs(args.inputs, options.row_read_options(args), args.vectors), Machine()
    form = inputs.form(options.term_settings(args), encoder_reference(args.encoder))
    intake = Intake(machine, type(method), form, previews=not args.no_text)
    data = intake.store(inputs.blocks(intake))
    outcome = fit_model(machine, data, method, form, args.outliers)
    rows = (row for block in data for row in result_rows(outcome.model, block))
    folder.write(outcome, rows, parameters, machine.progress)
