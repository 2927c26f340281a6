"""The offline HTML report."""

from pathlib import Path
from typing import Any

from local_core.pipeline import Run
from peakmeans.report.content import report_content
from peakmeans.report.page import render_page


def write_report(path: Path, run: Run, parameters: dict[str, Any]) -> None:
    """Write one file that needs no other, and whose bytes depend on nothing but the arguments."""
    path.write_bytes(render_page(report_content(run, parameters)).encode("utf-8", "replace"))
