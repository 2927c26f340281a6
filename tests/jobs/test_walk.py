"""docs/five-jobs.md runs as it is written, and each job explains itself."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from jobs.driver.submitter import JOBS
from jobs.mr_density import MRDensity
from tests.helpers import ROOT, labels_in, run


def test_the_page(tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    environment = {**os.environ, "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    page = (ROOT / "docs/five-jobs.md").read_text("utf-8")
    examples = re.findall(r"```sh\n(.*?)```\n(?:```text\n(.*?)```)?", page, re.DOTALL)
    assert len(examples) == 7
    for command, shown in examples:
        done = subprocess.run(["sh", "-ec", command], cwd=tmp_path, env=environment, capture_output=True, check=True)
        assert set(shown.splitlines()) <= set(done.stdout.decode().splitlines())
    walked = re.findall(r"^T\d+ +(\d)", (tmp_path / "walk/5-round.txt").read_text("utf-8"), re.MULTILINE)
    assert len(set(zip(walked, labels_in(tmp_path / "topics"), strict=True))) == 6


@pytest.mark.parametrize("job", JOBS, ids=lambda job: job.__name__)
def test_help(job, capsysbinary):
    with pytest.raises(SystemExit, match="0"):
        job(["--help"])
    shown = capsysbinary.readouterr().out.decode()
    assert shown.startswith(sys.modules[job.__module__].__doc__)
    assert f"python -m {job.__module__} --stage FILE" in shown


def test_a_job_out_of_turn_names_what_comes_first(tmp_path, capsys):
    command = ["walk", ROOT / "examples/sample.csv", "-o", tmp_path / "my walk"]
    assert run(*command) == 0
    assert run(*command) == 2
    for folder, advice in ((tmp_path, "peakmeans walk INPUT"), (tmp_path / "my walk", "python -m jobs.mr_normalise '")):
        with pytest.raises(SystemExit, match="2"):
            MRDensity([str(folder)]).execute()
        assert advice in capsys.readouterr().err
