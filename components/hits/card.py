"""A guide's or gene's card: its heading and verdict, and the figures behind them."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from dash import html

from screenroom.components.hits.effects import OPEN_CARD
from screenroom.components.hits.phenotypes import CARD_AXIS
from screenroom.components.shared.figures import figure
from screenroom.components.shared.palette import BLUE, FAINT, GREEN, GREY, INK, RED
from screenroom.components.shared.widgets import badge, change_button, empty, notice, row
from screenroom.core.guides.hits.card import SCORE, Card, Readout
from screenroom.core.plural import counted

OPEN_WELL = {"tab": "plates"}
MOST_WELLS = 300  # of each kind in a figure
HITS_OFFERED = 30
TONES = {"firm": "good", "fragile": "warn", "none": "info"}
CONTROL_LANE = -0.06  # of the axis: controls without the guide stand apart, or they would hide the library
SMALL: dict[str, Any] = {"margin": {"t": 6, "l": 4, "r": 8, "b": 4}, "showlegend": False}
ZERO = {**CARD_AXIS, "zeroline": True, "zerolinecolor": INK, "rangemode": "tozero", "nticks": 5}


def heading(
    about: Card, description: str, verdict: tuple[str, str], failures: Sequence[str], hits: list[str] | None
) -> html.Div:
    """`hits` are those that Previous and Next step through; without them there are no buttons."""
    sentence, strength = verdict
    facts = [counted(about.wells, "well")]
    if about.level == "gene":
        facts.insert(0, f"gene, {counted(len(about.guides), 'guide')}")
    title = [
        html.H2(about.name),
        badge("non-targeting", "info") if about.non_targeting else None,
        None if about.gene == about.name else _card_button(f"gene {about.gene}", about.gene, look="chip"),
        html.Span(" · ".join(filter(None, [*facts, description])), className="soft", title=description),
    ]
    return html.Div(
        [
            html.Div([row(*title), None if hits is None else _steps(about, hits)], className="spread"),
            notice(
                html.Strong(sentence),
                *(html.P(each, className="hit-failure") for each in failures),
                tone="warn" if failures else TONES[strength],
            ),
        ],
        className="hit-heading",
    )


def choice_of_hits(hits: list[str]) -> html.Div:
    """What stands in for a card while no guide is in focus."""
    if not hits:
        return empty(
            "No guide is in focus, and none is a hit.", "Choose any under Focus, or on the Guides tab."
        )
    start = _card_button("Start with the first hit →", hits[0], look="primary", key="ArrowRight")
    chips = (_card_button(name, name, look="chip") for name in hits[:HITS_OFFERED])
    return empty("A card shows why a guide or gene is a hit.", row(start, *chips))


def _steps(about: Card, hits: list[str]) -> html.Div:
    place = hits.index(about.name) if about.name in hits else None
    items: list[Any] = [
        html.Span("not a hit" if place is None else f"hit {place + 1:,} of {len(hits):,}", className="soft")
    ]
    if about.readout and about.readout.label != SCORE and about.score_q >= 0:
        items.insert(0, change_button("Show the score", {"readout": SCORE}, look="chip"))
    if hits and hits != [about.name]:
        before, after = (-1, 0) if place is None else (place - 1, (place + 1) % len(hits))
        items.append(_card_button("← Previous", hits[before], key="ArrowLeft"))
        items.append(_card_button("Next →", hits[after], key="ArrowRight"))
    return row(*items, change_button("Close", {"tab": "guides"}, look="quiet"))


def _card_button(label: str, name: str, **options: str) -> html.Button:
    return change_button(label, {"guide": name, **OPEN_CARD}, **options)


def wells_figure(found: Readout) -> go.Figure:
    """Each well's readout against the share, with the fit. Wells without the guide stand at 0."""
    wells = found.wells
    holds, colour = wells["share"] > 0, _colour(found)
    kinds = (
        ("without it", wells["used"] & ~holds, {"color": FAINT, "size": 5}),
        ("control", wells["control"], {"color": GREEN, "size": 6, "symbol": "diamond", "opacity": 0.6}),
        (
            "left out",
            ~wells["used"] & ~wells["control"] & holds,
            {"color": GREY, "size": 7, "symbol": "x-thin-open"},
        ),
        ("with it", wells["used"] & holds, {"color": colour, "size": 8, "opacity": 0.85}),
    )
    reach = wells["share"][wells["used"]].max()
    ends = [found.baseline + reach * slope for slope in (found.low, found.effect, found.high)]
    plain = {"type": "scatter", "mode": "lines", "hoverinfo": "skip", "showlegend": False}
    band = {"x": [0, reach, reach], "y": [found.baseline, *ends[::2]], "fill": "toself", "fillcolor": colour}
    traces: list[dict[str, Any]] = [
        {**plain, **band, "opacity": 0.15, "line": {"width": 0}},
        {**plain, "x": [0, reach], "y": [found.baseline, ends[1]], "line": {"color": colour, "width": 2}},
    ]
    wells = wells.assign(
        x=wells["share"].mask(wells["control"] & ~holds, CONTROL_LANE * wells["share"].max())
    )
    for name, rows, marker in kinds:
        shown = _thinned(wells[rows], "value")
        traces.append(
            {
                "type": "scatter",
                "mode": "markers",
                "name": name,
                "x": shown["x"].to_numpy(),
                "y": shown["value"].to_numpy(),
                "customdata": shown[["share", "cells"]].reset_index().to_numpy(object),
                "marker": marker,
                "hovertemplate": "<b>%{customdata[0]}</b><br>%{y:.3~g} at a share of %{customdata[1]:.0%}, "
                "%{customdata[2]} cells<extra></extra>",
            }
        )
    return figure(
        traces,
        click="well",
        also=OPEN_WELL,
        frame=f"{found.label} {found.effect}",  # a zoom does not outlast its guide
        xaxis={**CARD_AXIS, "tickformat": ".0%", "nticks": 6},
        yaxis={**CARD_AXIS, "nticks": 6},
        margin={**SMALL["margin"], "t": 22},
        legend={"traceorder": "reversed", "font": {"size": 12}, "itemwidth": 30},
    )


