"""The addresses that the page talks to."""

import io
import logging
import mimetypes
import threading
from collections.abc import Callable
from typing import Any

from flask import Blueprint, Flask, Response, abort, request, send_file

from local_core.engine.progress import log
from local_core.errors import InputError, JobError
from peakmeans.report import shared_script, shared_style
from peakmeans.workbench import answers, search
from peakmeans.workbench.editions import Changes, Edition
from peakmeans.workbench.edits import Request
from peakmeans.workbench.exports import export_table
from peakmeans.workbench.guards import Keys, guard
from peakmeans.workbench.search import Query
from peakmeans.workbench.selection import Filters, Selection
from peakmeans.workbench.uploads import add_uploads
from peakmeans.workbench.workbench import Action, Outdated, Workbench

Answer = dict[str, Any]


def make_app(workbench: Workbench, keys: Keys) -> Flask:
    mimetypes.add_type("text/javascript", ".js")  # Windows may say text/plain, which browsers refuse for a module.
    app = Flask(__name__, static_folder="page", static_url_path=f"/{keys.token}/page")
    guard(app, keys)
    for routes in (_page(app), _reading(workbench), _changing(workbench)):
        app.register_blueprint(routes, url_prefix=f"/{keys.token}")
    app.register_error_handler(Outdated, lambda _: ({"error": "The topics have changed since."}, 409))
    app.register_error_handler(InputError, lambda error: ({"error": str(error)}, 400))
    for failure in (JobError, OSError, MemoryError):
        app.register_error_handler(failure, lambda error: ({"error": str(error) or repr(error)}, 500))
    return app


def _page(app: Flask) -> Blueprint:
    routes = Blueprint("page", __name__)

    @routes.get("/")
    def frame() -> Response:
        return app.send_static_file("index.html")

    @routes.get("/views.js")
    def script() -> Response:
        return Response(shared_script(), mimetype="text/javascript")

    @routes.get("/views.css")
    def style() -> Response:
        return Response(shared_style(), mimetype="text/css")

    return routes


def _reading(workbench: Workbench) -> Blueprint:
    routes = Blueprint("reading", __name__)

    def seen_edition() -> Edition:
        """Numbers in an address mean something only in the edition that the page has."""
        edition = workbench.edition
        if request.args.get("version", edition.version, int) != edition.version:
            raise Outdated
        return edition

    def selected(edition: Edition) -> Selection:
        return Selection(edition.catalogue, edition.labels, workbench.index, Filters.of(request.args))

    @routes.get("/api/status")
    def status() -> Answer:
        workbench.look_for_outside_changes()
        return answers.status(workbench)

    @routes.get("/api/overview")
    def overview() -> Answer:
        return answers.overview(workbench, request.args.get("lang", ""))

    @routes.get("/api/follow")
    def follow() -> Answer:
        topic, subtopic = workbench.follow(
            *(request.args.get(name, -1, int) for name in ("since", "topic", "subtopic"))
        )
        return {"topic": topic, "subtopic": subtopic}

    @routes.get("/api/documents")
    def documents() -> Answer:
        edition = seen_edition()
        return answers.page_of(workbench, edition, selected(edition), max(request.args.get("start", 0, int), 0))

    @routes.get("/api/documents/<int:position>")
    def document(position: int) -> Answer:
        texts = seen_edition().catalogue.texts
        if position >= len(texts):
            abort(404)
        return {"pieces": search.whole(workbench.index.text(texts[position]), Query.of(request.args.get("q", "")))}

    @routes.get("/api/export.<any(csv, xlsx):table_format>")
    def export(table_format: str) -> Response:
        edition = seen_edition()
        table = export_table(workbench, edition, selected(edition).positions, table_format)
        return send_file(io.BytesIO(table), as_attachment=True, download_name=f"documents.{table_format}")

    @routes.get("/api/files")
    def files() -> Answer:
        with workbench.at_rest():
            return {"files": answers.files(workbench)}

    @routes.get("/api/files/<name>")
    def file(name: str) -> Response:
        with workbench.all_saved():
            if name not in answers.files(workbench):
                abort(404)
            data = io.BytesIO((workbench.folder / name).read_bytes())
        return send_file(data, "application/octet-stream", as_attachment=True, download_name=name)

    return routes


def _changing(workbench: Workbench) -> Blueprint:
    routes = Blueprint("changing", __name__)

    def carry_out(change: Callable[[int], None]) -> Answer:
        version, before, warnings = request.args.get("version", type=int), workbench.edition, _Warnings()
        if version is None:
            raise InputError("A change must name the version of the topics that it is meant for.")
        log.addHandler(warnings)
        try:
            change(version)
        finally:
            log.removeHandler(warnings)
        return answers.difference(before, workbench.edition) | {"warnings": warnings.messages}

    @routes.post("/api/change")
    def edit() -> Answer:
        if not isinstance(fields := request.get_json(), dict):
            raise InputError("A change is a JSON object.")

        def plan(edition: Edition) -> tuple[Changes, Action]:
            return Request(fields, edition, workbench.index).plan()

        return carry_out(lambda version: workbench.change(version, plan))

    @routes.post("/api/<any(undo, redo):way>")
    def travel(way: str) -> Answer:
        return carry_out(lambda version: workbench.travel(version, -1 if way == "undo" else 1))

    @routes.post("/api/batch")
    def batch() -> Answer:
        return carry_out(lambda version: add_uploads(workbench, version, request.files.getlist("files")))

    @routes.post("/api/save")
    def save() -> Answer:
        workbench.save_now()
        return {}

    return routes


class _Warnings(logging.Handler):
    """What the terminal is warned of during a change, for the page to show too."""

    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self.messages: list[str] = []
        self._thread = threading.get_ident()

    def emit(self, record: logging.LogRecord) -> None:
        if record.thread == self._thread:
            self.messages.append(record.getMessage().removeprefix("warning: "))
