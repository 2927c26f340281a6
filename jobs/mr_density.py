"""Job 3: each row's density.

map  unit rows against --reference → (first id, (ids, densities))
"""

from mrjob.step import MRStep

from jobs.task.base import PAPER, FoldJob, Pass
from jobs.walk.job import PaperJob
from local_core.methods.dpmcskm.peak_stages import Density


class MRDensity(PaperJob, FoldJob):
    PASSES = (Pass("density", Density, "normalise", PAPER, compares=True),)

    def steps(self) -> list[MRStep]:
        return [MRStep(**self.mapping())]


if __name__ == "__main__":
    MRDensity.run()
