"""Handles, "RT" and emoticon codes. They tell who wrote and in what mood, and would form topics of their own."""

import functools
import re
from importlib import resources

from local_core.text.scripts import HAN, traditional

# Nothing shows where a Chinese name ends, unless a space or a colon follows it.
_HANDLE = re.compile(
    rf"@(?<![A-Za-z0-9_.+-]@)(?:[\w-]{{1,12}}(?=[\s:：@])(?<=[{HAN}])|[A-Za-z_][A-Za-z0-9_]*(?:[.-][A-Za-z0-9_]+)*)"
)
_RETWEET = re.compile(r"[Rr](?<!\w.)[Tt](?=[ :]{0,3}\0)")
_SHORTCODE = re.compile(r":(?<![^\s:]:)(?<![\w]::)[a-z][a-z_-]{1,30}:(?![\w/])")
_BRACKETED = re.compile(rf"\[([{HAN}]{{1,5}}|[A-Za-z]{{2,12}}|666)\](?:\[\1\])*")


@functools.cache
def _emoticons(in_chinese: bool) -> frozenset[str]:
    names = resources.files(__package__).joinpath("emoticons.txt").read_text("utf-8")
    return frozenset((f"{names} {traditional(names)}" if in_chinese else names).split())


def _blank_if_emoticon(code: re.Match[str]) -> str:
    """Brackets also hold tags and the names of buttons, so an unknown name must be Chinese and repeated."""
    is_emoticon = code[1].lower() in _emoticons(not code[1].isascii()) or (
        code[0].count("[") > 1 and not code[1].isascii()
    )
    return " " if is_emoticon else code[0]


def strip_handles(text: str) -> str:
    # The membership tests are many times faster than the patterns.
    if "@" not in text:
        return text
    marked = _HANDLE.sub("\0", text)
    return _RETWEET.sub(" ", marked).replace("\0", " ") if marked != text else text


def strip_emoticons(text: str) -> str:
    if "[" in text:
        text = _BRACKETED.sub(_blank_if_emoticon, text)
    return _SHORTCODE.sub(" ", text) if ":" in text else text


CHAT_MARKS = {"@handles": strip_handles, "[emoticon] codes": strip_emoticons}
"""What the user is told of each kind, and what removes it."""
