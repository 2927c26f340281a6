"""`peakmeans update`."""

import argparse
import sys

from local_core.engine.progress import log
from local_core.topics.model import Model
from local_core.topics.state import News
from local_core.topics.tree import Topic
from peakmeans import api
from peakmeans.cli import options
from peakmeans.cli.terminal import label_of, report_trends, text_table
from peakmeans.readers.inputs import Paths

_OTHER_ROWS = {
    "changed": "Rows that took the place of those with their ids",
    "known": "Rows that the folder already had, and that were passed over",
    "replaced": "Rows of the replaced batch, which are forgotten",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", metavar="DIR", help="the folder of the earlier results")
    parser.add_argument("-o", "--output", metavar="DIR2", help="another folder for all the results (default: DIR)")
    parser.add_argument("--replace", action="store_true", help="take the place of the earlier batch from the same path")
    options.add_input_arguments(parser)
    options.add_row_arguments(parser)
    group = options.add_runner_arguments(parser)
    group.add_argument("--assignments", metavar="URI", help="where on a cluster to leave those of the batch")


def run(args: argparse.Namespace) -> None:
    result = api.update(args.folder, Paths(args.inputs), args.output, replace=args.replace, **options.given(args))
    if result is None:
        return
    state, rows = result.state, result.rows
    n_before = state.counts["documents"] - rows["new"] + rows["replaced"]
    log.info("Documents added: %s, to %s before.", f"{rows['new']:,}", f"{n_before:,}")
    for kind, what in _OTHER_ROWS.items():
        if rows[kind]:
            log.info("%s: %s.", what, f"{rows[kind]:,}")
    if state.news and rows["new"] + rows["changed"]:
        sys.stdout.write(_told(state.model, state.news))
    report_trends(state)
    log.info("The results are in %s; open report.html first.", args.output or args.folder)


def _told(model: Model, news: News) -> str:
    topics, subtopics = model.topics, model.levels[-1]

    def row(what: str, place: int) -> list[str]:
        now, before, topic = (
            news.counts[place] / news.n_documents,
            news.earlier[place] / news.among[place],
            topics[place],
        )
        return [what, str(topic.number), f"{news.counts[place]:,}", f"{now:.1%}", f"{before:.1%}", _called(topic)]

    rows = [row("new topic", place) for place in news.new]
    for place in news.new_subtopics:
        size, title = subtopics.sizes[place], f"{_called(subtopics[place])} (subtopic {subtopics[place].number})"
        parent = topics[subtopics.parents[place]].number
        rows.append(["new subtopic", str(parent), f"{size:,}", f"{size / news.n_documents:.1%}", "0.0%", title])
    rows += [row("grew", place) for place in news.grew] + [row("shrank", place) for place in news.shrank]
    if not rows:
        return "Nothing is new, and no topic grew or shrank beyond chance.\n"
    return text_table([["", "cluster", "added", "share", "before", "title"], *rows], words_in=(0, 5))


def _called(topic: Topic) -> str:
    return label_of(topic) + f", since {topic.since}" * bool(topic.since)
