"""Rows of input on HDFS are named by byte offset. These are the same rows of a copy on this machine."""

import itertools
from collections.abc import Iterable, Sequence

from peakmeans.io.reading.listing import find_sources
from peakmeans.io.reading.streams import open_source, unpacked


def rows_on_hdfs(assigned: Iterable[str], inputs: Sequence[str], input_format: str | None) -> dict[str, str]:
    """From `news.jsonl:2` to `/data/news.jsonl:517`, for each input whose name ends exactly one assigned path."""
    paths = {row.rpartition(":")[0] for row in assigned if row.startswith("/")}
    names: dict[str, str] = {}
    for source in find_sources(inputs, input_format, lambda _: None) if paths else []:
        ending = "/" + (source.name if source.folder is None else source.name.partition(":")[2])
        # In a folder, `a.jsonl` also ends `old/a.jsonl`; the folder's own name tells them apart.
        whole = "/" + source.name.replace(":", "/", 1)
        matches = [path for path in paths if path.endswith(whole)] or [path for path in paths if path.endswith(ending)]
        if len(matches) == 1:
            with open_source(source) as file:
                offsets = itertools.accumulate(map(len, unpacked(file, source.name)), initial=0)
                names.update((f"{source.name}:{line}", f"{matches[0]}:{at}") for line, at in enumerate(offsets, 1))
    return names
