"""`peakmeans compare`."""

import argparse
import dataclasses
import sys
import time
from collections.abc import Callable

from local_core.data.documents import Documents
from local_core.engine.machine import BlockStore, Machine
from local_core.engine.progress import log
from local_core.errors import InputError, import_extra
from local_core.methods.base import Method
from local_core.methods.registry import METHODS
from local_core.model.model import InputForm
from peakmeans.cli import options
from peakmeans.cli.labels import add_label_argument, label_read_options, labels_of, report_unscored, require_labels
from peakmeans.cli.sources import Inputs
from peakmeans.cli.text_table import MEASURE_TITLES, text_table
from peakmeans.evaluation.comparison import MEASURES, Standing, run_method, stand_in
from peakmeans.evaluation.comparison_plot import plot_comparison
from peakmeans.intake import Intake
from peakmeans.io.output.files import OutputFolder
from peakmeans.io.output.tables import write_table

_TABLE, _PLOT = "comparison.csv", "comparison.png"
_DECIMALS = {"clusters": 0, "unassigned": 0, "iterations": 0, "seconds": 1}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_label_argument(parser)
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
    checked = argparse.Namespace(**vars(args) | {"k": 1 if args.k is None else args.k})
    methods = options.chosen_methods(checked, dict.fromkeys(args.method or METHODS))
    files = [_TABLE, _PLOT] if args.output and _can_plot() else [_TABLE]
    folder = OutputFolder(args.output, files, args.inputs) if args.output else None

    start, machine, read_options = time.perf_counter(), Machine(), label_read_options(args)
    inputs = Inputs(args.inputs, read_options)
    data_for = _prepare(machine, inputs, inputs.form(options.term_settings(args)), methods)
    documents = Documents.concatenate(block.documents for block in data_for(methods[0]))
    truth, preparing = labels_of(documents), time.perf_counter() - start
    require_labels(truth, read_options)
    report_unscored([row for row, label in zip(documents.rows, truth, strict=True) if not label], "have no label")
    n_classes = len(set(truth) - {""})
    log.info("Prepared %s documents of %d classes in %.1f s.", f"{len(truth):,}", n_classes, preparing)

    methods = [
        dataclasses.replace(method, n_clusters=args.k or n_classes if _is_given_k(method, args.own_k) else None)
        for method in methods
    ]
    standings = [_standing(machine, data_for(method), method, truth, args.seeds) for method in methods]
    standings.sort(key=lambda standing: -standing.mean("ari") if standing.runs else 2)
    finished = [standing for standing in standings if standing.runs]
    if not finished:
        raise InputError(standings[0].note)
    sys.stdout.write(_as_text(standings))
    if folder is None:
        log.info("Add -o DIR to get this table as CSV, with a plot.")
        return
    record: dict[str, object] = {
        "parameters": {"inputs": args.inputs, "label_column": read_options.label_columns[0], "seeds": args.seeds},
        "methods": {method.name: method.parameters() for method in methods},
        "counts": {"documents": len(truth), "classes": n_classes},
        "seconds": {"preparing": preparing},
    }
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


def _prepare(
    machine: Machine, inputs: Inputs, form: InputForm, methods: list[Method]
) -> Callable[[Method], BlockStore]:
    """Text is prepared once. Numbers are prepared twice, since only some methods take a row of zeros for a point."""
    stores: dict[bool, BlockStore] = {}
    needs_order = any(method.needs_word_order for method in methods)

    def data_for(method: Method) -> BlockStore:
        has_origin = form.terms is None and method.zero_is_a_point
        if has_origin not in stores:
            intake = Intake(machine, stand_in(needs_order, has_origin), form, previews=False)
            stores[has_origin] = intake.store(inputs.blocks(intake))
        return stores[has_origin]

    return data_for


def _is_given_k(method: Method, own_k: bool) -> bool:
    return method.obeys_k and not (own_k and method.chooses_k)


def _standing(machine: Machine, data: BlockStore, method: Method, truth: list[str], n_seeds: int) -> Standing:
    log.info("Running %s.", method.name)
    try:
        method.check_size(len(truth))
        method.validate()
        runs = run_method(machine, data, method, truth, n_seeds)
    except InputError as error:
        return Standing(method.name, [], str(error))
    return Standing(method.name, runs, " ".join(dict.fromkeys(text for run in runs for text in run.warnings)))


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
