"""What the terminal is told: tables of topics, the text that was ignored, and trends."""

import sys
from collections.abc import Sequence
from typing import Any

from tabulate import tabulate

from local_core.engine.progress import for_terminal, log
from local_core.errors import InputError, import_extra
from local_core.text.boilerplate.finding import Ignored
from local_core.topics.model import Model
from local_core.topics.state import State
from local_core.topics.tree import Topic
from local_core.trends.findings import Finding
from peakmeans.exports.trend_files import finding_rows

MEASURE_TITLES = {"ari": "ARI", "nmi": "NMI", "ami": "AMI", "f": "F"}
_MOST_SHOWN = 8
_SHOWN_LENGTH = 70
_MOST_FINDINGS = 5


def text_table(rows: Sequence[Sequence[object]], words_in: Sequence[int] = (0,)) -> str:
    """The columns `words_in` are set to the left, and the others to the right. No cell can steer the terminal."""
    cells = [[for_terminal(str(cell)) for cell in row] for row in rows]
    alignments = ["left" if column in words_in else "right" for column in range(len(cells[0]))]
    return (
        tabulate(cells, tablefmt="plain", colalign=alignments, disable_numparse=True, preserve_whitespace=True) + "\n"
    )


def label_of(topic: Topic) -> str:
    return f"[{topic.name}] " * bool(topic.name) + topic.title


def print_topics(model: Model) -> None:
    table, rows = model.topics, [["cluster", "size", "share", "title", "keywords"]]
    for topic, size in zip(table, table.sizes, strict=True):
        share = size / max(table.sizes.sum(), 1)
        rows.append([str(topic.number), f"{size:,}", f"{share:.1%}", label_of(topic), ", ".join(topic.keywords)])
    sys.stdout.write(text_table(rows, words_in=(3, 4)))


def report_boilerplate(passages: list[Ignored]) -> None:
    if not passages:
        return
    log.info("Ignored as boilerplate, with the share of documents (--keep-boilerplate keeps it):")
    for passage in passages[:_MOST_SHOWN]:
        text = _shown(passage.text) or "a passage"
        log.info("  %5.1f%%  %s%s", 100 * passage.share, text, " (and all that follows it)" * passage.with_rest)
    if len(passages) > _MOST_SHOWN:
        log.info("  and %d more, which run.json lists", len(passages) - _MOST_SHOWN)


def report_repeats(messages: list[dict[str, Any]]) -> None:
    if messages:
        log.info("Set apart as much-repeated, with the number of copies:")
    for message in messages:
        copies, text = f"{message['copies']:,}", _shown(message["text"]) or "a message"
        log.info("  %6s  %s (cluster %d)", copies, text, message["cluster"])
    if any(message["cluster"] < 0 for message in messages):
        log.info("The other documents need all of the -k topics. Without -k, each such message is a topic.")


def _shown(text: str) -> str:
    """Short, and with nothing that could steer the terminal."""
    return "".join(filter(str.isprintable, text[:_SHOWN_LENGTH])) + "..." * (len(text) > _SHOWN_LENGTH)


def report_trends(state: State) -> None:
    trends = state.trends
    if timeline := trends.timeline:
        names = timeline.names[timeline.usual]
        undated = f" Documents without a date: {timeline.n_undated:,}." if timeline.n_undated else ""
        last = names[-1] + ", which is incomplete" * bool(timeline.is_partial[timeline.usual][-1])
        log.info("trends.csv counts the topics by %s, from %s to %s.%s", timeline.period, names[0], last, undated)
    for table in trends.groups:
        if (n_counted := table.totals.sum()) < trends.n_documents:
            message = 'warning: groups.csv counts %s of %s documents by "%s". The others were read without that column.'
            log.warning(message, f"{n_counted:,}", f"{trends.n_documents:,}", table.column)
    if trends.findings:
        log.info("Beyond chance%s:", f", the strongest {_MOST_FINDINGS}" * (len(trends.findings) > _MOST_FINDINGS))
    elif timeline or trends.groups:
        log.info("No change over time and no difference between groups is beyond chance.")
    for finding in finding_rows(trends, state.model)[:_MOST_FINDINGS]:
        log.info("  %s", _sentence(Finding(**finding)))


def _sentence(finding: Finding) -> str:
    subject = f"Topic {finding.cluster}" + ("" if finding.subtopic is None else f", subtopic {finding.subtopic},")
    periods = f"in {finding.start}" if finding.start == finding.end else f"from {finding.start} to {finding.end}"
    where, rest = {
        "rise": (f"since {finding.start}", "before"),
        "fall": (f"since {finding.start}", "before"),
        "peak": (periods, "at other times"),
    }.get(finding.kind, (f'where {finding.column} is "{finding.value}"', "elsewhere"))
    return f"{subject} has {finding.share:.1%} of the documents {where}, against {finding.other_share:.1%} {rest}."


def can_plot(consequence: str = "") -> bool:
    try:
        import_extra("matplotlib", "plot", "The plot")
    except InputError as error:
        log.warning("warning: %s%s", consequence, error)
        return False
    return True
