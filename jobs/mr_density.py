"""Job 3: each row's density.

map  unit rows against --reference → (first id, (ids, densities))
"""

from mrjob.step import MRStep

from jobs.task.base import FoldJob
from local_core.methods.dpmcskm.peak_stages import Density


class MRDensity(FoldJob):
    STAGES = (Density,)

    def steps(self) -> list[MRStep]:
        return [MRStep(**self.mapping())]


if __name__ == "__main__":
    MRDensity.run()
