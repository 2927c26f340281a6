"""Options that several commands share."""

import argparse
import dataclasses
import typing
from collections import defaultdict
from collections.abc import Iterable

from local_core.errors import InputError
from local_core.methods.base import Method
from local_core.methods.registry import METHODS
from local_core.text.analyzer import TermSettings
from peakmeans.cli.reading import add_read_arguments, read_options
from peakmeans.io.output.tables import FORMATS
from peakmeans.io.reading.options import ReadOptions
from peakmeans.io.reading.reader import read_word_list


def add_input_arguments(parser: argparse.ArgumentParser, required: bool = True) -> None:
    parser.add_argument(
        "inputs", nargs="+" if required else "*", metavar="INPUT", help="files or folders; - is standard input"
    )
    add_read_arguments(parser)


def add_row_arguments(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("the assignments")
    group.add_argument("--format", choices=FORMATS, help="all but csv keep exact values (default: csv)")
    group.add_argument("--keep-columns", action="store_true", help="carry the input's other columns along")
    group.add_argument("--no-text", action="store_true", help="keep document text out of every output")
    group.add_argument("--outliers", action="store_true", help="give -1 to documents that fit no topic")
    group.add_argument("--vectors", metavar="FILE", help="your own embeddings, one row a document (.npy or a table)")


def row_read_options(args: argparse.Namespace) -> ReadOptions:
    if args.keep_columns and args.no_text:
        raise InputError("--keep-columns could copy text that --no-text is to keep out. Give only one of them.")
    return dataclasses.replace(read_options(args), keep_columns=args.keep_columns)


def add_term_arguments(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("terms")
    group.add_argument("--stop-words", metavar="F", help="more words to ignore, one a line")
    group.add_argument("--dictionary", metavar="F", help="words to keep whole, one a line")
    group.add_argument("--segmenter", choices=("rjieba", "jieba"), default="rjieba", help="default: rjieba")


def term_settings(args: argparse.Namespace) -> TermSettings:
    stop_words, dictionary = (read_word_list(path) if path else () for path in (args.stop_words, args.dictionary))
    return TermSettings.create(stop_words, dictionary, args.segmenter)


def _parameters(method: type[Method]) -> list[dataclasses.Field[object]]:
    return [field for field in dataclasses.fields(method) if field.name != "n_clusters"]


def _flag(parameter: str) -> str:
    return "--" + parameter.replace("_", "-")


def add_method_arguments(parser: argparse.ArgumentParser, k_default: str = "chosen from the data") -> None:
    """Add -k, and an option for each field of each method."""
    parser.add_argument("-k", type=int, metavar="N", help=f"the number of topics (default: {k_default})")
    group = parser.add_argument_group("parameters of the methods, with their defaults")
    kinds, defaults = {}, defaultdict[str, list[str]](list)
    for method in METHODS.values():
        for field in _parameters(method):
            kinds[field.name] = (typing.get_args(field.type) or [field.type])[0]
            defaults[field.name].append(f"{method.name}: {'automatic' if field.default is None else field.default}")
    for name, kind in kinds.items():
        how = {"action": "store_const", "const": True} if kind is bool else {"type": kind, "metavar": "X"}
        group.add_argument(_flag(name), help="; ".join(defaults[name]), **how)


def chosen_methods(args: argparse.Namespace, names: Iterable[str]) -> list[Method]:
    """Each method with the parameters that it takes. An option that none of them takes is a mistake."""
    known = {field.name for method in METHODS.values() for field in _parameters(method)}
    given = {name: getattr(args, name) for name in known if getattr(args, name) is not None}
    methods = []
    for method in map(METHODS.__getitem__, names):
        own = {field.name: given[field.name] for field in _parameters(method) if field.name in given}
        methods.append(method(args.k, **own))
        methods[-1].validate()
    for name in sorted(given):
        if not any(hasattr(method, name) for method in methods):
            owners = [method.name for method in METHODS.values() if hasattr(method, name)]
            raise InputError(f"{_flag(name)} belongs to {', '.join(owners)}. Leave it out, or choose that --method.")
    return methods
