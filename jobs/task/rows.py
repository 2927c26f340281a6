"""The assignments as lines of JSON."""

from collections.abc import Iterator
from dataclasses import dataclass

import orjson

from jobs.task.kept import with_kept_columns
from local_core.data.blocks import Block
from local_core.model.dated_labels import split_off_breakdown
from local_core.model.labelling import Label, as_rows


@dataclass
class WriteRows:
    label: Label
    are_final: bool
    """They stay on the cluster, a line for each document. Otherwise a line holds a block's columns, for the driver."""

    def lines(self, block: Block) -> Iterator[tuple[str, bytes]]:
        columns = self.label(block)
        rows = as_rows(with_kept_columns([split_off_breakdown(columns)[0]])) if self.are_final else [columns]
        return (("", orjson.dumps(row)) for row in rows if len(block))
