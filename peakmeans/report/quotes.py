"""Choose the few documents that the page quotes."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from local_core.data.block_maker import QUOTE_LENGTH
from local_core.topics.model import Model
from local_core.topics.state import Showcase
from peakmeans.report.wording import file_name

QUOTES_PER_TOPIC = 3
_CANDIDATES = 12
# In bytes of UTF-8, since a Chinese character says about as much as three letters.
_SHORTEST_USEFUL, _LONGEST_FOR_A_SUBTOPIC, _LONGEST = 60, 240, 720
_SHOWN_TERM = 0.5
_ECHO = 0.5
"""Two quotes that share more than this part of their pieces say the same."""
_BREAKS = (re.compile(r".*(?:[。！？；]|[.!?](?= ))", re.DOTALL), re.compile(r".*(?=[ ，、])", re.DOTALL))


@dataclass
class Quotes:
    topics: list[list[dict[str, str]]]
    """Each has its `text`, and the `row` that it came from."""
    subtopics: list[str]


def choose_quotes(model: Model, showcase: Showcase) -> Quotes:
    blanks = [""] * len(showcase.labels)
    texts, rows, table = showcase.documents.texts or blanks, showcase.documents.rows or blanks, model.subtopics
    featured = [_featured(model, showcase, texts, topic) for topic in range(model.n_clusters)]
    briefs = []
    if table:
        typical = showcase.typical(table, _CANDIDATES)
        for members, topic in zip(typical, table.parents.tolist(), strict=True):
            best = _best(members.tolist(), texts, featured[topic])
            briefs.append(excerpt(texts[best[0]], _LONGEST_FOR_A_SUBTOPIC) if best else "")
    quoted = [[{"text": excerpt(texts[at]), "row": file_name(rows[at])} for at in chosen] for chosen in featured]
    return Quotes(quoted, briefs)


def _featured(model: Model, showcase: Showcase, texts: list[str], topic: int) -> list[int]:
    """Typical documents that show different sides of a topic. By nearness alone, one incident would supply them all.

    So they come from its largest subtopics, and terms that a quote has shown count for less in choosing the next.
    """
    members = np.flatnonzero(showcase.labels == topic)
    points, parts, centre = showcase.points[members], showcase.parts[members], model.topics.sums[[topic]].toarray()[0]
    largest = sorted(np.unique(parts), key=lambda part: -model.subtopics.sizes[part] if model.subtopics else 0)
    chosen: list[int] = []
    for turn in range(QUOTES_PER_TOPIC):
        order = np.argsort(-(points @ centre), kind="stable")
        order = order[parts[order] == largest[turn]] if turn < len(largest) else order
        for at in _best(members[order[:_CANDIDATES]].tolist(), texts, chosen):
            chosen.append(at)
            centre[showcase.points.indices[showcase.points.indptr[at] : showcase.points.indptr[at + 1]]] *= _SHOWN_TERM
    return chosen


def excerpt(text: str, most_bytes: int = _LONGEST) -> str:
    """A text that is cut, here or by the showcase, ends after a sentence or else a word, with an ellipsis."""
    kept = text.encode(errors="replace")[:most_bytes].decode(errors="ignore")
    if len(kept) == len(text) < QUOTE_LENGTH:
        return kept
    whole = (found[0] for pattern in _BREAKS if (found := pattern.match(kept)))
    return next((start for start in whole if len(start) > 0.6 * len(kept)), kept) + " …"


def _best(candidates: Iterable[int], texts: list[str], quoted: list[int]) -> list[int]:
    """The first that is not yet quoted; if possible, one that is long enough to tell something and no echo."""
    fresh = [at for at in candidates if at not in quoted]
    fresh.sort(key=lambda at: len(texts[at].encode(errors="replace")) < _SHORTEST_USEFUL)
    heard = [_pieces(texts[at]) for at in quoted]
    for at in fresh:
        pieces = _pieces(texts[at])
        if all(len(pieces & others) <= _ECHO * min(len(pieces), len(others)) for others in heard):
            return [at]
    return fresh[:1]


def _pieces(text: str) -> set[str]:
    opening = text[:120].casefold()
    return {opening[start : start + 4] for start in range(len(opening) - 3)}
