"""Put the template, the style sheet, the scripts and a run's content into one page."""

import base64
import hashlib
import json
from importlib import resources
from string import Template
from typing import Any

_SCRIPTS = ("elements", "documents", "topics", "map", "search", "tree", "evidence", "edit", "main")


def embedded_json(value: object) -> str:
    """JSON that cannot end the script element that holds it."""
    return json.dumps(value, ensure_ascii=False, allow_nan=False, separators=(",", ":")).replace("<", "\\u003c")


def render_page(content: dict[str, Any]) -> str:
    """The user's text enters only as JSON, and the scripts show it only as text nodes."""
    style, script = _read("style.css"), '"use strict";\n' + "\n".join(_read(f"{name}.js") for name in _SCRIPTS)
    policy = (
        f"default-src 'none'; script-src '{_digest(script)}'; style-src '{_digest(style)}'; "
        "img-src data:; base-uri 'none'; form-action 'none'"
    )
    template = Template(_read("template.html"))
    return template.substitute(policy=policy, style=style, script=script, content=embedded_json(content))


def _read(name: str) -> str:
    return resources.files(__package__).joinpath(name).read_text("utf-8")


def _digest(source: str) -> str:
    return "sha256-" + base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()
