"""`peakmeans predict`."""

import argparse

from peakmeans import api
from peakmeans.cli import options
from peakmeans.readers.inputs import Paths


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="a model.npz, or the folder that holds it")
    parser.add_argument("-o", "--output", required=True, metavar="FILE", help="its ending chooses the format")
    parser.add_argument("--summary", metavar="DIR", help="a local folder for trends and groups (default: beside FILE)")
    options.add_input_arguments(parser)
    options.add_row_arguments(parser)
    options.add_runner_arguments(parser)


def run(args: argparse.Namespace) -> None:
    api.predict(args.model, Paths(args.inputs), args.output, args.summary, **options.given(args))
