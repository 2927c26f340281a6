"""The examples in the READMEs and the Python page run as they are written, and links lead somewhere."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.helpers import ROOT, run

PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)


@pytest.mark.parametrize("page", ["README.md", "README.zh.md"])
def test_shell_examples(tmp_path, page):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    commands = [line for block in blocks(page, "sh") for line in block.splitlines() if line.startswith("peakmeans")]
    environment = {**os.environ, "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    printed = subprocess.run(["sh", "-ec", "\n".join(commands)], cwd=tmp_path, env=environment, capture_output=True)
    assert (printed.returncode, len(commands)) == (0, 3), printed.stderr
    assert blocks(page, "text")[0] in printed.stdout.decode()


@pytest.mark.parametrize("page", ["README.md", "README.zh.md", "docs/python.md"])
def test_python_examples(tmp_path, monkeypatch, page):
    monkeypatch.chdir(tmp_path)
    names = {}
    exec("\n".join(blocks(page, "python")), names)
    assert names["model"].n_clusters_ == 2


def test_the_monthly_routine(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(shutil.copytree(ROOT / "examples", tmp_path / "examples").parent)
    for line in "".join(blocks("docs/steering.md", "sh")).splitlines():
        assert run(*shlex.split(line)[1:]) == 0
    assert re.search("new topic .* gift", capsys.readouterr().out)
    exec("".join(blocks("docs/steering.md", "python")), {})
    assert "gift" in capsys.readouterr().out


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    targets = re.findall(r"\]\((?!http|#)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
