"""From one record to its date and its groups, in the same way in a mapper and in the readers of local files."""

from dataclasses import dataclass

from jobs.task.dates import day_of
from jobs.task.records import Record, as_typed, cell_of
from local_core.data.documents import Documents

_LONGEST_VALUE = 200


@dataclass(frozen=True)
class Facets:
    """Which columns hold the date and the groups."""

    date_column: str | None = None
    date_order: str | None = None
    """Without it, a cell such as 01/02/2025 has no date. It is empty once it has been sought in vain."""
    by: tuple[str, ...] = ()
    is_order_known: bool = True
    """False if the order makes no difference to these cells, and so must not be kept for others."""

    @property
    def columns(self) -> tuple[str, ...]:
        return (self.date_column, *self.by) if self.date_column else self.by

    def append(self, documents: Documents, record: Record) -> None:
        """For the document that was added last. Give an empty record for one that could not be read."""
        # A batch may join files of which only some have these columns.
        if self.date_column or documents.dates:
            documents.dates += [""] * (len(documents) - 1 - len(documents.dates))
            documents.dates.append(day_of(self.date_cell(record), self.date_order))
        if self.by or documents.groups:
            documents.groups += [{} for _ in range(len(documents) - 1 - len(documents.groups))]
            documents.groups.append({column: group_value(cell_of(record, column)) for column in self.by})

    def date_cell(self, record: Record) -> object:
        return cell_of(record, self.date_column) if self.date_column else None


def group_value(cell: object) -> str:
    return " ".join(as_typed(cell).split())[:_LONGEST_VALUE]
