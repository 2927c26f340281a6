"""`peakmeans cluster`."""

import argparse

from local_core.engine.progress import log
from local_core.methods.registry import METHODS
from peakmeans import api
from peakmeans.cli import options
from peakmeans.cli.open import open_workbench
from peakmeans.cli.terminal import print_topics, report_boilerplate, report_repeats, report_trends
from peakmeans.readers.inputs import Paths


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("-o", "--output", required=True, metavar="DIR", help="the folder for the results")
    parser.add_argument("--open", action="store_true", help="then show the results in the workbench")
    parser.add_argument(
        "--method",
        type=str.lower,
        choices=METHODS,
        default="peakmeans",
        metavar="M",
        help=f"one of {', '.join(METHODS)} (default: peakmeans)",
    )
    parser.add_argument("--guide", metavar="FILE", help="your own topics: a table with the columns topic and text")
    parser.add_argument("--encoder", metavar="NAME", help="join a sentence-embedding model, by hub name or folder")
    options.add_input_arguments(parser)
    options.add_row_arguments(parser)
    options.add_term_arguments(parser)
    options.add_method_arguments(parser)
    group = options.add_runner_arguments(parser)
    group.add_argument("--assignments", metavar="URI", help="where on HDFS to leave them (default: under --hdfs-dir)")


def run(args: argparse.Namespace) -> None:
    given = options.given(args) | options.method_parameters(args)
    found = api.cluster(
        Paths(args.inputs), args.k, method=args.method, output=args.output, guide=args.guide, **given
    ).state
    report_boilerplate(found.ignored)
    report_repeats(found.repeats)
    choice, counts = found.evidence and found.evidence.choice, found.counts
    if choice and choice.has_topics and choice.runners_up:
        log.info(
            "Chose %d topics (clarity %.2f, from 0 for a tie to 1). Runners-up, to try with -k: %s.",
            found.model.n_clusters,
            choice.clarity,
            ", ".join(map(str, choice.runners_up)),
        )
    causes = {
        "are empty or have only very rare words": counts["without_terms"] - counts["only_common_terms"],
        f"have only words that are too common for {args.method}, being in most documents": counts["only_common_terms"],
        "were set aside as outliers": counts["unassigned"] - counts["without_terms"] - found.n_unassigned_copies,
    }
    for cause, count in causes.items():
        if count:
            log.info("Documents that %s (cluster -1): %d.", cause, count)
    print_topics(found.model)
    if len(found.model.subtopics or ()) > found.model.n_clusters:
        log.info("subtopics.csv divides them into %d subtopics.", len(found.model.subtopics or ()))
    report_trends(found)
    log.info("The results are in %s; open report.html first.", args.output)
    if args.open:
        open_workbench(args.output)
