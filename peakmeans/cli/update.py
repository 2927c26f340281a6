"""`peakmeans update`."""

import argparse
import sys

from local_core.engine.progress import log
from local_core.run import Run
from local_core.topics.news import News
from local_core.topics.table import TopicTable
from peakmeans import api
from peakmeans.cli import options
from peakmeans.cli.terminal import report_trends, text_table
from peakmeans.readers.inputs import Paths


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", metavar="DIR", help="the folder of the earlier results")
    parser.add_argument("-o", "--output", metavar="DIR2", help="another folder for all the results (default: DIR)")
    options.add_input_arguments(parser)
    options.add_row_arguments(parser)
    group = options.add_runner_arguments(parser)
    group.add_argument("--assignments", metavar="URI", help="where on a cluster to leave those of the batch")


def run(args: argparse.Namespace) -> None:
    result = api.update(args.folder, Paths(args.inputs), args.output, **options.given(args))
    if result is None or (news := result.run.news) is None:
        return
    log.info("Documents added: %s, to %s before.", f"{news.n_documents:,}", f"{news.n_earlier:,}")
    if n_skipped := len(result.past.origins[-1].skipped):
        log.info("Rows that the folder already had, and that were passed over: %s.", f"{n_skipped:,}")
    sys.stdout.write(_told(result.run, news))
    report_trends(result.run.trends)
    log.info("The results are in %s; open report.html first.", args.output or args.folder)


def _told(run: Run, news: News) -> str:
    topics, subtopics = run.model.topics, run.model.subtopics

    def row(what: str, topic: int) -> list[str]:
        now, before = news.counts[topic] / news.n_documents, news.earlier[topic] / news.among[topic]
        return [what, str(topic), f"{news.counts[topic]:,}", f"{now:.1%}", f"{before:.1%}", _called(topics, topic)]

    rows = [row("new topic", topic) for topic in news.new]
    for part in news.new_subtopics:
        assert subtopics is not None
        size, title = subtopics.sizes[part], f"{_called(subtopics, part)} (subtopic {part})"
        rows.append(
            ["new subtopic", str(subtopics.parents[part]), f"{size:,}", f"{size / news.n_documents:.1%}", "0.0%", title]
        )
    rows += [row("grew", topic) for topic in news.grew] + [row("shrank", topic) for topic in news.shrank]
    if not rows:
        return "Nothing is new, and no topic grew or shrank beyond chance.\n"
    return text_table([["", "cluster", "added", "share", "before", "title"], *rows], words_in=(0, 5))


def _called(table: TopicTable, row: int) -> str:
    since = f", since {table.since[row]}" * bool(table.since[row])
    return f"[{table.names[row]}] " * bool(table.names[row]) + table.titles[row] + since
