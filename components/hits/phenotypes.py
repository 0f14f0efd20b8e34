"""What guides do to features: the heat map, the table, and one guide's bars and look-alikes."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from screenroom.components.hits.effects import OPEN_CARD
from screenroom.components.shared.figures import figure
from screenroom.components.shared.palette import BLUE, FAINT, INK, RED
from screenroom.components.shared.tables import Table

DIVERGING = [[0, BLUE], [0.5, "#f4f4f2"], [1, RED]]
LONGEST_LABEL = 28
ALIKE = 0.7  # a similarity below this is drawn faint
CARD_AXIS = {"tickfont": {"size": 13}}  # also when presenting, as a card already fills the screen
HELP = {
    "effect": "How far a cell with this guide lies from an ordinary one, in standard deviations of a cell.",
    "q": "The share of false lines expected among those with a q this small.",
    "also": "Features that go with this one from cell to cell, and are not listed apart.",
}


def phenotypes_table(lines: pd.DataFrame, level: str) -> Table:
    return Table(
        lines,
        select="guide",
        key=level,
        also=OPEN_CARD,
        shown=[level, "feature", "effect", "q", "also"],
        headers={"effect": "effect (SD)", "also": "correlated features"},
        help=HELP,
        formats={"effect": "+.2f", "q": ".2g"},
        empty=f"No {level} changes a feature at this false-discovery rate.",
    )


def heat_map(effects: pd.DataFrame) -> go.Figure:
    """`effects` is (hits, features), in the order to be shown."""
    reach = float(np.abs(effects.to_numpy()).max())
    heat = {
        "type": "heatmap",
        "z": effects.to_numpy().T,
        "x": effects.index.tolist(),
        "y": effects.columns.tolist(),
        "zmin": -reach,
        "zmax": reach,
        "colorscale": DIVERGING,
        "colorbar": {"title": {"text": "Effect (SD)"}},
        "xgap": 1,
        "ygap": 1,
        "hovertemplate": "<b>%{x}</b><br>%{y}<br>%{z:+.2f} SD<extra></extra>",
    }
    axis = {"type": "category", "showgrid": False, "tickfont": {"size": 12}, "ticks": ""}
    features = effects.columns.tolist()
    return figure(
        [heat],
        click="guide",
        click_value="x",
        also=OPEN_CARD,
        xaxis={**axis, "side": "top", "tickangle": -40, "dtick": 1},
        yaxis={
            **axis,
            "autorange": "reversed",
            "tickvals": features,
            "ticktext": list(map(_short, features)),
        },
        margin={"t": 8},
    )


def feature_bars(lines: pd.DataFrame, fdr: float, chosen: str) -> go.Figure:
    """One guide's lines, strongest at the top. A click chooses the feature that the card is about."""
    folded = [f" (+{also.count(', ') + 1})" if also else "" for also in lines["also"]]
    colours = np.where(lines["q"] > fdr, FAINT, np.where(lines["effect"] > 0, RED, BLUE))
    also = ["\nwith " + _short(each, 4 * LONGEST_LABEL) if each else "" for each in lines["also"]]
    labels = [_short(name) + more for name, more in zip(lines["feature"], folded, strict=True)]
    return _bars(
        labels,
        lines["effect"],
        [f"{effect:+.1f}, q {q:.1g}" for effect, q in zip(lines["effect"], lines["q"], strict=True)],
        marker={
            "color": colours,
            "line": {"color": INK, "width": 2 * (lines["feature"] == chosen).to_numpy()},
        },
        customdata=list(zip(lines["feature"], also, lines["q"], strict=True)),
        hovertemplate="<b>%{customdata[0]}</b> %{x:+.2f} SD, q %{customdata[2]:.2~g}"
        "%{customdata[1]}<extra></extra>",
        meta={"click": "readout"},
    )


def look_alike_bars(similarity: pd.Series) -> go.Figure:
    return _bars(
        list(map(_short, similarity.index)),
        similarity,
        [f"{each:.2f}" for each in similarity],
        marker={"color": np.where(similarity >= ALIKE, BLUE, FAINT)},
        customdata=similarity.index.tolist(),
        hovertemplate="<b>%{customdata}</b><br>similarity %{x:.2f}; 1 is the same look<extra></extra>",
        meta={"click": "guide", "also": OPEN_CARD},
    )


def _bars(labels: list[str], values: pd.Series, notes: list[str], **trace: object) -> go.Figure:
    """Bars across, each with a label on the left and a note on the right."""
    rows = list(range(len(labels)))
    axis = {
        **CARD_AXIS,
        "tickvals": rows,
        "range": [max(len(rows), 4) - 0.5, -0.5],
        "showgrid": False,
        "fixedrange": True,
    }
    return figure(
        [
            {"type": "bar", "orientation": "h", "x": values.to_numpy(), "y": rows, **trace},
            {"type": "scatter", "yaxis": "y2", "x": [], "y": []},  # an axis is drawn only if it has a trace
        ],
        xaxis={"zeroline": True, "zerolinecolor": INK, "fixedrange": True, "visible": False},
        yaxis={**axis, "ticktext": labels},
        yaxis2={**axis, "ticktext": notes, "overlaying": "y", "side": "right"},
        showlegend=False,
        margin={"t": 2, "b": 2, "l": 2},
    )


def _short(text: str, longest: int = LONGEST_LABEL) -> str:
    """Both ends of a feature's name tell it from its neighbours."""
    return text if len(text) <= longest else f"{text[: longest // 2 - 1]}…{text[-longest // 2 :]}"
