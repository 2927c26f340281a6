"""The language that results are worded in."""

from typing import Any

from local_core.text.scripts import HAN_RUN


def language_of(topics: list[dict[str, Any]]) -> str:
    """Chinese ("zh") if most documents lie in topics with Chinese keywords, or else "en". It takes `topic_rows`."""
    chinese = sum(
        topic["size"] * sum(bool(HAN_RUN.search(word)) for word in topic["keywords"]) / max(len(topic["keywords"]), 1)
        for topic in topics
    )
    return "zh" if 2 * chinese > sum(topic["size"] for topic in topics) else "en"
