"""Job 4: separation, ζ and the k peaks. It runs twice, because ζ needs the bounds of all separations.

with --reference:  map, combine, reduce  unit rows → (a block's first id, (ids, -S of the nearest denser rows))
without it:        map, combine, reduce  unit rows → "peaks", the k best rows by ζ
"""

from jobs.task.base import PAPER, FoldJob, Pass
from jobs.walk import PaperJob
from local_core.methods.dpmcskm.peak_stages import BestPeaks, Separation


class MRSeparation(PaperJob, FoldJob):
    PASSES = (
        Pass("separation", Separation, "normalise", PAPER, compares=True),
        Pass("peaks", BestPeaks, "normalise", PAPER),
    )


if __name__ == "__main__":
    MRSeparation.run()
