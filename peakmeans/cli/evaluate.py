"""`peakmeans evaluate`."""

import argparse
import dataclasses
import json
import sys

from peakmeans.cli.options import add_label_argument, add_read_arguments, given
from peakmeans.cli.terminal import MEASURE_TITLES, text_table
from peakmeans.evaluation.scoring import Evaluation, score_run, with_labels
from peakmeans.options import Options

_WIDEST_CONFUSION = 30


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "results", metavar="ASSIGNMENTS", help="a file of assignments, a folder of results or of part files"
    )
    parser.add_argument("inputs", nargs="+", metavar="INPUT", help="the same files or folders that were clustered")
    add_label_argument(parser)
    parser.add_argument("--json", action="store_true", help="print JSON with exact values")
    add_read_arguments(parser)


def run(args: argparse.Namespace) -> None:
    options = with_labels(Options.of(**given(args)).reading, args.inputs, args.label_column)
    evaluation, counts = score_run(args.results, args.inputs, options)
    sys.stdout.write(_as_json(evaluation, counts) if args.json else _as_text(evaluation, counts))


def _as_json(evaluation: Evaluation, counts: dict[str, int]) -> str:
    result = {
        **evaluation.overall,
        "rows": counts,
        "classes": list(map(dataclasses.asdict, evaluation.classes)),
        "clusters": evaluation.clusters,
        "confusion": evaluation.confusion.tolist(),
    }
    return json.dumps(result, ensure_ascii=False) + "\n"


def _as_text(evaluation: Evaluation, counts: dict[str, int]) -> str:
    unscored = sum(counts.values()) - counts["scored"]
    summary = [["rows scored", f"{counts['scored']:,}"], *([["rows not scored", f"{unscored:,}"]] if unscored else [])]
    summary += [[MEASURE_TITLES.get(name, name), f"{value:.4f}"] for name, value in evaluation.overall.items()]
    classes = [["class", "size", "cluster", "precision", "recall", "F"]] + [
        [
            score.label,
            f"{score.size:,}",
            str(score.cluster),
            *(f"{x:.4f}" for x in (score.precision, score.recall, score.f)),
        ]
        for score in evaluation.classes
    ]
    return "\n".join([text_table(summary), text_table(classes), text_table(_confusion_rows(evaluation))])


def _confusion_rows(evaluation: Evaluation) -> list[list[object]]:
    """Classes by clusters. Too many clusters for a line are listed as their cells that are not 0."""
    rows = [(score.label, counts) for score, counts in zip(evaluation.classes, evaluation.confusion, strict=True)]
    if len(evaluation.clusters) <= _WIDEST_CONFUSION:
        return [["class \\ cluster", *evaluation.clusters], *([label, *counts] for label, counts in rows)]
    cells = ([label, evaluation.clusters[at], counts[at]] for label, counts in rows for at in counts.nonzero()[0])
    return [["class", "cluster", "rows"], *cells]
