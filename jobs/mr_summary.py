"""What the topic table and the report need, under the frozen model.

map, reduce  blocks → the topics' "tally" and sums of "points", a "sample" of documents, and the rows' "marks"
"""

from jobs.task.base import UPDATE, FoldJob, Pass
from local_core.topics.summary import Summarise


class MRSummary(FoldJob):
    PASSES = (Pass("summary", Summarise, "terms"), Pass("summary", Summarise, "fresh", UPDATE))
    COMBINES = False


if __name__ == "__main__":
    MRSummary.run()
