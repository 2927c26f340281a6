"""The assignments of the documents that were fitted.

map  blocks → one line of JSON for each document
"""

from collections.abc import Iterator

import orjson
from mrjob.protocol import BytesValueProtocol

from jobs.task.base import Pass, StageJob
from local_core.data.blocks import Block
from local_core.model.labelling import Label, as_rows


def result_lines(label: Label, block: Block) -> Iterator[tuple[str, bytes]]:
    return (("", orjson.dumps(row)) for row in as_rows([label(block)]))


class MRLabel(StageJob):
    PASSES = (Pass("labels", Label, "terms"),)
    OUTPUT_PROTOCOL = BytesValueProtocol

    def mapper(self, _: str, block: Block) -> Iterator[tuple[str, bytes]]:
        return result_lines(self.stage, block)


if __name__ == "__main__":
    MRLabel.run()
