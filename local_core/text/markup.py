"""Remove HTML and URLs, which say nothing about a topic."""

import html
import re

# A tag is a bare name or has an attribute with a value, so "a <b and c> d" stays text.
_TAG = re.compile(
    r"<(script|style)\b[^<>]*+>(?:[^<]++|<(?!/?\1))*+</\1>"
    r"|<!--(?:[^<-]++|-(?!->)|<(?!!--))*+-->"
    r"|<!doctype[^<>]*+>"
    r"|</?[a-z][a-z0-9:-]*+(?:\s[^<>=]*+=[^<>]*+|[\s/]*+)>",
    re.IGNORECASE,
)
_URL = re.compile(r"(?:[hH][tT][tT][pP][sS]?://|ftp://|www\.|WWW\.)[!-~]+")


def strip_markup(text: str) -> str:
    """Decode entities, and put a space in place of each tag and URL."""
    # The membership tests are many times faster than the patterns, above all for one character.
    if "&" in text:
        text = html.unescape(text)
    if "<" in text:
        text = _TAG.sub(" ", text)
    if ("/" in text and "://" in text) or ("w" in text and "www." in text) or ("W" in text and "WWW." in text):
        text = _URL.sub(" ", text)
    return text
