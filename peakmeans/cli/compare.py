"""`peakmeans compare`."""

import argparse
import dataclasses
import sys

from local_core.engine.progress import log
from local_core.errors import InputError, import_extra
from local_core.methods.registry import METHODS, make_methods
from peakmeans.cli import options
from peakmeans.cli.terminal import MEASURE_TITLES, text_table
from peakmeans.evaluation.comparison import MEASURES, Standing, compare, plot_comparison
from peakmeans.evaluation.scoring import with_labels
from peakmeans.exports.files import OutputFiles
from peakmeans.exports.tables import write_table
from peakmeans.options import Options
from peakmeans.readers.inputs import Input

_TABLE, _PLOT = "comparison.csv", "comparison.png"
_DECIMALS = {"clusters": 0, "unassigned": 0, "iterations": 0, "seconds": 1}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_label_argument(parser)
    parser.add_argument(
        "--method",
        action="append",
        type=str.lower,
        choices=METHODS,
        metavar="M",
        help=f"one of {', '.join(METHODS)}; may be repeated (default: all)",
    )
    parser.add_argument("--seeds", type=int, default=3, metavar="N", help="runs of each random method (default: 3)")
    parser.add_argument("--own-k", action="store_true", help="let the methods that can choose k do so")
    parser.add_argument("-o", "--output", metavar="DIR", help=f"a folder for {_TABLE} and {_PLOT}")
    options.add_input_arguments(parser)
    options.add_term_arguments(parser)
    options.add_method_arguments(parser, k_default="the number of classes")


def run(args: argparse.Namespace) -> None:
    if args.seeds < 1:
        raise InputError(f"--seeds must be at least 1, not {args.seeds}.")
    # The classes are not counted yet, so 1 stands in for k while the parameters are checked.
    methods = make_methods(
        dict.fromkeys(args.method or METHODS), 1 if args.k is None else args.k, options.method_parameters(args)
    )
    files = [_TABLE, _PLOT] if args.output and _can_plot() else [_TABLE]
    folder = OutputFiles(args.output, files, args.inputs) if args.output else None
    chosen = Options.of(**options.given(args))
    chosen = dataclasses.replace(chosen, reading=with_labels(chosen.reading, args.inputs, args.label_column))
    methods = [dataclasses.replace(method, n_clusters=args.k) for method in methods]
    standings, record = compare(Input.of_files(args.inputs, chosen.reading), chosen, methods, args.seeds, args.own_k)
    finished = [standing for standing in standings if standing.runs]
    if not finished:
        raise InputError(standings[0].note)
    sys.stdout.write(_as_text(standings))
    if folder is None:
        log.info("Add -o DIR to get this table as CSV, with a plot.")
        return
    with folder.writing(record) as drafts:
        write_table(drafts / _TABLE, "csv", [standing.row() for standing in standings])
        if _PLOT in files:
            plot_comparison(drafts / _PLOT, finished)
    log.info("Wrote %s to %s.", " and ".join(files), folder.path)


def _can_plot() -> bool:
    try:
        import_extra("matplotlib", "plot", "The plot")
    except InputError as error:
        log.warning("warning: %s", error)
        return False
    return True


def _as_text(standings: list[Standing]) -> str:
    rows = [["method", "runs", *(MEASURE_TITLES.get(name, name) for name in MEASURES)]]
    for standing in standings:
        figures = [_figure(standing, name) if standing.runs else "-" for name in MEASURES]
        rows.append([standing.method, str(len(standing.runs) or "not run"), *figures])
    return text_table(rows) + "".join(f"{each.method}: {each.note}\n" for each in standings if each.note)


def _figure(standing: Standing, measure: str) -> str:
    decimals, spread = _DECIMALS.get(measure, 3), standing.spread(measure)
    mean = f"{standing.mean(measure):.{decimals}f}"
    if measure in _DECIMALS:
        return f"{standing.mean(measure):.1f}" if spread else mean
    return mean + (" " * 5 if spread is None else "±" + f"{spread:.3f}".removeprefix("0"))
