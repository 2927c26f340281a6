"""Job 2: the similarity cutoff. It runs twice, for the high bits and for the low ones, and is exact.

map, combine, reduce  unit rows against --reference → "histogram" of similarities, and the number of "rows"
"""

from jobs.task.base import PAPER, FoldJob, Pass
from jobs.walk.job import PaperJob
from local_core.methods.dpmcskm.peak_stages import Cutoff


class MRCutoff(PaperJob, FoldJob):
    PASSES = (Pass("cutoff-*", Cutoff, "normalise", PAPER, compares=True),)


if __name__ == "__main__":
    MRCutoff.run()
