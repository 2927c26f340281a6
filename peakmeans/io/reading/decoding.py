"""A stream of bytes in any supported encoding, as text."""

import codecs
import io
from collections.abc import Iterator, Sequence
from functools import partial
from typing import IO, AnyStr, BinaryIO

from jobs.task.records import MAX_DOCUMENT_CHARACTERS, too_long, undecodable
from local_core.errors import InputError
from peakmeans.io.reading.sources import BLOCK_BYTES, Announce, unpacked

MAX_RECORD_BYTES = 6 * MAX_DOCUMENT_CHARACTERS  # JSON may spend six bytes on a character

# utf_16 and utf_32 are tried only after a byte-order mark. cp950 is Big5 as Windows writes it.
ENCODINGS = ("utf_8", "utf_16", "utf_32", "utf_16_le", "gb18030", "cp950", "cp1252")
# A list may have a word or two, which is too little to tell GBK from the other legacy encodings.
WORD_LIST_ENCODINGS = ("utf_8", "utf_16", "gb18030")

_DAMAGE = "\udc80"
"""Stands for an invalid byte. No valid text decodes to it."""

codecs.register_error("peakmeans.mark", lambda error: (_DAMAGE, error.end))


class TextFile:
    """The text of an open file. Each method starts again from its beginning."""

    def __init__(
        self, file: BinaryIO, name: str, encoding: str | None, announce: Announce, among: Sequence[str] = ENCODINGS
    ) -> None:
        self.name, self._open = name, partial(unpacked, file, name)
        self._encoding = _known(encoding or _detect(self._open(), name, among))
        if encoding is None and self._encoding != "utf-8":
            announce(f"decoded as {self._encoding} (if that is wrong, use --encoding or save it as UTF-8)")
        try:
            self.start = self._text().read(BLOCK_BYTES).removeprefix("\ufeff")
        except UnicodeError as error:  # UTF-16 with no byte-order mark
            raise undecodable(f"{name}, line 1", self._encoding) from error

    def blocks(self) -> Iterator[str]:
        line = 1
        for block in iter(partial(self._text().read, BLOCK_BYTES), ""):
            if _DAMAGE in block:
                line += block.count("\n", 0, block.index(_DAMAGE))
                raise undecodable(f"{self.name}, line {line}", self._encoding)
            yield block.removeprefix("\ufeff") if line == 1 else block
            line += block.count("\n")

    def lines(self) -> Iterator[str]:
        """With their ends, which may be those of Unix, Windows or the old Mac."""
        for number, line in self._numbered(self._text()):
            if _DAMAGE in line:
                raise undecodable(f"{self.name}, line {number}", self._encoding)
            yield line.lstrip("\ufeff")  # Joining files leaves byte-order marks at the start of lines.

    def json_lines(self) -> Iterator[tuple[int, bytes | str]]:
        """Numbered. UTF-8 stays as bytes, which the parser checks, and reads twice as fast."""
        is_plain = self._encoding == "utf-8" and "\n" in self.start
        return self._numbered(self._open()) if is_plain else enumerate(self.lines(), 1)

    def _text(self) -> IO[str]:
        return io.TextIOWrapper(self._open(), self._encoding, "peakmeans.mark", newline="")

    def _numbered(self, stream: IO[AnyStr]) -> Iterator[tuple[int, AnyStr]]:
        for number, line in enumerate(iter(partial(stream.readline, MAX_RECORD_BYTES), stream.read(0)), 1):
            if len(line) == MAX_RECORD_BYTES:
                raise too_long(f"{self.name}, line {number}")
            yield number, line


def _known(encoding: str) -> str:
    try:
        "".encode(encoding)
    except LookupError as error:
        raise InputError(f'"{encoding}" is not an encoding. Try utf-8, gbk, big5, utf-16 or cp1252.') from error
    return codecs.lookup(encoding).name


def _detect(stream: BinaryIO, name: str, candidates: Sequence[str]) -> str:
    # Plain ASCII reads the same in every candidate and says nothing about the rest.
    blocks = iter(lambda: stream.read(BLOCK_BYTES) + stream.readline(BLOCK_BYTES), b"")
    sample = next((block for block in blocks if not block.isascii() or b"\0" in block), b"")
    if not sample:
        return "utf-8"
    if sample.endswith(b"\n") and b"\n\0" in sample:  # The other half of a line end in UTF-16.
        sample += b"\0"
    from charset_normalizer import from_bytes

    # The default of five short chunks misses a little Chinese in much English, and its threshold refuses real articles.
    matches = from_bytes(
        sample,
        steps=1,
        chunk_size=len(sample),
        threshold=0.8,
        cp_isolation=list(candidates),
        preemptive_behaviour=False,
    )
    # Other encodings next to never form valid UTF-8, whereas the ranking can be swayed by one odd character.
    match = next((match for match in matches if match.encoding == "utf_8"), matches.best())
    if match is None:
        raise InputError(
            f"{name} is damaged, or is not text in UTF-8, UTF-16, GBK, Big5 or Windows-1252. Save it as UTF-8, "
            "or name its encoding with --encoding, which also finds a damaged line."
        )
    return match.encoding
