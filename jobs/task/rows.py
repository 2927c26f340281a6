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
    """They stay on the cluster, and so get the columns that users see. Otherwise the driver gives them those."""

    def lines(self, block: Block) -> Iterator[tuple[str, bytes]]:
        columns = self.label(block)
        batches = with_kept_columns([split_off_breakdown(columns)[0]]) if self.are_final else [columns]
        return (("", orjson.dumps(row)) for row in as_rows(batches))
