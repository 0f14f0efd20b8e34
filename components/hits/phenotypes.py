"""What guides do to features: the heat map and the table."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from screenroom.components.hits.effects import OPEN_CARD
from screenroom.components.shared.figures import figure
from screenroom.components.shared.palette import BLUE, RED
from screenroom.components.shared.tables import Table

DIVERGING = [[0, BLUE], [0.5, "#f4f4f2"], [1, RED]]
LONGEST_LABEL = 40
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


def _short(feature: str) -> str:
    """Both ends of a feature's name tell it from its neighbours."""
    half = LONGEST_LABEL // 2
    return feature if len(feature) <= LONGEST_LABEL else f"{feature[:half]}…{feature[-half:]}"
