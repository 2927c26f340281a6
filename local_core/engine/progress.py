"""Time the stages of a run, and tell the user how long work is going."""

import logging
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager

log = logging.getLogger("peakmeans")

_SECONDS_BETWEEN_REPORTS = 2.0


class Progress:
    def __init__(self) -> None:
        self.seconds: dict[str, float] = {}
        """The time of each stage. Numbered stages, such as rounds, are added up."""
        self._last_report = time.monotonic()

    @contextmanager
    def stage(self, name: str) -> Iterator[None]:
        start = time.monotonic()
        yield
        name = re.sub(r"-\d+$", "s", name)
        self.seconds[name] = self.seconds.get(name, 0) + time.monotonic() - start

    def report(self, message: str) -> None:
        """Say it, unless something was said a moment ago."""
        if time.monotonic() - self._last_report > _SECONDS_BETWEEN_REPORTS:
            self._last_report = time.monotonic()
            log.info(message)
