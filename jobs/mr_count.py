"""For an update: which rows the batch has, and which of them an earlier batch had.

map, reduce  blocks → the "batch", as hashes of its rows; or the names of the known "rows"
"""

from jobs.task.base import UPDATE, FoldJob, Pass
from local_core.steering.update import NameKnownRows
from local_core.topics.batches import CountRows


class MRCount(FoldJob):
    PASSES = (Pass("count", CountRows, "terms", UPDATE), Pass("known", NameKnownRows, "terms", UPDATE))
    COMBINES = False


if __name__ == "__main__":
    MRCount.run()
