"""Tell the user which text did not shape the topics."""

from typing import Any

from local_core.boilerplate.finding import Ignored
from local_core.engine.progress import log

_MOST_SHOWN = 8
_SHOWN_LENGTH = 70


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
