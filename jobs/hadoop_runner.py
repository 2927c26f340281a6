"""mrjob's Hadoop runner, with two faults mended."""

import os
from typing import Any

from mrjob.hadoop import HadoopJobRunner


class HadoopRunner(HadoopJobRunner):
    def _interpret_task_logs(
        self, log_interpretation: Any, step_type: str, error_attempt_ids: Any = (), partial: bool = True
    ) -> None:
        # mrjob matches attempts to their logs only for a user named "hadoop", and so misses the traceback.
        super()._interpret_task_logs(log_interpretation, step_type, (), partial)

    def _env_for_step(self, step_num: int) -> dict[str, str]:
        return in_utf8(super()._env_for_step(step_num))


def in_utf8(environment: Any = os.environ) -> dict[str, str]:
    """Java reads its arguments in the locale's encoding, and would turn a Chinese path into question marks."""
    return {**environment, "LC_ALL": "C.UTF-8"}
