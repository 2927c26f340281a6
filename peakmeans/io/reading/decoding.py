"""Blocks of bytes in any supported encoding, as blocks and lines of UTF-8."""

import codecs
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from jobs.task.records import MAX_DOCUMENT_CHARACTERS, too_long, undecodable
from local_core.errors import InputError
from peakmeans.io.reading.sources import Announce

MAX_RECORD_BYTES = 6 * MAX_DOCUMENT_CHARACTERS  # JSON may spend six bytes on a character

# utf_16 and utf_32 are tried only after a byte-order mark. cp950 is Big5 as Windows writes it.
ENCODINGS = ("utf_8", "utf_16", "utf_32", "utf_16_le", "gb18030", "cp950", "cp1252")
# A list may have a word or two, which is too little to tell GBK from the other legacy encodings.
WORD_LIST_ENCODINGS = ("utf_8", "utf_16", "gb18030")
# Ends where a character ends in all of them: at a multiple of four bytes, on a byte that never leads or trails.
_WHOLE_CHARACTERS = re.compile(rb"(?s)(?:....)*...[\x00-\x2f]")


def utf8_blocks(
    blocks: Iterator[bytes], name: str, encoding: str | None, announce: Announce, candidates: Sequence[str] = ENCODINGS
) -> Iterator[bytes]:
    """Recode a stream. UTF-8 passes through unchecked: whoever parses a line checks it, and knows its number."""
    line = 1
    if encoding is None:
        # Plain ASCII reads the same in every candidate and says nothing about the rest.
        for block in blocks:
            if not block.isascii() or b"\0" in block:
                break
            line += block.count(b"\n")
            yield block
        else:
            return
        following = next(blocks, b"")
        encoding = _detect(block + following[:4096], len(following) <= 4096, name, candidates)
        if encoding != "utf_8":
            announce(f"decoded as {encoding} (if that is wrong, use --encoding or save it as UTF-8)")
        blocks = chain([block, following], blocks)
    try:
        "".encode(encoding)
    except LookupError as error:
        raise InputError(f'"{encoding}" is not an encoding. Try utf-8, gbk, big5, utf-16 or cp1252.') from error
    encoding = codecs.lookup(encoding).name
    if not encoding.startswith("utf-8"):
        blocks = _recoded(blocks, name, encoding, line)
    yield next(blocks, b"").removeprefix(codecs.BOM_UTF8)
    yield from blocks


def _detect(sample: bytes, is_whole: bool, name: str, candidates: Sequence[str]) -> str:
    from charset_normalizer import from_bytes

    if not is_whole and (whole := _WHOLE_CHARACTERS.match(sample)):
        sample = whole.group()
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


def _recoded(blocks: Iterable[bytes], name: str, encoding: str, line: int) -> Iterator[bytes]:
    decoder = codecs.getincrementaldecoder(encoding)()
    try:
        for block in blocks:
            text = decoder.decode(block)
            line += text.count("\n")
            yield text.encode()
        yield decoder.decode(b"", final=True).encode()
    except UnicodeError as error:
        if isinstance(error, UnicodeDecodeError):
            line += error.object[: error.start].decode(encoding, "replace").count("\n")
        raise undecodable(f"{name}, line {line}", encoding) from error


def byte_lines(blocks: Iterable[bytes], name: str) -> Iterator[bytes]:
    """Lines with their ends, which may be those of Unix, Windows or the old Mac."""
    count = 0
    unfinished: list[bytes] = []
    for block in blocks:
        unfinished.append(block)
        if b"\n" in block or b"\r" in block:
            joined = b"".join(unfinished)
            # readlines is several times faster, but knows only \n.
            lines = joined.splitlines(keepends=True) if b"\r" in joined else io.BytesIO(joined).readlines()
            unfinished = [lines.pop()]
            count += len(lines)
            yield from lines
        elif sum(map(len, unfinished)) > MAX_RECORD_BYTES:
            raise too_long(f"{name}, line {count + 1}")
    yield from b"".join(unfinished).splitlines(keepends=True)


def text_lines(blocks: Iterable[bytes], name: str) -> Iterator[str]:
    for number, line in enumerate(byte_lines(blocks, name), 1):
        try:
            yield line.decode().lstrip("\ufeff")
        except UnicodeDecodeError as error:
            raise undecodable(f"{name}, line {number}", "utf-8") from error
