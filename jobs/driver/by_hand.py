"""A whole run as a shell script, for those who submit jobs themselves."""

import shlex
from collections.abc import Sequence

from jobs.driver.stores import SUCCESS
from jobs.driver.submitter import JOBS, Files, Submitter

_STAGE = "${stage}"


def script(submitter: Submitter, plan: str, source: Files, command: Sequence[str]) -> str:
    """`command` is the run itself. With --step it names the next job; without, it writes the results."""
    lines = [
        "#!/bin/sh",
        "set -e",
        "while true; do",
        f"  next=$({shlex.join([*command, '--step'])})",
        "  stage=${next%% *}",
        "  case $stage in",
    ]
    for pattern, stage, reads, _, compares in (known for job in JOBS for known in job.PASSES if plan in known.used_by):
        data = source if reads == "input" else Files([f"{submitter.root}/{reads}"], "")
        submission = submitter.submission(_STAGE, stage, data, data if compares else None)
        words = " \\\n        ".join(
            " ".join(map(_quoted, line)) for line in submitter.launcher.command(submission) if line
        )
        finish = [] if submitter.on_hadoop else [f"      touch {submission.output}/{SUCCESS}"]
        lines += [f"    {pattern})", f"      {words}", *finish, "      ;;"]
    lines += [
        "    done) break ;;",
        '    *) echo "unknown stage: $stage" >&2; exit 1 ;;',
        "  esac",
        "done",
        shlex.join(command),
    ]
    return "\n".join(lines)


def _quoted(word: str) -> str:
    return _STAGE.join(shlex.quote(part) if part else "" for part in word.split(_STAGE))
