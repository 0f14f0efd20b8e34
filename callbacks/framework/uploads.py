"""The route that takes uploaded files."""

from flask import Flask, request

from screenroom.core.limits import UPLOAD_BYTES
from screenroom.core.workspace.workspace import Workspace


def register_uploads(server: Flask, workspace: Workspace) -> None:
    @server.put("/api/upload")
    def upload() -> dict[str, str]:
        request.max_content_length = UPLOAD_BYTES
        return {"place": workspace.folders.receive(request.args["name"], request.stream)}
