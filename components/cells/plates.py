"""The screen well by well and guide by guide: the volcano plot, the plates and their tables."""

import math
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from screenroom.components.shared.figures import figure
from screenroom.components.shared.palette import BLUE, GREY, INK, RED, SEQUENTIAL
from screenroom.components.shared.tables import Table
from screenroom.core.guides.screen.controls import row_letters

LABELLED_HITS = 5
WIDTH_TO_HEIGHT = 2  # of the space for the plates

EFFECT_HELP = {
    "wells": "Tested wells that hold it. Control wells and tiny wells do not count.",
    "cells": "Cells expected to carry it in those wells, from its share of the reads.",
    "effect": "How far a well's mean score moves as its share goes from 0 to 100%.",
    "p": "The chance of so large an effect, in either direction, if wells were shuffled.",
    "q": "The share of false hits expected if this row and all above it are called hits.",
}
WELL_HEADERS = {"dropped_guides": "guides dropped", "dropped_share": "reads dropped", "guides": "guides kept"}


def effects_table(effects: pd.DataFrame, level: str) -> Table:
    return Table(
        effects,
        select="guide",
        key=level,
        shown=[level, "effect", "q", "p", *effects.columns],
        help=EFFECT_HELP,
        formats={"effect": "+.3g", "p": ".2g", "q": ".2g"},
        empty="No well has reads for any guide. Open the count files, or lower the smallest share of reads.",
    )


def wells_table(wells: pd.DataFrame) -> Table:
    return Table(
        wells,
        select="well",
        key="well",
        shown=[
            "well",
            "cells",
            "score",
            "guides",
            "dropped_share",
            "dropped_guides",
            "reads",
            "control",
            "tested",
        ],
        headers=WELL_HEADERS,
        formats={"dropped_share": ".0%"},
    )


def volcano(effects: pd.DataFrame, level: str, fdr: float, in_focus: np.ndarray) -> go.Figure:
    tested = effects.assign(height=-np.log10(effects["p"]), in_focus=in_focus).dropna(subset="p")
    hit = tested["q"] <= fdr
    kinds = (
        ("not significant", ~hit, GREY, 7),
        ("raises the score", hit & (tested["effect"] > 0), RED, 10),
        ("lowers the score", hit & (tested["effect"] < 0), BLUE, 10),
    )
    traces: list[dict[str, Any]] = [
        {
            "type": "scattergl" if len(tested) > 3000 else "scatter",
            "mode": "markers",
            "name": name,
            "x": tested["effect"][rows].to_numpy(),
            "y": tested["height"][rows].to_numpy(),
            "customdata": tested.loc[rows, [level, "q", "wells"]].to_numpy(object),
            "marker": {"color": colour, "size": size, "opacity": 0.8},
            "hovertemplate": "<b>%{customdata[0]}</b><br>effect %{x:+.3~g}, q %{customdata[1]:.2~g}, "
            "%{customdata[2]} wells<extra></extra>",
        }
        for name, rows, colour, size in kinds
    ]
    chosen = tested[tested["in_focus"]]
    traces.append(_rings(chosen["effect"], chosen["height"], "circle-open", 17))
    top = max(tested["height"].max() * 1.25, 3)
    line = -math.log10(fdr * max(hit.sum(), 1) / len(tested))  # where Benjamini-Hochberg cuts
    cut = {"type": "line", "xref": "paper", "x0": 0, "x1": 1, "y0": line, "y1": line}
    note = {
        "text": f"q = {fdr:g}",
        "xref": "paper",
        "x": 0,
        "y": line,
        "xanchor": "left",
        "yanchor": "bottom",
        "showarrow": False,
    }
    return figure(
        traces,
        click="guide",
        xaxis={"title": {"text": "Effect on the score"}, "zeroline": True, "zerolinecolor": GREY},
        yaxis={"title": {"text": "−log₁₀ p"}, "range": [-0.03 * top, max(top, 1.15 * line)]},
        shapes=[{**cut, "line": {"dash": "dash", "width": 1, "color": GREY}}],
        annotations=[note, *_labels(chosen if len(chosen) else tested[hit], level, tested)],
    )


