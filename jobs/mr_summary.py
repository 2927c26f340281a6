"""What the topic table and the report need, under the frozen model.

map, reduce  blocks → the clusters' "sizes" and "sums", and a "showcase" of documents
"""

import local_core.mcskm  # noqa: F401  (the stage file may hold its centres)
from jobs.base import FoldJob
from local_core.summary import Summarise


class MRSummary(FoldJob):
    STAGES = (Summarise,)
    COMBINES = False


if __name__ == "__main__":
    MRSummary.run()
