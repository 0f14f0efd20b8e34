"""The one figure template, and what turns a figure into safe, themed JSON."""

import html
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import plotly.graph_objects as go

from screenroom.components.shared.palette import BLUE, CATEGORIES, INK, THEMES

FONT = "Inter, -apple-system, BlinkMacSystemFont, 'Segoe UI', Roboto, 'Liberation Sans', sans-serif"
PRESENTING_SCALE = 1.45

CONFIG = {
    "showSendToCloud": False,
    "displaylogo": False,
    "modeBarButtonsToRemove": ["toImage", "zoomIn2d", "zoomOut2d", "resetScale2d"],
}

# Plotly reads HTML in any string. Only these keys are ours to mark up; all others are escaped.
_MARKUP = {"hovertemplate", "texttemplate", "meta", "bdata", "family"}


def figure(
    traces: Iterable[Any],
    *,
    click: str = "",
    click_value: str = "customdata",
    also: Mapping[str, Any] | None = None,
    lasso: str = "",
    zoom: str = "",
    frame: str = "",
    **layout: Any,
) -> go.Figure:
    """A figure whose gestures change the settings with the given names.

    A click sets `click` to the point's `customdata` (its first item, if several), `x` or `y`, and applies
    `also`; a trace overrides either with `meta={"click": ..., "also": ...}`. `lasso` and `zoom` receive JSON
    text, `{"frame": ..., "x": [...], "y": [...]}`: a polygon, or two ranges. `frame` names the coordinates,
    so that a region drawn on another layout can be ignored; the user's zoom lasts as long as it does.
    """
    gestures = {"click": click, "value": click_value, "also": also, "lasso": lasso, "zoom": zoom}
    return go.Figure(list(traces), {"template": {}, "meta": {**gestures, "frame": frame}, **layout})


def themed(drawn: go.Figure, theme: str = "light", *, presenting: bool = False) -> dict[str, Any]:
    colours = THEMES.get(theme, THEMES["light"])
    scale = PRESENTING_SCALE if presenting else 1
    plain = _as_text(drawn.to_dict(), colours["ink"])
    layout = plain["layout"]
    layout["template"] = _template(colours, scale)
    gestures = layout.get("meta") or {}
    if not gestures.get("lasso"):
        layout.setdefault("modebar", {})["remove"] = ["lasso2d", "select2d"]
    for trace in plain["data"]:
        marker = trace.get("marker", {})
        if isinstance(marker.get("size"), int | float):
            marker["size"] *= scale
    return plain


def _as_text(value: Any, ink: str) -> Any:
    if isinstance(value, str):
        return ink if value == INK else html.escape(value, quote=False).replace("\n", "<br>")
    if isinstance(value, dict):
        return {key: item if key in _MARKUP else _as_text(item, ink) for key, item in value.items()}
    if isinstance(value, np.ndarray) and value.dtype.kind in "OUT":
        return _as_text(value.tolist(), ink)
    if isinstance(value, list | tuple):
        return [_as_text(item, ink) for item in value]
    return value


def _template(colours: Mapping[str, str], scale: float) -> dict[str, Any]:
    size = 13 * scale
    axis = {
        "gridcolor": colours["grid"],
        "linecolor": colours["grid"],
        "zeroline": False,
        "automargin": True,
        "ticklabelstandoff": 3,
        "tickfont": {"color": colours["soft"], "size": size - 1},
        "title": {"standoff": 12, "font": {"color": colours["soft"], "size": size}},
    }
    colourbar = {"outlinewidth": 0, "thickness": 12, "title": {"side": "right"}}
    return {
        "layout": {
            "font": {"family": FONT, "size": size, "color": colours["ink"]},
            "paper_bgcolor": colours["paper"],
            "plot_bgcolor": colours["paper"],
            "colorway": CATEGORIES,
            "margin": {"l": 12, "r": 16, "t": 28, "b": 12},
            "xaxis": axis,
            "yaxis": axis,
            "legend": {"orientation": "h", "x": 0, "y": 1.01, "yanchor": "bottom", "itemsizing": "constant"},
            "hovermode": "closest",
            "hoverlabel": {
                "align": "left",
                "namelength": -1,
                "bgcolor": colours["paper"],
                "bordercolor": colours["soft"],
                "font": {"family": FONT, "size": size, "color": colours["ink"]},
            },
            "modebar": {
                "orientation": "v",
                "bgcolor": colours["paper"],
                "color": colours["soft"],
                "activecolor": BLUE,
            },
            "shapedefaults": {"line": {"color": colours["ink"], "width": 1.5}},
            "annotationdefaults": {"arrowcolor": colours["soft"]},
            "newselection": {"line": {"color": colours["ink"]}},
            "coloraxis": {"colorbar": colourbar},
        },
        "data": {
            "heatmap": [{"colorbar": colourbar}],
            "scatter": [{"marker": {"colorbar": colourbar}}],
            "scattergl": [{"marker": {"colorbar": colourbar}}],
            "bar": [{"marker": {"line": {"width": 0}}}],
        },
    }
