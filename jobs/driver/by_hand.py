"""A whole run as a shell script, for those who submit jobs themselves."""

import shlex
from collections.abc import Sequence

from jobs.driver.stores import SUCCESS
from jobs.runner import DataSet, JobEngine
from jobs.task.text_input import Predict, ReadText
from local_core.data.census import Census
from local_core.methods.default.method import TopicRound
from local_core.methods.dpmcskm.mcskm import Round
from local_core.methods.dpmcskm.peak_stages import BestPeaks, Cutoff, Density, Normalise, Separation
from local_core.model.model import Model
from local_core.model.summary import Summarise

_STAGE = "${stage}"
_START = [("terms", ReadText, "input"), ("census", Census, "terms")]
_PEAKS = [("cutoff-*", Cutoff), ("density", Density), ("separation", Separation), ("peaks", BestPeaks)]
_END = [("summary", Summarise, "terms"), ("labels", Model, "terms")]

JOBS: dict[str, list[tuple[str, type, str]]] = {
    "peakmeans": [*_START, ("round-*", TopicRound, "terms"), *_END],
    "dpmcskm": [
        *_START,
        ("normalise", Normalise, "terms"),
        *((name, stage, "normalise") for name, stage in [*_PEAKS, ("round-*", Round)]),
        *_END,
    ],
    "predict": [("predict", Predict, "input")],
}
"""The jobs that a run may ask for: a pattern for the name, the stage, and the job whose output it reads."""


def script(engine: JobEngine, plan: str, source: DataSet, command: Sequence[str]) -> str:
    """`command` is the run itself. With --step it names the next job; without, it writes the results."""
    lines = [
        "#!/bin/sh",
        "set -e",
        "while true; do",
        f"  next=$({shlex.join([*command, '--step'])})",
        "  stage=${next%% *}",
        "  case $stage in",
    ]
    for pattern, stage, reads in JOBS[plan]:
        data = source if reads == "input" else DataSet([f"{engine.root}/{reads}"], "")
        submission = engine.submission(_STAGE, stage, data, data if stage in (Cutoff, Density, Separation) else None)
        words = " \\\n        ".join(
            " ".join(map(_quoted, line)) for line in engine.launcher.command(submission) if line
        )
        finish = [] if engine.on_hadoop else [f"      touch {submission.output}/{SUCCESS}"]
        lines += [f"    {pattern})", f"      {words}", *finish, "      ;;"]
    lines += [
        "    done) break ;;",
        '    *) echo "unknown stage: $stage" >&2; exit 1 ;;',
        "  esac",
        "done",
        shlex.join(command),
    ]
    return "\n".join(lines) + "\n"


def _quoted(word: str) -> str:
    return _STAGE.join(shlex.quote(part) if part else "" for part in word.split(_STAGE))
