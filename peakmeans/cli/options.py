"""Options that several commands share."""

import argparse
import typing
from collections import defaultdict
from dataclasses import fields
from typing import Any

from local_core.methods.registry import METHODS
from peakmeans.cli.reading import add_read_arguments, add_trend_arguments
from peakmeans.io.output.tables import FORMATS
from peakmeans.options import OPTION_NAMES


def add_input_arguments(parser: argparse.ArgumentParser, required: bool = True) -> None:
    parser.add_argument(
        "inputs", nargs="+" if required else "*", metavar="INPUT", help="files or folders; - is standard input"
    )
    add_read_arguments(parser)


def add_row_arguments(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("the assignments")
    group.add_argument(
        "--format", choices=FORMATS, help="their file format; all but csv keep exact values (default: csv)"
    )
    group.add_argument(
        "--keep-columns", action="store_true", help="carry the input's columns along, with the whole text"
    )
    group.add_argument("--no-text", action="store_true", help="keep document text out of every output")
    group.add_argument("--outliers", action="store_true", help="give -1 to documents that fit no topic")
    group.add_argument("--vectors", metavar="FILE", help="your own embeddings, one row a document (.npy or a table)")
    add_trend_arguments(parser).add_argument(
        "--language", choices=("en", "zh"), help="of the report and the workbook (default: that of the documents)"
    )


def add_term_arguments(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("terms")
    group.add_argument("--stop-words", metavar="F", help="more words to ignore, one a line")
    group.add_argument("--dictionary", metavar="F", help="words to keep whole, one a line")
    group.add_argument(
        "--segmenter",
        choices=("rjieba", "jieba"),
        default="rjieba",
        help="what cuts Chinese into words (default: rjieba, the faster)",
    )


def add_label_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--label-column", metavar="C", help="the column with the known classes (default: folder, or else label)"
    )


_PARAMETERS = [
    (method.name, field) for method in METHODS.values() for field in fields(method) if field.name != "n_clusters"
]


def add_method_arguments(parser: argparse.ArgumentParser, k_default: str = "chosen from the data") -> None:
    """Add -k, and an option for each parameter of each method."""
    parser.add_argument("-k", type=int, metavar="N", help=f"the number of topics (default: {k_default})")
    group = parser.add_argument_group("parameters of the methods, with their defaults")
    kinds, uses = {}, defaultdict[str, dict[str, list[str]]](dict)
    for method, field in _PARAMETERS:
        kinds[field.name] = (typing.get_args(field.type) or [field.type])[0]
        default = "automatic" if field.default is None else field.default
        uses[field.name].setdefault(field.metadata["meaning"], []).append(f"{method}: {default}")
    for name, kind in kinds.items():
        how = {"action": "store_const", "const": True} if kind is bool else {"type": kind, "metavar": "X"}
        meanings = (f"{meaning} ({', '.join(defaults)})" for meaning, defaults in uses[name].items())
        group.add_argument("--" + name.replace("_", "-"), help="; ".join(meanings), **how)


def method_parameters(args: argparse.Namespace) -> dict[str, Any]:
    return {field.name: value for _, field in _PARAMETERS if (value := getattr(args, field.name)) is not None}


def given(args: argparse.Namespace) -> dict[str, Any]:
    """The options of a use case, as keywords."""
    found = {name: value for name, value in vars(args).items() if name in OPTION_NAMES}
    if found.pop("dry_run", False):
        found["dry_run"] = ["peakmeans", *(word for word in args.arguments if word != "--dry-run")]
    return found
