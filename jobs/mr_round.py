"""Job 5: one round of assignment, for MCSKM or for the default method.

map, combine, reduce  rows → each cluster's sums in fixed point; for MCSKM also "sizes" and a "digest" of memberships
"""

from jobs.task.base import PAPER, FoldJob, Pass
from jobs.walk import PaperJob
from local_core.methods.default.method import TopicRound
from local_core.methods.dpmcskm.mcskm import Round


class MRRound(PaperJob, FoldJob):
    PASSES = (Pass("round-*", Round, "normalise", PAPER), Pass("round-*", TopicRound, "terms", ("peakmeans",)))


if __name__ == "__main__":
    MRRound.run()
