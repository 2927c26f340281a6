"""A stream of bytes in any supported encoding, as text."""

import codecs
import io
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from typing import IO, Any, AnyStr, BinaryIO

from local_core.errors import InputError
from peakmeans.readers.records import DAMAGE, MARK_DAMAGE, MAX_DOCUMENT_CHARACTERS, too_long, undecodable
from peakmeans.readers.sources import Notices
from peakmeans.readers.streams import BLOCK_BYTES, unpacked

MAX_RECORD_BYTES = 6 * MAX_DOCUMENT_CHARACTERS  # JSON may spend six bytes on a character

# utf_16 and utf_32 are tried only after a byte-order mark. cp950 is Big5 as Windows writes it.
_ENCODINGS = ("utf_8", "utf_16", "utf_32", "utf_16_le", "utf_16_be", "cp1252", "gb18030", "cp950")
# A list may have a word or two, which is too little to tell GBK from the other legacy encodings.
WORD_LIST_ENCODINGS = ("utf_8", "utf_16", "gb18030")

_SAMPLE_BYTES, _VOTING_LINES = 1 << 16, 25
_FULL_VOTE_BYTES = 20
"""A line with fewer bytes beyond ASCII is easily mistaken, and counts for less."""
_WIDE_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
_LINE_END = re.compile(r"\r+\n|\r|\n")


class TextFile:
    """The text of an open file. Each method starts again from its beginning."""

    def __init__(self, file: BinaryIO, notices: Notices, encoding: str | None, among: Sequence[str] = _ENCODINGS):
        self.name, self._notices, self._open = notices.name, notices, partial(unpacked, file, notices.name)
        self.encoding = _known(encoding or detect(self._open(), among))
        try:
            self.start = self._text("").read(_SAMPLE_BYTES).removeprefix("\ufeff")
        except UnicodeError as error:  # UTF-16 with no byte-order mark
            raise undecodable(f"{self.name}, line 1", self.encoding) from error
        if encoding is None and self.encoding != "utf-8":
            notices.announce(f"decoded as {self.encoding} (if that is wrong, use `encoding` or save it as UTF-8)")
        # A carriage return on its own ends lines in files from the old Mac, and is a stray character in others.
        self._is_mac = self.start.count("\r") - self.start.count("\r\n") > self.start.count("\n")

    def blocks(self) -> Iterator[str]:
        line = 1
        for block in iter(partial(self._text("").read, BLOCK_BYTES), ""):
            if DAMAGE in block:
                block = "\n".join(self._mended(part, at) for at, part in enumerate(block.split("\n"), line))
            yield block.removeprefix("\ufeff") if line == 1 else block
            line += block.count("\n")

    def lines(self, has_header: bool = False) -> Iterator[str]:
        """With their ends. Excel for the Mac ends rows, as a header shows, in another way than lines in a cell."""
        first_end = _LINE_END.search(self.start)
        is_mac = self._is_mac or (has_header and first_end is not None and first_end.group() == "\r")
        for number, line in enumerate(_lines(self._text("" if is_mac else "\n")), 1):
            if DAMAGE in line or len(line) == MAX_RECORD_BYTES:
                line = self._mended(line, number)
            yield line.lstrip("\ufeff")  # Joining files leaves byte-order marks at the start of lines.

    def json_lines(self) -> Iterator[tuple[int, bytes | str]]:
        """Numbered. UTF-8 stays as bytes, which the parser checks, and reads twice as fast."""
        is_plain = self.encoding == "utf-8" and not self._is_mac and not self._notices.keep_going
        return enumerate(_lines(self._open()) if is_plain else self.lines(), 1)

    def _mended(self, line: str, number: int) -> str:
        if len(line) == MAX_RECORD_BYTES:
            raise too_long(f"{self.name}, line {number}")
        if DAMAGE in line:
            self._notices.fault(undecodable(f"{self.name}, line {number}", self.encoding))
        return line.replace(DAMAGE, "\ufffd")

    def _text(self, newline: str) -> IO[str]:
        return io.TextIOWrapper(self._open(), self.encoding, MARK_DAMAGE, newline)


def _lines(stream: IO[AnyStr]) -> Iterator[AnyStr]:
    """Cut at the limit, so that an endless line takes no more memory than that."""
    return iter(partial(stream.readline, MAX_RECORD_BYTES), stream.read(0))


def _known(encoding: str) -> str:
    try:
        "".encode(encoding)
    except LookupError as error:
        raise InputError(f'"{encoding}" is not an encoding. Try utf-8, gbk, big5, utf-16 or cp1252.') from error
    return codecs.lookup(encoding).name


def detect(stream: BinaryIO, candidates: Sequence[str] = _ENCODINGS) -> str:
    """What the library finds in most lines. One bad byte makes it rule an encoding out, so each line votes alone."""
    from charset_normalizer import from_bytes

    votes: Counter[str] = Counter()
    for line in _telling_lines(stream):
        # Its defaults miss a little Chinese in much English, and refuse real articles.
        settings: dict[str, Any] = {
            "steps": 1,
            "chunk_size": len(line),
            "threshold": 0.8,
            "preemptive_behaviour": False,
        }
        found = [match.encoding for match in from_bytes(line, cp_isolation=list(candidates), **settings)]
        weight = min(sum(byte > 127 for byte in line[:1000]) + 1, _FULL_VOTE_BYTES)
        # Other encodings seldom form valid UTF-8.
        votes.update({"utf_8": 3 * weight} if "utf_8" in found else dict.fromkeys(found[:1], weight))
    # Any bytes pass for Windows-1252, so it would garble the lines in UTF-8 with no error.
    votes["utf_8"] += votes["cp1252"] if votes["utf_8"] else 0
    return max(candidates, key=votes.__getitem__)


def _telling_lines(stream: BinaryIO) -> list[bytes]:
    """The first that are not plain ASCII, which reads the same in every encoding."""
    lines: list[bytes] = []
    while len(lines) < _VOTING_LINES and (block := stream.read(_SAMPLE_BYTES)):
        has_wide_ascii = b"\0" in block and (b"\n\0" in block or block[1:8:2] == b"\0\0\0\0")
        if not lines and (block.startswith(_WIDE_MARKS) or has_wide_ascii):
            return [block[:4096]]  # UTF-16 cannot be cut into lines before it is decoded.
        block += stream.readline(_SAMPLE_BYTES)
        lines += [] if block.isascii() else [line for line in block.splitlines(keepends=True) if not line.isascii()]
    return lines[:_VOTING_LINES]
