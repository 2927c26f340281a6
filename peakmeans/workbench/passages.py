"""A document's text for the page, as pieces that are plain and marked by turns."""

import itertools
import re

from peakmeans.workbench.query import Query

_EXCERPT_BYTES = 520
"""In UTF-8, so that an excerpt in Chinese says about as much as one in English."""
_PARAGRAPH_GAP = re.compile(r"[^\S\n]*+(?:\n[^\S\n]*+){2,}")


def whole(text: str, query: Query) -> list[str]:
    text = _PARAGRAPH_GAP.sub("\n\n", text.replace("\r\n", "\n").strip())
    return _pieces(text, query.matches(text))


def excerpt(text: str, query: Query) -> tuple[list[str], bool]:
    """The start, or the part around the first match; and whether anything was left out."""
    text = " ".join(text.split())
    length = len(text[:_EXCERPT_BYTES].encode()[:_EXCERPT_BYTES].decode(errors="ignore"))
    spans = query.matches(text)
    if len(text) <= 1.2 * length:
        return _pieces(text, spans), False
    start = 0 if not spans or spans[0][1] <= length else min(spans[0][0] - length // 4, len(text) - length)
    start, end = _after_space(text, max(start, 0)), _after_space(text, start + length)
    inside = [(max(first, start) - start, last - start) for first, last in spans if first < end and last > start]
    pieces = _pieces(text[start:end].rstrip(), inside)
    pieces[0] = ("… " if start else "") + pieces[0]
    pieces[-1] += " …" if end < len(text) else ""
    return pieces, True


def _after_space(text: str, place: int) -> int:
    """The start of a word nearby, if there is one."""
    space = text.rfind(" ", max(place - 15, 0), place)
    return place if space < 0 or place >= len(text) else space + 1


def _pieces(text: str, spans: list[tuple[int, int]]) -> list[str]:
    cuts = [0, *(cut for span in spans for cut in span), len(text)]
    return [text[start:end] for start, end in itertools.pairwise(cuts)]
