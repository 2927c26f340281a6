"""The format of input on HDFS, from the first lines of its first file."""

import codecs
import io
import itertools
from collections.abc import Iterator
from dataclasses import replace

from jobs.task.lines import LineFormat
from local_core.errors import InputError
from peakmeans.io.reading.columns import SAMPLE_RECORDS
from peakmeans.io.reading.fields import FieldChooser
from peakmeans.io.reading.memory import remembered_encoding
from peakmeans.io.reading.notices import Notices
from peakmeans.io.reading.options import ReadOptions


def find_line_format(options: ReadOptions, lines: Iterator[bytes], path: str) -> LineFormat:
    head = [line for line in itertools.islice(lines, SAMPLE_RECORDS) if line.strip()]
    try:
        encoding = codecs.lookup(
            options.encoding or remembered_encoding(options, io.BytesIO(b"".join(head))) or "utf-8"
        ).name
    except LookupError:
        raise InputError(f"There is no encoding {options.encoding!r}. Name one such as utf-8 or gbk.") from None
    looks_like_json = bool(head) and head[0].removeprefix(codecs.BOM_UTF8).lstrip().startswith(b"{")
    is_json = options.input_format != "text" if options.input_format else looks_like_json
    line_format = LineFormat(is_json, encoding, keep_going=options.keep_going)
    records, problems = [], []
    for number, line in enumerate(head, 1):
        try:
            records.append(line_format.record(line, f"{path}:{number}"))
        except InputError as error:
            problems.append(error)
    if len(problems) >= len(records):
        raise problems[0] if problems else InputError(f"{path} is empty. Check the export.")
    chooser = FieldChooser(options, several_files=False)
    fields = chooser.choose(records, Notices(path))
    chooser.finish()
    return replace(line_format, text_columns=fields.text_columns, id_column=fields.id_column)
