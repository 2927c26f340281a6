"""Job 1: term counts to unit TF-IDF vectors.

map  blocks → (first id, unit rows)
"""

from jobs.task.base import PAPER, Pairs, Pass
from jobs.walk import PaperJob
from local_core.data.blocks import Block
from local_core.methods.dpmcskm.peak_stages import Normalise


class MRNormalise(PaperJob):
    PASSES = (Pass("normalise", Normalise, "terms", PAPER),)

    def mapper(self, _: str, block: Block) -> Pairs:
        for rows in self.stage.blocks(block):
            yield str(rows.ids[0]), rows


if __name__ == "__main__":
    MRNormalise.run()
