"""`peakmeans edit`."""

import argparse
import re

from local_core.engine.progress import log
from local_core.errors import InputError
from peakmeans import api
from peakmeans.cli import options
from peakmeans.cli.terminal import print_topics, report_trends
from peakmeans.readers.inputs import Paths


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="DIR", help="a folder of results, or a model.npz")
    parser.add_argument(
        "-o",
        "--output",
        metavar="OUT",
        help="another folder for the results, or a FILE.npz for the model alone (default: DIR)",
    )
    group = parser.add_argument_group(
        "changes (each may be repeated; C is a number, a subtopic's as in s17, or a name)"
    )
    group.add_argument("--name", action="append", default=[], metavar="C=NAME", help="name a topic or a subtopic")
    group.add_argument(
        "--move",
        action="append",
        default=[],
        metavar="ROW=C",
        help="move a document and its copies, by its row or id",
    )
    group.add_argument("--similar", action="store_true", help="let similar documents follow the moved ones")
    group.add_argument(
        "--under",
        action="append",
        default=[],
        metavar="sN=C",
        help="give a subtopic another parent, or with `new` make it a topic",
    )
    group.add_argument("--merge", action="append", default=[], metavar="C,C", help="make one topic of several")
    group.add_argument("--drop", action="append", default=[], metavar="C", help="set a junk topic aside, now and later")
    group.add_argument("--split", action="append", default=[], metavar="C", help="divide a topic by its documents")
    group.add_argument("--into", type=int, default=2, metavar="N", help="the number of parts for --split (default: 2)")
    group.add_argument("--coarsen", type=int, metavar="N", help="merge along the topic tree down to N topics")
    group.add_argument(
        "--renumber", action="store_true", help="close the gaps between the numbers, after the other changes"
    )
    group.add_argument("--guide", metavar="FILE", help="add your own topics: a table with the columns topic and text")
    options.add_input_arguments(parser, required=False)
    options.add_row_arguments(parser)


def run(args: argparse.Namespace) -> None:
    changes = {
        "names": dict(map(_name, args.name)),
        "moves": dict(map(_move, args.move)),
        "split": dict.fromkeys(args.split, args.into),
        "merge": list(map(_topics, args.merge)),
        "drop": [topic for option in args.drop for topic in _numbers(option) or [option]],
        "under": dict(map(_under, args.under)),
        **{name: getattr(args, name) for name in ("similar", "coarsen", "renumber")},
    }
    data = Paths(args.inputs) or None
    found = api.edit(args.model, data, args.output, guide=args.guide, **changes, **options.given(args)).state
    print_topics(found.model)
    report_trends(found)
    log.info("Wrote %s.", args.output or args.model)


def _name(option: str) -> tuple[int | str, str]:
    if not (found := re.fullmatch(r"(.+?)[=＝](.*)", option, re.DOTALL)):
        raise InputError(f'--name takes a topic and a name, such as --name "0=Sports", not {option!r}.')
    return int(found[1]) if found[1].strip().isdecimal() else found[1].strip(), found[2].strip()


def _under(option: str) -> tuple[str, str]:
    if not (found := re.fullmatch(r"(.+?)[=＝](.+)", option)):
        raise InputError(f"--under takes a subtopic and a topic, such as --under s17=2 or s17=new, not {option!r}.")
    return found[1].strip(), found[2].strip()


def _move(option: str) -> tuple[str, str]:
    if not (found := re.fullmatch(r"(.+)[=＝](.+)", option)):
        raise InputError(f"--move takes a row or id and a topic, such as --move tickets.csv:17=2, not {option!r}.")
    return found[1].strip(), found[2].strip()


def _topics(option: str) -> list[str]:
    return _numbers(option) or re.findall(r"[^,，]+", option)


def _numbers(option: str) -> list[str]:
    """They may stand between spaces too, which a name may hold."""
    return re.findall(r"[sS]?\d+", option) if re.fullmatch(r"(?:[sS]?\d++|[,，\s])+", option) else []
