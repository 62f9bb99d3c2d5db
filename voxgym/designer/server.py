"""The designer's server. It listens on loopback, and answers only its own page."""

import logging
from collections import deque
from collections.abc import Mapping
from http import HTTPStatus
from pathlib import Path
from typing import Any

from flask import Flask, Response, abort, request, send_from_directory
from flask.json.provider import DefaultJSONProvider
from werkzeug.exceptions import HTTPException, RequestEntityTooLarge
from werkzeug.serving import BaseWSGIServer, make_server

from voxgym.core import checks
from voxgym.core.errors import USER_ERRORS
from voxgym.designer import drawings, problems, starters
from voxgym.designer.opened_file import ChangedOnDisk, OpenedFile
from voxgym.designer.ports import HOST, bind
from voxgym.designer.readings import reading
from voxgym.designer.runs import Run
from voxgym.designer.usage import EXPORT_NAME, usage
from voxgym.designer.vocabulary import vocabulary
from voxgym.worlds import fields, files
from voxgym.worlds.playable import parse_world

MAX_REQUEST_BYTES = 32 * 2**20

_KEPT_RUNS = 8
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
# Stated here, since Windows takes them from its registry, where `.js` is often plain text.
_MEDIA_TYPES = {".html": "text/html", ".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}

Reply = Mapping[str, Any]


class _Json(DefaultJSONProvider):
    sort_keys = False  # The order of a file's keys is the user's.


def listen(file: OpenedFile | None, port: int, checkpoint: str | None = None) -> BaseWSGIServer:
    """Binds the port, where 0 picks a free one. `serve_forever` then answers requests."""
    logging.getLogger("werkzeug").setLevel(logging.WARNING)
    # Bound here, since Werkzeug would exit the process if the port were taken.
    with bind(port, str(file.path) if file else "") as bound:
        return make_server(HOST, port, create_app(file, checkpoint), threaded=True, fd=bound.fileno())


def create_app(file: OpenedFile | None, checkpoint: str | None = None) -> Flask:
    app = Flask(__name__, static_folder=None)
    app.json = _Json(app)
    app.config.update(TRUSTED_HOSTS=[HOST, "localhost"], MAX_CONTENT_LENGTH=MAX_REQUEST_BYTES)
    _add_guards(app)
    _add_file_routes(app, file, checkpoint)
    _add_drawing_routes(app)
    _add_run_routes(app, checkpoint)
    return app


def _add_guards(app: Flask) -> None:
    @app.before_request
    def refuse_other_origins() -> None:
        # Every route that touches a world is a POST, for which browsers always state the origin.
        if request.routing_exception is None and request.origin not in (None, request.host_url.rstrip("/")):
            abort(HTTPStatus.FORBIDDEN, "requests from other origins are refused")

    @app.after_request
    def add_headers(response: Response) -> Response:
        response.headers.update(_HEADERS)
        return response

    @app.errorhandler(HTTPException)
    def explain_refusal(error: HTTPException) -> tuple[Reply, int]:
        too_large = f"the designer takes at most {MAX_REQUEST_BYTES // 2**20} MiB at a time"
        message = too_large if isinstance(error, RequestEntityTooLarge) else error.description
        return {"error": message}, error.code or HTTPStatus.BAD_REQUEST

    def explain_fault(error: Exception) -> tuple[Reply, int]:
        return {"error": problems.described(error)["message"]}, HTTPStatus.UNPROCESSABLE_ENTITY

    for kind in USER_ERRORS:
        app.register_error_handler(kind, explain_fault)


def _add_file_routes(app: Flask, file: OpenedFile | None, checkpoint: str | None) -> None:
    @app.get("/")
    @app.get("/<path:name>")
    def page(name: str = "index.html") -> Response:
        return send_from_directory("static", name, mimetype=_MEDIA_TYPES.get(Path(name).suffix))

    def check_path(body: Reply) -> None:
        # A page can outlive its server, and the next one on this port may have another file.
        if body["path"] != (file and str(file.path)):
            raise ValueError("the server was not started with this page's file; use Export")

    @app.post("/api/session")
    def session() -> Reply:
        name = file.name if file else EXPORT_NAME
        return {
            "name": name,
            "path": file and str(file.path),
            "checkpoint": checkpoint,
            "usage": usage(name),
            "vocabulary": vocabulary(),
        }

    @app.post("/api/open")
    def open_file() -> Reply:
        check_path(_body("path"))
        try:
            # The version is read first, so that a change in between shows as a conflict and is not lost.
            version, world, fault = (file.version(), file.load(), None) if file else (None, None, None)
        except USER_ERRORS as error:
            version, world, fault = None, None, problems.described(error)["message"]
        drawing = drawings.to_drawing(world or starters.starter(starters.FIRST_SIGHT))
        return {"version": version, "drawing": drawing, "fault": fault}

    @app.post("/api/save")
    def save() -> Reply | tuple[Reply, int]:
        body = _body("drawing", "path", "version")
        check_path(body)
        if file is None:
            raise ValueError("the server was not started with a file; use Export")
        try:
            return {"version": file.save(drawings.to_world(body["drawing"]), replacing=body["version"])}
        except ChangedOnDisk as error:
            return {"error": str(error), "version": file.version()}, HTTPStatus.CONFLICT

    @app.post("/api/import")
    def import_file() -> Reply:
        return {"drawing": drawings.to_drawing(parse_world(request.get_data()))}

    @app.post("/api/export")
    def export() -> Reply:
        world = drawings.to_world(_body("drawing")["drawing"])
        return {"text": files.json_text(world.to_json_dict(keep_metadata=True))}


def _add_drawing_routes(app: Flask) -> None:
    @app.post("/api/starter")
    def starter() -> Reply:
        return {"drawing": drawings.to_drawing(starters.starter(checks.text(_body("name")["name"], "name")))}

    @app.post("/api/mirror")
    def mirror() -> Reply:
        body = _body("object", "family", "axis")
        mirrored = drawings.read_object(body["object"], body["family"]).mirrored(body["axis"])
        return {"object": drawings.draw_object(mirrored)}

    @app.post("/api/check")
    def check() -> Reply:
        drawing = fields.record(_body("drawing")["drawing"], "the drawing", ("objects",))
        try:
            world, problem = drawings.to_world(drawing), None
        except ValueError as error:
            world, problem = None, problems.described(error)
        return {"problem": problem, "reading": reading(drawing, world)}

    @app.post("/api/verdict")
    def verdict() -> Reply:
        return problems.verdict(drawings.to_world(_body("drawing")["drawing"]))


def _add_run_routes(app: Flask, checkpoint: str | None) -> None:
    runs: deque[Run] = deque(maxlen=_KEPT_RUNS)

    @app.post("/api/run")
    def run() -> Reply:
        body = _body("drawing", "trained")
        started = Run(drawings.to_world(body["drawing"]), checkpoint if body["trained"] else None)
        runs.append(started)
        return started.reset()

    @app.post("/api/step")
    def step() -> Reply:
        body = _body("run")
        found = next((kept for kept in runs.copy() if kept.id == body["run"]), None)
        if found is None:
            abort(HTTPStatus.GONE, "the server no longer has this run; restart it")
        return found.step(body.get("action"))


def _body(*required: str) -> Reply:
    return fields.record(files.parse_json(request.get_data()), "the request", required)
