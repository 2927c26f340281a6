"""Read the documents of a large folder on all cores. Parsing a Word file, a PDF or a mail is slow."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice

from jobs.task.records import Record
from local_core.engine.parallel import parallel_map, usable_cores
from local_core.errors import InputError
from peakmeans.io.reading.formats import WHOLE_FILE, Records, read_records
from peakmeans.io.reading.notices import Notices
from peakmeans.io.reading.options import ReadOptions
from peakmeans.io.reading.sources import Source

_READ_IN_TURN = 64
"""So a small folder, or a look at the first file, starts no process."""
_FILES_PER_TASK = 16


@dataclass
class Parsed:
    """A file that is one sound document."""

    record: Record
    choices: list[str]

    def records(self, notices: Notices) -> Records:
        for choice in self.choices:
            notices.announce(choice)
        yield WHOLE_FILE, self.record


def parsed_ahead(sources: list[Source], options: ReadOptions) -> Iterator[Parsed | None]:
    """None for a file that the caller is to read itself, so that any trouble with it is reported in its turn."""
    workers = options.workers or usable_cores()
    n_in_turn = (
        _READ_IN_TURN if workers > 1 and sum(one.is_document for one in sources) > _READ_IN_TURN else len(sources)
    )
    tasks = (sources[at : at + _FILES_PER_TASK] for at in range(n_in_turn, len(sources), _FILES_PER_TASK))
    results = parallel_map(partial(_parse_all, options=options), tasks, workers, processes=True)
    return chain([None] * n_in_turn, chain.from_iterable(results))


def _parse_all(sources: list[Source], options: ReadOptions) -> list[Parsed | None]:
    return [_parse(source, options) if source.is_document else None for source in sources]


def _parse(source: Source, options: ReadOptions) -> Parsed | None:
    notices = _Noted(source.name)
    try:
        found = list(islice(read_records(source, options, notices), 2))
    except InputError:
        return None
    return Parsed(found[0][1], notices.choices) if [number for number, _ in found] == [WHOLE_FILE] else None


class _Noted(Notices):
    """Keeps what is announced, and gives up at a warning."""

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.choices: list[str] = []

    def announce(self, choice: str) -> None:
        self.choices.append(choice)

    def warn(self, message: str) -> None:
        raise InputError(message)
