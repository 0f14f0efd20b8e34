"""The route that takes uploaded files."""

from flask import Flask, request

from screenroom.core.limits import UPLOAD_BYTES
from screenroom.core.workspace.workspace import Workspace


def register_uploads(server: Flask, workspace: Workspace) -> None:
    @server.put("/api/upload")
    def upload() -> dict[str, str]:
        request.max_content_length = UPLOAD_BYTES
        *folders, name = request.args["name"].split("/")
        batch = request.args.get("batch", "")
        return {"place": workspace.folders.receive(name, request.stream, batch=batch, folders=folders)}
