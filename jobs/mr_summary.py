"""What the topic table and the report need, under the frozen model.

map, reduce  blocks → the topics' "tally" and sums of "points", a "sample" of documents, and the rows' "marks"

An update first runs it for the marks alone, which are hashes of the rows' names and cells. From those the driver tells
which rows an earlier batch had.
"""

from jobs.task.base import UPDATE, FoldJob, Pass
from local_core.topics.identity import MarkRows
from local_core.topics.summary import Summarise


class MRSummary(FoldJob):
    PASSES = (
        Pass("summary", Summarise, "terms"),
        Pass("count", MarkRows, "terms", UPDATE),
        Pass("summary", Summarise, "fresh", UPDATE),
    )
    COMBINES = False


if __name__ == "__main__":
    MRSummary.run()
