"""Job 2: the similarity cutoff. It runs for the high bits and then for the low ones, and is exact.

A sample tells the first run which bins to divide as well. If the cutoff is in one of them, there is no second run.

map, combine, reduce  unit rows against --reference → "histogram" of similarities, "fine/*", the number of "rows"
"""

from jobs.task.base import PAPER, FoldJob, Pass
from jobs.walk import PaperJob
from local_core.methods.dpmcskm.peak_stages import Cutoff


class MRCutoff(PaperJob, FoldJob):
    PASSES = (Pass("cutoff-*", Cutoff, "normalise", PAPER, compares=True),)


if __name__ == "__main__":
    MRCutoff.run()
