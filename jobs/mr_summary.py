"""What the topic table and the report need, under the frozen model.

map, reduce  blocks → the clusters' "sizes" and "sums", and a "showcase" of documents
"""

from jobs.task.base import FoldJob, Pass
from local_core.model.summary import Summarise


class MRSummary(FoldJob):
    PASSES = (Pass("summary", Summarise, "terms"),)
    COMBINES = False


if __name__ == "__main__":
    MRSummary.run()