def _labels(rows: pd.DataFrame, level: str, tested: pd.DataFrame) -> list[dict[str, Any]]:
    """Names for the strongest rows, each in the first place above or below it that no other name has."""
    width, height = np.ptp(tested["effect"]) or 1, tested["height"].max() or 1
    placed: list[dict[str, Any]] = []
    for name, x, y in rows[[level, "effect", "height"]].head(LABELLED_HITS).itertuples(index=False):
        room = width * (0.05 + 0.025 * len(name))
        for place in y + height * np.array([0.08, 0.16, -0.08, -0.16]):
            if all(abs(x - each["x"]) > room or abs(place - each["ay"]) > 0.07 * height for each in placed):
                arrow = {"ax": 0, "ay": place, "ayref": "y", "arrowhead": 0, "arrowwidth": 1, "standoff": 5}
                placed.append({"text": name, "x": x, "y": y, **arrow})
                break
    return placed


def plates_figure(
    layout: pd.DataFrame, values: np.ndarray, title: str, *, is_share: bool, chosen: str
) -> go.Figure:
    """Every plate on one pair of axes. `layout` has `plate`, `row`, `column` and `control` for each well."""
    plate, plates = pd.factorize(layout["plate"])
    row, column = _positions(layout, plate)
    rows, columns = int(row.max()), int(column.max())
    high, wide = rows + max(2, rows // 5), columns + max(1, columns // 12)
    across = min(
        range(1, len(plates) + 1),
        key=lambda n: max(n * wide / WIDTH_TO_HEIGHT, math.ceil(len(plates) / n) * high),
    )
    down = math.ceil(len(plates) / across)
    x, y = plate % across * wide + column - 1, plate // across * high + row - 1
    colour = np.full((y.max() + 1, x.max() + 1), np.nan, np.float32)
    names = np.full(colour.shape, "", object)
    colour[y, x], names[y, x] = values, layout.index
    spec = ".0%" if is_share else ".3~g"
    gap = 1 if colour.shape[1] < 80 else 0
    heat = {
        "type": "heatmap",
        "z": colour,
        "customdata": names,
        "colorscale": SEQUENTIAL,
        "colorbar": {"title": {"text": title}, "tickformat": spec, "len": 0.8},
        "xgap": gap,
        "ygap": gap,
        "hoverongaps": False,
        "hovertemplate": f"<b>%{{customdata}}</b><br>%{{z:{spec}}}<extra></extra>",
    }
    control, focus = layout["control"].to_numpy(), layout.index == chosen
    dot = {"color": "white", "size": 5 if rows * down <= 16 else 3, "line": {"color": "black", "width": 0.5}}
    dots = {**_rings(x[control], y[control], "", 0), "marker": dot}
    titles = [
        {"text": name, "x": n % across * wide - 0.5, "y": n // across * high - 0.5}
        | {"xanchor": "left", "yanchor": "bottom", "showarrow": False}
        for n, name in enumerate(plates)
    ]
    plain = {"showgrid": False, "constrain": "domain", "fixedrange": True}
    x_ticks = _ticks(across, wide, columns, str)
    y_ticks = _ticks(down, high, rows, row_letters)
    return figure(
        [heat, dots, _rings(x[focus], y[focus], "circle-open", 22)],
        click="well",
        xaxis={**plain, **x_ticks, "range": [-0.5, x.max() + 0.5], "tickangle": 0},
        yaxis={**plain, **y_ticks, "range": [y.max() + 0.5, rows - high - 0.5], "scaleanchor": "x"},
        annotations=titles,
        margin={"t": 8},
    )


def _positions(layout: pd.DataFrame, plate: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Rows and columns from 1. Wells whose names give none are laid out in reading order."""
    row, column = layout["row"].to_numpy(int), layout["column"].to_numpy(int)
    if (row > 0).all() and (column > 0).all():
        return row, column
    order = layout.groupby(plate).cumcount().to_numpy()
    row, column = np.divmod(order, math.ceil(math.sqrt(1.5 * (order.max() + 1))))
    return row + 1, column + 1


def _ticks(plates: int, stride: int, length: int, name: Any) -> dict[str, list[Any]]:
    positions = range(0, length, math.ceil(plates * length / 20))
    return {
        "tickvals": [n * stride + each for n in range(plates) for each in positions],
        "ticktext": [name(each + 1) for each in positions] * plates,
    }


def _rings(x: Any, y: Any, symbol: str, size: int) -> dict[str, Any]:
    return {
        "type": "scatter",
        "mode": "markers",
        "x": np.asarray(x),
        "y": np.asarray(y),
        "marker": {"symbol": symbol, "size": size, "color": INK, "line": {"width": 2}},
        "hoverinfo": "skip",
        "showlegend": False,
    }
