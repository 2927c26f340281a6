"""The offline HTML report, and the views of it that the workbench shares."""

from pathlib import Path
from typing import Any

from local_core.topics.state import State
from peakmeans.report.content import report_content, report_language, topic_hues
from peakmeans.report.page import render_page, shared_script, shared_style
from peakmeans.report.wording import topic_labels

__all__ = [
    "report_content",
    "report_language",
    "shared_script",
    "shared_style",
    "topic_hues",
    "topic_labels",
    "write_report",
]


def write_report(path: Path, state: State, parameters: dict[str, Any]) -> None:
    """Write one file that needs no other, and whose bytes depend on nothing but the arguments."""
    path.write_bytes(render_page(report_content(state, parameters)).encode("utf-8", "replace"))
