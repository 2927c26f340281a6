"""Tell the user which text did not shape the topics."""

from local_core.boilerplate.finding import Ignored
from local_core.engine.progress import log

_MOST_SHOWN = 8
_SHOWN_LENGTH = 70


def report_boilerplate(passages: list[Ignored]) -> None:
    if not passages:
        return
    log.info("Ignored as boilerplate, with the share of documents (--keep-boilerplate keeps it):")
    for passage in passages[:_MOST_SHOWN]:
        text = passage.text[:_SHOWN_LENGTH] + "..." * (len(passage.text) > _SHOWN_LENGTH) or "a passage"
        log.info("  %5.1f%%  %s%s", 100 * passage.share, text, " (and all that follows it)" * passage.with_rest)
    if len(passages) > _MOST_SHOWN:
        log.info("  and %d more, which run.json lists", len(passages) - _MOST_SHOWN)
