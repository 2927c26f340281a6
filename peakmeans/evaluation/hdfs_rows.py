"""Rows of input on HDFS are named by byte offset. These are the same rows of a copy on this machine."""

from collections.abc import Collection, Iterable, Iterator, Sequence

from peakmeans.io.reading.listing import find_sources
from peakmeans.io.reading.streams import open_source, unpacked


def rows_on_hdfs(assigned: Collection[str], inputs: Sequence[str], input_format: str | None) -> dict[str, str]:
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
                rows = _row_names(unpacked(file, source.name), matches[0], assigned, source.format_by_name != "json")
                names.update((f"{source.name}:{number}", row) for number, row in enumerate(rows, 1))
    return names


def _row_names(lines: Iterable[bytes], path: str, assigned: Collection[str], may_quote: bool) -> Iterator[str]:
    """A line that goes on with a quoted cell starts no row."""
    offset, is_quoted = 0, False
    for line in lines:
        if (row := f"{path}:{offset}") in assigned or not is_quoted:
            is_quoted = False
            yield row
        is_quoted ^= may_quote and (line.count(b'"') - line.count(b'\\"')) % 2 == 1
        offset += len(line)
