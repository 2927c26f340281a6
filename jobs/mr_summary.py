"""What the topic table and the report need, under the frozen model.

map, reduce  blocks → the clusters' "sizes" and "sums", and a "showcase" of documents
"""

from jobs.task.base import UPDATE, FoldJob, Pass
from local_core.topics.summary import Summarise


class MRSummary(FoldJob):
    PASSES = (Pass("summary", Summarise, "terms"), Pass("summary", Summarise, "fresh", UPDATE))
    COMBINES = False


if __name__ == "__main__":
    MRSummary.run()
