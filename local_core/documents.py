"""A batch of documents as read, before any mathematics."""

from dataclasses import dataclass, field
from typing import Any


@dataclass
class Documents:
    """Parallel lists with one entry for each document, in input order."""

    rows: list[str] = field(default_factory=list)
    """The unique source and position, such as `tickets.csv:17`."""
    ids: list[str] = field(default_factory=list)
    """The user's own ids as typed; empty strings where there are none."""
    texts: list[str] = field(default_factory=list)
    columns: list[dict[str, Any]] = field(default_factory=list)
    """The other columns that the caller asked for; an empty list if it asked for none."""

    def __len__(self) -> int:
        return len(self.rows)
