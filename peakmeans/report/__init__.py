"""The offline HTML report."""

import html
from pathlib import Path
from typing import Any

from local_core.pipeline import Outcome
from peakmeans.output.topic_table import topic_rows


def write_report(path: Path, outcome: Outcome, parameters: dict[str, Any]) -> None:
    items = "".join(f"<li>{row['size']}: {html.escape(row['keywords'])}" for row in topic_rows(outcome.model))
    path.write_text(f'<!doctype html><meta charset="utf-8"><title>Topics</title><ol start="0">{items}</ol>', "utf-8")
