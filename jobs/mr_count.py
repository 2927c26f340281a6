"""For an update: which rows the batch has, so that the driver can tell which an earlier batch had.

map, reduce  blocks → the "marks" of the rows: hashes of their names and cells
"""

from jobs.task.base import UPDATE, FoldJob, Pass
from local_core.topics.identity import MarkRows


class MRCount(FoldJob):
    PASSES = (Pass("count", MarkRows, "terms", UPDATE),)
    COMBINES = False


if __name__ == "__main__":
    MRCount.run()
