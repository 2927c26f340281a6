"""For an update: leave out the rows that an earlier batch had.

map  blocks → blocks
"""

from jobs.task.base import UPDATE, Pairs, Pass, StageJob
from local_core.data.blocks import Block
from local_core.topics.identity import KeepNewRows


class MRFresh(StageJob):
    PASSES = (Pass("fresh", KeepNewRows, "terms", UPDATE),)

    def mapper(self, bucket: str, block: Block) -> Pairs:
        return ((bucket, rows) for rows in self.stage.blocks(block))


if __name__ == "__main__":
    MRFresh.run()
