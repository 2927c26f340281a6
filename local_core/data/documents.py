"""A batch of documents as read, before any mathematics."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any


def is_full(n_documents: int, n_characters: int) -> bool:
    """Whether a batch is large enough for array work to pay, yet small enough to keep memory low."""
    return n_characters >= 1_500_000 or n_documents >= 4_000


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

    def take(self, positions: Sequence[int]) -> "Documents":
        return Documents(*([values[at] for at in positions] if values else [] for values in vars(self).values()))

    @classmethod
    def concatenate(cls, batches: Iterable["Documents"]) -> "Documents":
        joined = cls()
        for batch in batches:
            for name, values in vars(batch).items():
                getattr(joined, name).extend(values)
        return joined