def plates_figure(found: Readout) -> go.Figure:
    overall = pd.DataFrame([[found.effect, found.low, found.high]], ["all"], found.guides.columns)
    plates = found.plates.rename(index=lambda plate: f"{plate} ({found.plates.at[plate, 'wells']})")
    colours = [INK, *np.where(plates["holds"], _colour(found), GREY)]
    return _forest(pd.concat([overall, plates]), colours)


def guides_figure(found: Readout, chosen: str) -> go.Figure:
    guides = found.guides
    colours = np.select([guides["effect_low"] > 0, guides["effect_high"] < 0], [RED, BLUE], GREY).tolist()
    symbols = np.where(guides.index == chosen, "square", "circle").tolist()
    return _forest(guides, colours, symbols, click="guide")


def left_out_figure(found: Readout) -> go.Figure:
    """The effect without each well, the wells that it owes most to first."""
    wells = _thinned(found.without, "effect").sort_values("effect", ascending=found.effect > 0)
    traces = [
        {
            "type": "scatter",
            "mode": "markers",
            "x": np.flatnonzero(rows),
            "y": wells["effect"][rows].to_numpy(),
            "error_y": _whiskers(wells[rows], colour, 1),
            "customdata": wells.index[rows].tolist(),
            "marker": {"color": colour, "size": 6},
            "hovertemplate": "%{y:+.2~g} without <b>%{customdata}</b><extra></extra>",
        }
        for rows, colour in ((wells["holds"], _colour(found)), (~wells["holds"], GREY))
    ]
    overall = {"type": "line", "xref": "paper", "x0": 0, "x1": 1, "y0": found.effect, "y1": found.effect}
    return figure(
        traces,
        click="well",
        also=OPEN_WELL,
        xaxis={"visible": False, "fixedrange": True},
        yaxis={**ZERO, "fixedrange": True},
        shapes=[{**overall, "line": {"dash": "dot", "width": 1}}],
        **SMALL,
    )


def _forest(
    rows: pd.DataFrame, colours: list[str], symbols: list[str] | str = "circle", click: str = ""
) -> go.Figure:
    """A row of `INTERVAL` on each line."""
    trace = {
        "type": "scatter",
        "mode": "markers",
        "x": rows["effect"].to_numpy(),
        "y": rows.index.tolist(),
        "error_x": _whiskers(rows, GREY, 2),
        "customdata": rows[["effect_low", "effect_high"]].to_numpy(),
        "marker": {"color": colours, "symbol": symbols, "size": 10},
        "hovertemplate": "<b>%{y}</b><br>%{x:+.2~g} (%{customdata[0]:+.2~g} to %{customdata[1]:+.2~g})"
        "<extra></extra>",
    }
    return figure(
        [trace],
        click=click,
        click_value="y",
        xaxis={**ZERO, "fixedrange": True, "tickangle": 0},
        yaxis={
            **CARD_AXIS,
            "type": "category",
            "range": [len(rows) - 0.5, -0.5],
            "showgrid": False,
            "fixedrange": True,
        },
        **SMALL,
    )


def _whiskers(rows: pd.DataFrame, colour: str, thickness: float) -> dict[str, Any]:
    margin = (rows["effect_high"] - rows["effect"]).to_numpy()
    return {"array": margin, "color": colour, "thickness": thickness, "width": 0}


def _colour(found: Readout) -> str:
    return RED if found.effect > 0 else BLUE


def _thinned(wells: pd.DataFrame, by: str) -> pd.DataFrame:
    """At most `MOST_WELLS`, evenly through the order of `by` and with both its ends."""
    if len(wells) <= MOST_WELLS:
        return wells
    return wells.sort_values(by).iloc[np.linspace(0, len(wells) - 1, MOST_WELLS).round().astype(int)]
