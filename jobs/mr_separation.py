"""Job 4: separation, ζ and the k peaks. It runs twice, because ζ needs the bounds of all separations.

with --reference:  map                   unit rows → (first id, (ids, separations))
without it:        map, combine, reduce  unit rows → "peaks", the k best rows by ζ
"""

from mrjob.step import MRStep

from jobs.task.base import PAPER, FoldJob, Pass
from jobs.walk.job import PaperJob
from local_core.methods.dpmcskm.peak_stages import BestPeaks, Separation


class MRSeparation(PaperJob, FoldJob):
    PASSES = (
        Pass("separation", Separation, "normalise", PAPER, compares=True),
        Pass("peaks", BestPeaks, "normalise", PAPER),
    )

    def steps(self) -> list[MRStep]:
        return super().steps() if self.options.reference is None else [MRStep(**self.mapping())]


if __name__ == "__main__":
    MRSeparation.run()
