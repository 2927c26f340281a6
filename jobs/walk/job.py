"""What the paper's five jobs have beyond the others: they can take a walk's folder in place of a stage file."""

import logging
import sys
from pathlib import Path

from jobs.task.base import StageJob
from local_core.errors import InputError


class PaperJob(StageJob):
    WAYS_TO_RUN = (
        """\
  %(prog)s FOLDER [-r local]
      Run on the previous job's output in a folder that `peakmeans walk` made, and show the result as a table.
      A job that has run is only shown. docs/five-jobs.md goes through all five.
"""
        + StageJob.WAYS_TO_RUN
    )

    def run_job(self) -> None:
        if self.options.stage or len(self.options.args) != 1:
            super().run_job()
            return
        from jobs.walk.replay import run_and_show

        logging.getLogger("mrjob").setLevel(logging.ERROR)
        [folder] = self.options.args
        try:
            shown = run_and_show(type(self), Path(folder), [word for word in self._cl_args if word != folder])
        except InputError as error:
            print(error, file=sys.stderr)
            sys.exit(2)
        self.stdout.write(shown.encode())
