"""`peakmeans forget`."""

import argparse

from local_core.engine.progress import log
from peakmeans import api
from peakmeans.readers.inputs import Paths


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", metavar="DIR", help="a folder of results")
    parser.add_argument(
        "inputs", nargs="*", metavar="INPUT", help="the documents, if the folder holds no text and they have moved"
    )
    group = parser.add_mutually_exclusive_group(required=True)
    group.add_argument(
        "--id", nargs="+", action="extend", default=[], metavar="ID", help="the documents' ids, or their rows"
    )
    group.add_argument("--before", metavar="DATE", help="all documents of earlier days, as in 2025-03-01")


def run(args: argparse.Namespace) -> None:
    result = api.forget(args.folder, args.id, args.before, Paths(args.inputs) or None)
    log.info(
        "Documents forgotten: %s. %s are left.",
        f"{result.rows['forgotten']:,}",
        f"{result.state.counts['documents']:,}",
    )
