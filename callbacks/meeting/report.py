"""A page's report, the same from the browser and from a command."""

from datetime import datetime
from typing import Any

from dash import html

from screenroom import __version__
from screenroom.callbacks.framework.drawing import content_of
from screenroom.components.shared.page import Page
from screenroom.components.shared.report import document, panel_section, section
from screenroom.components.shared.review import decisions_in_full, setting_value
from screenroom.components.shared.widgets import facts
from screenroom.core.analyses import ANALYSES
from screenroom.core.engine.settings import describe
from screenroom.core.workspace.datasets import Dataset
from screenroom.core.workspace.reviews.reproduce import command_line


def build_report(page: Page, run: Any, dataset: Dataset, review: str = "") -> str:
    """`run` is any `Run` that waits for its results."""
    pipeline = ANALYSES[page.name].pipeline
    summary = pipeline.summary(run)
    title = review or f"{page.title}: {dataset.name}"
    made = f"{page.title} · {dataset.name} · {datetime.now():%Y-%m-%d %H:%M} · Screenroom {__version__}"
    panels = [panel_section(panel, content_of(panel.draw(run))) for panel in page.panels() if panel.report]
    reading = run.result(run.data).reading
    inputs = [html.Li(f"{s.name} ({s.role}), SHA-256 {s.sha256}") for s in dataset.sources]
    inputs += [html.Li(note) for note in reading.notes]
    inputs += [html.Li(f"{rows:,} rows set aside: {reason}") for reason, rows in reading.set_aside.items()]
    settings = {
        each.label: setting_value(getattr(run.settings(group), each.name))
        for group in pipeline.COMMAND_SETTINGS
        for each in describe(group)
    }
    parts = [
        html.H1(title),
        html.P(made, className="soft"),
        section("Thresholds and results", facts(summary)),
        section("Decisions", decisions_in_full(run.notes())),
        *panels,
        section("Methods", html.P(pipeline.methods(run))),
        section("Inputs", html.Ul(inputs) if dataset.sources else html.P("Simulated by Screenroom.")),
        section("Settings", facts(settings)),
        section("To reproduce", html.Pre(command_line(dataset, run.state))),
    ]
    return document(title, parts)
