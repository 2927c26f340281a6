"""Choose the few documents that the page quotes."""

import re

import numpy as np

from local_core.data.block_maker import QUOTE_LENGTH
from local_core.model.summary import Showcase, typical_documents
from local_core.model.table import TopicTable
from peakmeans.report.sharing import file_name

QUOTES_PER_TOPIC = 3
SUBTOPIC_QUOTE_LENGTH = 160
_CANDIDATES = 12
_SHORTEST_USEFUL = 40
"""In bytes of UTF-8, which is about seven English words or thirteen Chinese characters."""
_ECHO = 0.5
"""Two quotes that share more than this part of their pieces say the same."""
_BREAKS = (re.compile(r".*(?:[。！？；]|[.!?](?= ))", re.DOTALL), re.compile(r".*(?=[ ，、])", re.DOTALL))


def topic_quotes(topics: TopicTable, showcase: Showcase) -> list[list[dict[str, str]]]:
    """For each topic, some typical documents, each with its `text` and `row`."""
    documents = showcase.documents
    blanks = [""] * len(showcase.labels)
    texts, rows = documents.texts or blanks, documents.rows or blanks
    return [
        [{"text": excerpt(texts[at]), "row": file_name(rows[at])} for at in _varied(best, texts, QUOTES_PER_TOPIC)]
        for best in typical_documents(topics, showcase.points, showcase.labels, _CANDIDATES)
    ]


def subtopic_quotes(subtopics: TopicTable, showcase: Showcase) -> list[str]:
    texts = showcase.documents.texts or [""] * len(showcase.labels)
    return [
        "".join(excerpt(texts[at], SUBTOPIC_QUOTE_LENGTH) for at in _varied(best, texts, 1))
        for best in typical_documents(subtopics, showcase.points, showcase.parts, _CANDIDATES)
    ]


def excerpt(text: str, length: int = QUOTE_LENGTH) -> str:
    """A text that had to be cut ends after a sentence, or else after a word, with an ellipsis."""
    if len(text) < min(length + 1, QUOTE_LENGTH):
        return text
    whole = (found[0] for pattern in _BREAKS if (found := pattern.match(text[:length])))
    return next((start for start in whole if len(start) > 0.6 * length), text[:length]) + " …"


def _varied(candidates: np.ndarray, texts: list[str], count: int) -> list[int]:
    """The most typical, but for those too short to tell anything and those that echo one before them."""
    chosen: dict[int, set[str]] = {}
    echoes = []
    for at in sorted(candidates.tolist(), key=lambda at: len(texts[at].encode(errors="replace")) < _SHORTEST_USEFUL):
        text = texts[at].casefold()
        pieces = {text[start : start + 4] for start in range(len(text) - 3)}
        if any(len(pieces & others) > _ECHO * min(len(pieces), len(others)) for others in chosen.values()):
            echoes.append(at)
        else:
            chosen[at] = pieces
        if len(chosen) == count:
            break
    return [*chosen, *echoes][:count]
