"""`peakmeans edit`."""

import argparse
import re
from dataclasses import replace
from pathlib import Path

from local_core.engine.machine import Machine
from local_core.errors import InputError
from local_core.model import editing
from local_core.model.labelling import all_result_rows
from local_core.model.model import Model
from local_core.pipeline import describe, split_cluster
from peakmeans.cli import options
from peakmeans.cli.sources import Inputs
from peakmeans.intake import Intake
from peakmeans.io.model_file import load_model, save_model
from peakmeans.io.output.files import not_ours
from peakmeans.io.output.run_folder import RunFolder
from peakmeans.io.output.topic_table import print_topics, topic_rows


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="a model.npz, or the folder that holds it")
    parser.add_argument(
        "-o", "--output", required=True, metavar="OUT", help="the new model; with INPUT, a folder for all the results"
    )
    group = parser.add_argument_group("changes (numbers are those of MODEL)")
    group.add_argument("--name", action="append", default=[], metavar="C=NAME", help="name a topic; may be repeated")
    shape = group.add_mutually_exclusive_group()
    shape.add_argument("--merge", action="append", default=[], metavar="C,C", help="merge topics; may be repeated")
    shape.add_argument("--coarsen", type=int, metavar="N", help="merge along the topic tree down to N topics")
    shape.add_argument("--split", type=int, metavar="C", help="divide a topic by its documents in INPUT")
    group.add_argument("--into", type=int, default=2, metavar="N", help="the number of parts for --split (default: 2)")
    options.add_input_arguments(parser, required=False)
    options.add_row_arguments(parser)


def run(args: argparse.Namespace) -> None:
    model = load_model(args.model)
    model = editing.rename(replace(model, outliers=model.outliers or args.outliers), dict(map(_name, args.name)))
    if args.merge:
        model = editing.merge(model, map(_group, args.merge))
    if args.coarsen is not None:
        model = editing.coarsen(model, args.coarsen)
    if args.inputs:
        _write_folder(args, model)
    elif args.split is not None:
        raise InputError("--split needs the documents. Name the input after the model.")
    else:
        _write_model(Path(args.output), model)


def _name(option: str) -> tuple[int, str]:
    if not (found := re.fullmatch(r"\s*(\d+)\s*[=＝](.*)", option)):
        raise InputError(f'--name takes a number and a name, such as --name "0=Sports", not {option!r}.')
    return int(found[1]), found[2].strip()


def _group(option: str) -> list[int]:
    if not re.fullmatch(r"[\d,，\s]+", option):
        raise InputError(f"--merge takes cluster numbers, such as --merge 2,5, not {option!r}.")
    return [int(number) for number in re.findall(r"\d+", option)]


def _write_model(path: Path, model: Model) -> None:
    if path.is_dir():
        raise InputError(f"{path} is a folder. Name the input too, to renew all the results, or give -o a file name.")
    if path.exists():
        try:
            load_model(path)
        except InputError:
            raise not_ours(path) from None
    save_model(model, path)
    print_topics(topic_rows(model))


def _write_folder(args: argparse.Namespace, model: Model) -> None:
    folder = RunFolder(args.output, args.inputs, args.format or "csv", args.keep_columns)
    machine = Machine()
    intake = Intake.for_model(machine, model, previews=not args.no_text, for_fitting=args.split is not None)
    data = intake.store(Inputs(args.inputs, options.row_read_options(args), args.vectors).blocks(intake))
    if args.split is not None:
        model = split_cluster(machine, data, model, args.split, args.into)
    outcome = describe(machine, data, model)
    parameters = {"inputs": args.inputs, "method": model.method, **model.parameters, "edited_from": args.model}
    folder.write(outcome, all_result_rows(outcome.model, data), parameters, machine.progress)
