"""Job 5: one round of assignment, for MCSKM or for the default method.

map, combine, reduce  rows → each cluster's sums in fixed point; for MCSKM also "sizes" and a "digest" of memberships
"""

from jobs.task.base import FoldJob
from local_core.methods.default.method import TopicRound
from local_core.methods.dpmcskm.mcskm import Round


class MRRound(FoldJob):
    STAGES = (Round, TopicRound)


if __name__ == "__main__":
    MRRound.run()
