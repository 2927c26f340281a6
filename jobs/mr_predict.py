"""The assignments of new documents, straight from their text.

map  lines → one line of JSON for each document
"""

from mrjob.protocol import BytesValueProtocol
from mrjob.step import MRStep

from jobs.mr_label import result_lines
from jobs.task.base import Pairs, Pass
from jobs.task.text_input import Predict, TextJob
from local_core.data.blocks import Block


class MRPredict(TextJob):
    PASSES = (Pass("predict", Predict, "input", ("predict",)),)
    OUTPUT_PROTOCOL = BytesValueProtocol

    def steps(self) -> list[MRStep]:
        return [self.reading_step()]

    def handle(self, block: Block) -> Pairs:
        return result_lines(self.stage.label, block)


if __name__ == "__main__":
    MRPredict.run()
