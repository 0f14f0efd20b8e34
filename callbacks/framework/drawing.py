"""Answers a browser's one question: given these settings, which panels look different now?"""

import logging
import secrets
from collections.abc import Callable, Mapping
from dataclasses import asdict
from functools import partial
from typing import Any

import plotly.graph_objects as go
from dash import dcc

from screenroom.callbacks.framework.page_run import EVERYTHING, STORE, PageRun, Pending, Trail
from screenroom.components.shared.controls import options
from screenroom.components.shared.figures import CONFIG, themed
from screenroom.components.shared.page import Adapted, Captioned, Page, Panel
from screenroom.components.shared.tables import Table, describe_columns, grid
from screenroom.components.shared.widgets import empty
from screenroom.core.engine.memory import Memory
from screenroom.core.engine.tasks import Task, digest
from screenroom.core.errors import InputError, explain
from screenroom.core.workspace.workspace import Workspace

log = logging.getLogger(__name__)

TABLES: Memory[Table] = Memory(24)  # just drawn, and about to be asked for their rows


def draw(workspace: Workspace, page: Page, request: Mapping[str, Any]) -> dict[str, Any]:
    """For each panel, the browser keeps what it read, a stamp of those values, and what it awaits."""
    state, client, jobs = request["state"], request["client"], workspace.jobs
    if request.get("retry"):
        jobs.forget_failures()
    values = {**state, EVERYTHING: state, STORE: workspace.store.revision()}
    run = PageRun(workspace, page.name, state, client)
    tab = page.tab(state.get("tab"))
    parts: list[tuple[str, bool, Callable[[PageRun], dict[str, Any]]]] = [
        *((p.id, p.slow, partial(_panel_update, p)) for p in page.panels([tab] if tab else [])),
        *((f"controls {n}", False, partial(_control_update, each)) for n, each in enumerate(page.adapt)),
    ]
    updates: dict[str, Any] = {}
    deferred: list[str] = []
    awaited: list[Task[Any]] = []
    for name, slow, update in parts:
        record = request["drawn"].get(name)
        if record and record["stamp"] == _stamp(record["reads"], values) and not request.get("retry"):
            waiting = [jobs.pending(client, key) for key in record["awaited"]]
            if all(waiting):
                awaited += filter(None, waiting)
                continue
        if slow and not request["settled"]:
            deferred.append(name)
            continue
        run.trail = trail = Trail()
        updates[name] = _attempt(update, run)
        reads = sorted(trail.reads)
        awaited += trail.awaited.values()
        updates[name]["record"] = {
            "reads": reads,
            "stamp": _stamp(reads, values),
            "awaited": list(trail.awaited),
            "errors": trail.errors,
        }
    refused = set(request["refused"])
    jobs.want(client, awaited, refused=refused)
    steps = {key: step for each in awaited for key, step in jobs.missing(each).items()}
    return {
        "number": request["number"],
        "updates": updates,
        "deferred": deferred,
        "waiting": any(not jobs.missing(each).keys() & refused for each in awaited),
        "jobs": [asdict(activity) for activity in jobs.activity(client)],
        "stopped": {key: steps[key].label for key in refused & steps.keys()},
    }


def content_of(drawn: Any) -> Captioned:
    return drawn if isinstance(drawn, Captioned) else Captioned(drawn)


def _stamp(reads: list[str], values: Mapping[str, Any]) -> str:
    return digest([values.get(name) for name in reads])


def _attempt(update: Callable[[PageRun], dict[str, Any]], run: PageRun) -> dict[str, Any]:
    """A panel that waits or fails keeps what it showed, marked as stale."""
    try:
        return update(run)
    except Pending:
        return {"kind": "stale"}
    except Exception as error:
        if not isinstance(error, InputError):
            log.exception("A panel of the %s page failed", run.page)
        run.trail.errors.append(explain(error))
        run.trail.reads.add(STORE)  # an upload or an import may be the cure
        return {"kind": "stale"}


def _panel_update(panel: Panel, run: PageRun) -> dict[str, Any]:
    drawn = content_of(panel.draw(run))
    content, update = drawn.content, {"caption": drawn.caption, "title": drawn.title}
    if isinstance(content, go.Figure):
        plain = themed(content, run.text("theme"), presenting=bool(run.text("present")))
        layout = plain["layout"]
        axes = [layout.get(axis, {}).get("title") for axis in ("xaxis", "yaxis")]
        layout.setdefault(
            "uirevision", digest([run.text("data"), (layout.get("meta") or {}).get("frame"), axes])
        )
        config: Any = CONFIG
        graph = dcc.Graph(
            f"graph-{panel.id}", figure=plain, config=config, responsive=True, style={"height": "100%"}
        )
        return {**update, "kind": "figure", "content": graph}
    if isinstance(content, Table) and content.rows.empty:
        content = empty(content.empty)
    if isinstance(content, Table):
        token = secrets.token_hex(8)
        TABLES.keep(token, content)
        table = {
            "columns": describe_columns(content),
            "count": len(content.rows),
            "select": content.select,
            "action": content.action,
            "also": content.also,
            "token": token,
        }
        shown = grid(panel.id, content, presenting=bool(run.text("present")))
        return {**update, "kind": "table", "content": shown, "table": table}
    return {**update, "kind": "hidden" if content is None else "html", "content": content}


def _control_update(adapt: Callable[[PageRun], Mapping[str, Adapted]], run: PageRun) -> dict[str, Any]:
    controls = {
        name: {**vars(each), "options": None if each.options is None else options(each.options)}
        for name, each in adapt(run).items()
    }
    return {"kind": "controls", "controls": controls}
