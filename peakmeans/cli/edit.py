"""`peakmeans edit`."""

import argparse
import re

from local_core.engine.progress import log
from local_core.errors import InputError
from peakmeans import api
from peakmeans.cli import options
from peakmeans.cli.text_table import print_topics
from peakmeans.io.inputs import Paths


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
    changes = {"names": dict(map(_name, args.name)), "merge": list(map(_group, args.merge)), "coarsen": args.coarsen}
    changes |= {"split": args.split, "into": args.into, **options.given(args)}
    print_topics(api.edit(args.model, Paths(args.inputs) or None, args.output, **changes))
    log.info("Wrote %s.", args.output)


def _name(option: str) -> tuple[int, str]:
    if not (found := re.fullmatch(r"\s*(\d+)\s*[=＝](.*)", option)):
        raise InputError(f'--name takes a number and a name, such as --name "0=Sports", not {option!r}.')
    return int(found[1]), found[2].strip()


def _group(option: str) -> list[int]:
    if not re.fullmatch(r"[\d,，\s]+", option):
        raise InputError(f"--merge takes cluster numbers, such as --merge 2,5, not {option!r}.")
    return [int(number) for number in re.findall(r"\d+", option)]
