"""What the user is told while a file is read: choices made for them, doubtful rows and damage."""

import logging
from collections import Counter, defaultdict

from local_core.errors import InputError
from peakmeans.io.reading.sources import Unread

logger = logging.getLogger("peakmeans")

_NAMED = 20
"""How many places of one kind are named for each file; the rest are counted."""
_WAY_ON = "To go on past it, use --keep-going."


class Notices:
    def __init__(self, name: str, keep_going: bool = False, said: set[str] | None = None, quiet: bool = False) -> None:
        """The files of a folder share what was `said`. A look ahead is `quiet`, so that nothing is said twice."""
        self.name, self.keep_going, self._quiet = name, keep_going, quiet
        self._said = set() if said is None else said
        self._places: dict[str, list[int]] = defaultdict(list)
        self._counts: Counter[str] = Counter()
        self._n_faults = 0

    def announce(self, choice: str) -> None:
        if choice not in self._said and not self._quiet:
            self._said.add(choice)
            logger.info("%s: %s", self.name, choice)

    def warn(self, message: str) -> None:
        if not self._quiet:
            logger.warning("%s", message)

    def doubt(self, row: int, cause: str) -> None:
        """The row is read, but perhaps not as its author meant. `finish` names it."""
        self._counts[cause] += 1
        if self._counts[cause] <= _NAMED:
            self._places[cause].append(row)

    def fault(self, error: InputError) -> Unread:
        """Stop at damage, unless the user asked to go on."""
        if not self.keep_going:
            raise InputError(f"{str(error).removesuffix(' ' + _WAY_ON)} {_WAY_ON}") from error
        self._n_faults += 1
        if self._n_faults <= _NAMED:
            self.warn(f"Going on: {error}")
        return Unread()

    def finish(self) -> None:
        for cause, rows in self._places.items():
            count = self._counts[cause]
            more = f" and {count - _NAMED:,} more" if count > _NAMED else ""
            self.warn(f"{self.name}, {'row' if count == 1 else 'rows'} {', '.join(map(str, rows))}{more}: {cause}.")
        if self._n_faults > _NAMED:
            self.warn(f"{self.name}: went on past {self._n_faults:,} damaged places in all.")
