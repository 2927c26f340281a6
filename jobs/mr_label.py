"""The assignments of the documents that were fitted.

map  blocks → one line of JSON for each document
"""

from mrjob.protocol import BytesValueProtocol

from jobs.task.base import UPDATE, Pairs, Pass, StageJob
from jobs.task.text_input import WriteRows
from local_core.data.blocks import Block


class MRLabel(StageJob):
    PASSES = (Pass("labels", WriteRows, "terms"), Pass("labels", WriteRows, "fresh", UPDATE))
    OUTPUT_PROTOCOL = BytesValueProtocol

    def mapper(self, _: str, block: Block) -> Pairs:
        return self.stage.lines(block)


if __name__ == "__main__":
    MRLabel.run()
