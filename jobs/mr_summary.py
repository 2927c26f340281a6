"""What the topic table and the report need, under the frozen model.

map, reduce  blocks → the clusters' "sizes" and "sums", and a "showcase" of documents
"""

from jobs.task.base import FoldJob
from local_core.model.summary import Summarise


class MRSummary(FoldJob):
    STAGES = (Summarise,)
    COMBINES = False


if __name__ == "__main__":
    MRSummary.run()
