"""A stream of bytes in any supported encoding, as text."""

import codecs
import io
import re
from collections.abc import Iterator, Sequence
from functools import partial
from typing import IO, AnyStr, BinaryIO

from jobs.task.records import DAMAGE, MARK_DAMAGE, MAX_DOCUMENT_CHARACTERS, too_long, undecodable
from local_core.errors import InputError
from peakmeans.io.reading.notices import Notices
from peakmeans.io.reading.streams import BLOCK_BYTES, unpacked

MAX_RECORD_BYTES = 6 * MAX_DOCUMENT_CHARACTERS  # JSON may spend six bytes on a character

# utf_16 and utf_32 are tried only after a byte-order mark. cp950 is Big5 as Windows writes it.
ENCODINGS = ("utf_16", "utf_32", "utf_16_le", "utf_16_be", "gb18030", "cp950", "cp1252")
# A list may have a word or two, which is too little to tell GBK from the other legacy encodings.
WORD_LIST_ENCODINGS = ("utf_16", "gb18030")

_SAMPLE_BYTES, _ENOUGH_BYTES = 1 << 16, 100
_ASCII = bytes(range(128))
_WIDE_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)
_UTF8_SIGN = re.compile(rb"\xe2\x80[\x90-\xa6]|[a-z]\xc3[\xa0-\xbc]|(?:[\xe4-\xe9][\x80-\xbf]{2}){2}")
"""A curly quote or a dash, an accent, or Chinese."""
_LINE_END = re.compile(r"\r+\n|\r|\n")


class TextFile:
    """The text of an open file. Each method starts again from its beginning."""

    def __init__(self, file: BinaryIO, notices: Notices, encoding: str | None, among: Sequence[str] = ENCODINGS):
        self.name, self._notices, self._open = notices.name, notices, partial(unpacked, file, notices.name)
        self.encoding = _known(encoding or detect(self._open(), among))
        try:
            self.start = self._text("").read(_SAMPLE_BYTES).removeprefix("\ufeff")
        except UnicodeError as error:  # UTF-16 with no byte-order mark
            raise undecodable(f"{self.name}, line 1", self.encoding) from error
        if encoding is None and self.encoding != "utf-8":
            notices.announce(f"decoded as {self.encoding} (if that is wrong, use --encoding or save it as UTF-8)")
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


def detect(stream: BinaryIO, candidates: Sequence[str] = ENCODINGS) -> str:
    """The encoding of most of the text. A detector rules one out for a single bad byte, so it is shown none."""
    sample = stream.read(_SAMPLE_BYTES)
    if sample.startswith(_WIDE_MARKS) or b"\n\0" in sample or sample[1:8:2] == b"\0\0\0\0":
        sample = _valid_part(sample, "utf-16-be" if sample.startswith(codecs.BOM_UTF16_BE) else "utf-16-le")
        return _likeliest(sample, [encoding for encoding in candidates if "utf" in encoding])
    sample = _telling_lines(sample + stream.readline(_SAMPLE_BYTES), stream)
    n_bytes = len(sample.translate(None, _ASCII))

    def invalid_share(encoding: str) -> float:
        return (len(sample) - len(_valid_part(sample, encoding))) / max(n_bytes, 1)

    # By chance, about a third of the bytes of GBK are valid UTF-8, and all but a few of a word or two may be.
    if invalid_share("utf-8") <= 1 / 3 and (invalid_share("utf-8") == 0 or invalid_share("gb2312") > 0):
        return "utf-8"
    if invalid_share("gb2312") <= 0.1 and n_bytes > 2:  # Everyday simplified Chinese, which Big5 does not pass for.
        return "gb18030"
    nearest = next((name for name in ("cp950", "gb18030", "cp1252") if invalid_share(name) <= 0.1), "latin-1")
    # A stray byte shifts the pairs of bytes in the rest of its line, so whole lines are left out.
    sound = b"".join(line for line in sample.splitlines(keepends=True) if _valid_part(line, nearest) == line)
    found = _likeliest(sound or _valid_part(sample, nearest), [name for name in candidates if "utf" not in name])
    # Any bytes pass for Windows-1252, in which the lines that are UTF-8 would be garbled with no error.
    return "utf-8" if found == "cp1252" and _UTF8_SIGN.search(sample) else found


def _likeliest(sample: bytes, candidates: list[str]) -> str:
    """UTF-8 if none fits, so that reading names the first line at fault."""
    from charset_normalizer import from_bytes

    # The default of five short chunks misses a little Chinese in much English, and its threshold refuses real articles.
    match = from_bytes(
        sample, steps=1, chunk_size=len(sample), threshold=0.8, cp_isolation=candidates, preemptive_behaviour=False
    ).best()
    return match.encoding if match else "utf-8"


def _telling_lines(block: bytes, stream: BinaryIO) -> bytes:
    """The first lines that are not plain ASCII, which reads the same in every encoding."""
    sample = b""
    while block and len(sample.translate(None, _ASCII)) < _ENOUGH_BYTES:
        if not block.isascii():
            sample += b"".join(line for line in block.splitlines(keepends=True) if not line.isascii())
        block = stream.read(_SAMPLE_BYTES) + stream.readline(_SAMPLE_BYTES)
    return sample


def _valid_part(sample: bytes, encoding: str) -> bytes:
    return sample.decode(encoding, "ignore").encode(encoding)
