"""Job 3: each row's density.

map, combine, reduce  unit rows against --reference → (a block's first id, (ids, densities)), and any "close" pairs
"""

from jobs.task.base import PAPER, FoldJob, Pass
from jobs.walk import PaperJob
from local_core.methods.dpmcskm.peak_stages import Density


class MRDensity(PaperJob, FoldJob):
    PASSES = (Pass("density", Density, "normalise", PAPER, compares=True),)


if __name__ == "__main__":
    MRDensity.run()
