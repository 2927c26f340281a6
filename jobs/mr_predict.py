"""The assignments of new documents, straight from their text.

map  lines → one line of JSON for each document
"""

from collections.abc import Iterator

from mrjob.protocol import BytesValueProtocol

from jobs.task.base import Pairs, Pass
from jobs.task.text_input import Predict, TextJob
from local_core.data.blocks import Block


class MRPredict(TextJob):
    PASSES = (Pass("predict", Predict, "input", ("predict",)),)
    OUTPUT_PROTOCOL = BytesValueProtocol

    def map_blocks(self, blocks: Iterator[Block]) -> Pairs:
        for block in blocks:
            yield from self.stage.rows.lines(block)


if __name__ == "__main__":
    MRPredict.run()
