"""Requests that are not redrawings: table rows, exports, and the actions of buttons."""

import io
import secrets
from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

import numpy as np
from flask import Flask, Response, abort, request, send_file
from werkzeug.exceptions import HTTPException

from screenroom.callbacks.framework.drawing import TABLES, content_of
from screenroom.callbacks.framework.page_run import PageRun
from screenroom.components.shared.page import Page, Press
from screenroom.components.shared.paging import row_order
from screenroom.components.shared.tables import BLOCK_ROWS, Table, block
from screenroom.core.engine.memory import Memory
from screenroom.core.engine.tasks import digest
from screenroom.core.errors import InputError, explain
from screenroom.core.limits import UPLOAD_BYTES
from screenroom.core.results import exports
from screenroom.core.workspace.workspace import Workspace


def register_routes(server: Flask, workspace: Workspace, pages: Mapping[str, Page]) -> None:
    started = secrets.token_hex(4)
    orders: Memory[np.ndarray] = Memory(8)

    def called() -> tuple[Page, PageRun, Press, dict[str, Any]]:
        body = request.get_json()
        page = _named(pages, body["page"])
        run = PageRun(workspace, page.name, body["state"], body.get("client", ""), patient=True)
        press = Press(
            body.get("argument"), body.get("text", ""), tuple(body.get("files", ())), body.get("author", "")
        )
        return page, run, press, body

    def table_of(page: Page, run: PageRun, panel: str) -> Table:
        drawn = content_of(_named({each.id: each for each in page.panels()}, panel).draw(run)).content
        if not isinstance(drawn, Table):
            raise InputError("With these settings, this panel has no table.")
        return drawn

    @server.get("/api/alive")
    def alive() -> dict[str, Any]:
        return {"started": started, "upload_bytes": UPLOAD_BYTES}

    @server.post("/api/rows/<panel>")
    def rows(panel: str) -> dict[str, Any]:
        page, run, _, body = called()
        try:
            table = TABLES[body["token"]]
        except KeyError:
            table = TABLES.keep(body["token"], table_of(page, run, panel))
        key = digest([body["token"], body["filters"], body["sorts"]])
        try:
            order = orders[key]
        except KeyError:
            order = orders.keep(key, row_order(table.rows, body["filters"], body["sorts"]))
        return {"rows": block(table, order[body["start"] : body["start"] + BLOCK_ROWS]), "count": len(order)}

    @server.post("/api/export/<panel>/<kind>")
    def export(panel: str, kind: str) -> Response:
        page, run, _, _ = called()
        table, name = table_of(page, run, panel).rows, f"{page.name}-{panel}"
        if kind == "csv":
            disposition = {"Content-Disposition": f"attachment; filename={name}.csv"}
            return Response(exports.csv_chunks(table), mimetype="text/csv", headers=disposition)
        buffer = io.BytesIO()
        exports.write_excel(table, buffer)
        return _attachment(f"{name}.xlsx", buffer.getvalue())

    @server.post("/api/download/<name>")
    def download(name: str) -> Response:
        page, run, press, _ = called()
        return _attachment(*_named(page.downloads, name)(run, press))

    @server.post("/api/action/<name>")
    def action(name: str) -> dict[str, Any]:
        page, run, press, _ = called()
        return asdict(_named(page.actions, name)(run, press))

    @server.errorhandler(Exception)
    def explained(error: Exception) -> Any:
        if isinstance(error, HTTPException):
            return {"error": error.description}, error.code
        if not isinstance(error, InputError):
            server.logger.exception("%s failed", request.path)
        return {"error": explain(error)}, 400 if isinstance(error, InputError) else 500


def _named(things: Mapping[str, Any], name: str) -> Any:
    return things[name] if name in things else abort(404)


def _attachment(name: str, content: bytes) -> Response:
    return send_file(io.BytesIO(content), as_attachment=True, download_name=name)
