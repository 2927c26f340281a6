"""A mailbox as records. A large one is parsed on all cores."""

import io
import re
from collections.abc import Iterator
from functools import partial
from itertools import chain, islice
from typing import BinaryIO

from jobs.task.records import Record
from local_core.engine.parallel import parallel_map, usable_cores
from local_core.errors import InputError
from peakmeans.io.reading.decoding import MAX_RECORD_BYTES
from peakmeans.io.reading.mail import mail_record
from peakmeans.io.reading.notices import Notices
from peakmeans.io.reading.options import ReadOptions

_SEPARATOR = re.compile(rb"(?:\xef\xbb\xbf)?From \S+ .*\d\d:\d\d.*\d{4}")
_READ_IN_TURN = 1000
"""So a small mailbox, or a look at the first rows, starts no process."""
_BYTES_PER_TASK = 200_000


def mbox_records(stream: BinaryIO, options: ReadOptions, notices: Notices) -> Iterator[tuple[int, Record]]:
    messages, parse = _messages(stream), partial(_parse_all, encoding=options.encoding)
    # This is lazy, so it gets only the messages that are left after those read in turn.
    later = parallel_map(parse, _tasks(messages), options.workers or usable_cores(), processes=True)
    for number, mail in enumerate(chain(islice(messages, _READ_IN_TURN), chain.from_iterable(later)), 1):
        if isinstance(mail, bytes):
            try:
                mail = mail_record(io.BytesIO(mail), f"{notices.name}, message {number}", options.encoding, notices)
            except InputError as error:
                mail = notices.fault(error)
        yield number, mail


def _messages(stream: BinaryIO) -> Iterator[bytes]:
    """The module `mailbox` takes no pipe, and starts a message at every sentence that begins with From."""
    message = None
    for line in iter(partial(stream.readline, MAX_RECORD_BYTES), b""):
        if _SEPARATOR.match(line):
            if message is not None:
                yield message.getvalue()
            message = io.BytesIO()
        elif message is not None and message.tell() <= MAX_RECORD_BYTES:
            message.write(line[1:] if line.startswith(b">From ") else line)
    if message is not None:
        yield message.getvalue()


def _tasks(messages: Iterator[bytes]) -> Iterator[list[bytes]]:
    task, size = [], 0
    for message in messages:
        task.append(message)
        size += len(message)
        if size >= _BYTES_PER_TASK:
            yield task
            task, size = [], 0
    yield task


def _parse_all(messages: list[bytes], encoding: str | None) -> list[Record | bytes]:
    """A damaged message comes back as it is, so that the trouble with it is reported in its turn."""
    parsed: list[Record | bytes] = []
    for message in messages:
        try:
            parsed.append(mail_record(io.BytesIO(message), "", encoding, Notices("")))
        except InputError:
            parsed.append(message)
    return parsed
