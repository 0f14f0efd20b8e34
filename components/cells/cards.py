"""The Cells page's headline numbers, and its cards about one cell, well or guide."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd
from dash import html

from screenroom.components.shared.tables import Table, static_table
from screenroom.components.shared.widgets import change_button, facts, notice, row, stat, stats
from screenroom.core.guides.calls.evidence import Calls
from screenroom.core.guides.outputs import precision_label

EVIDENCE_HELP = {
    "guide": "The call. Non_annotated means that the cell gets none.",
    "probability": "That the cell carries its likeliest guide.",
    "affirm": "That guide's share of the evidence that reaches the cell.",
    "eliminate": "The other guides' share of it.",
    "reach": "How much evidence reaches the cell from anchors; 1 is typical.",
    "quadrant": "Support (affirm × reach) against competition (eliminate × reach).",
    "reason": "Why the cell is not called.",
}


def call_stats(calls: Calls, decision: float, method: str, delivered: float | None) -> list[html.Div]:
    cells, abstentions = len(calls.reason), calls.abstentions()
    called = cells - sum(abstentions.values())
    if not called:
        outlook = "no cell is called"
    elif delivered is not None:
        outlook = f"{delivered:.1%} against the true guides"
    elif method == "assign":
        outlook = f"about {called * (1 - calls.expected_precision):,.0f} calls wrong"
    else:
        outlook = "not calibrated"
    reasons = [f"{n:,}: {reason}" if len(abstentions) > 1 else reason for reason, n in abstentions.items()]
    return [
        stat(
            f"{called:,}",
            "Cells called",
            f"{called / cells:.0%} of {cells:,}, at probability ≥ {decision:.3g}",
        ),
        stat(
            f"{calls.expected_precision:.1%}" if called else "–",
            precision_label(method),
            outlook,
        ),
        stat(f"{cells - called:,}", "Not called", " · ".join(reasons)),
    ]


def hit_stat(hits: pd.DataFrame, tested: int, fdr: float) -> html.Div:
    up = int((hits["effect"] > 0).sum())
    detail = f"{up:,} up, {len(hits) - up:,} down, of {tested:,} tested" if tested else "none could be tested"
    return stat(f"{len(hits):,}", f"Guides at q ≤ {fdr:g}", detail)


def headline(numbers: Sequence[html.Div], cautions: Sequence[str]) -> html.Div:
    warning = notice(" ".join(cautions), tone="warn") if cautions else None
    return html.Div([stats(*numbers), warning], className="stack")


def focus_bar(chips: Mapping[str, str], count: int, cleared: Mapping[str, Any]) -> html.Div:
    """`chips` is setting: words. Pressing one clears it."""
    buttons = [
        change_button(f"{words} ×", {name: None}, look="chip on", help="Clear")
        for name, words in chips.items()
    ]
    everything = change_button("Clear all", cleared, look="quiet")
    return row(html.Strong(f"{count:,} cells in focus"), *buttons, everything)


def cell_card(about: Mapping[str, str], candidates: pd.DataFrame, neighbours: pd.DataFrame) -> html.Div:
    """`neighbours` has the `cell`, its `name`, its `call` and whether the graph has `joined` the two."""
    guides = Table(
        candidates,
        headers={"prior": "reads", "evidence": "looks"},
        formats={"prior": ".0%", "probability": ".1%", "affirm": ".2f", "evidence": ".2f"},
        empty="Its well has no reads, so it has no candidates.",
    )
    links = [
        change_button(
            each.call, {"cell": each.cell}, look="chip" if each.joined else "chip cells-apart", help=each.name
        )
        for each in neighbours.itertuples()
    ]
    parts = [
        html.Div([facts(about), change_button("Close", {"cell": None}, look="quiet")], className="spread"),
        html.H3("Candidates: reads × looks = probability"),
        static_table(guides, most_rows=50),
        html.H3("Nearest cells' calls (dashed: no edge)"),
        row(*links),
    ]
    return html.Div(parts, className="stack cells-card")


def well_card(about: Mapping[str, str], shares: pd.DataFrame, buttons: Sequence[html.Button]) -> html.Div:
    formats = dict.fromkeys(["sequenced", "assigned", "called"], ".0%")
    table = Table(
        shares, shown=["guide", *formats], formats=formats, empty="No guide has enough of its reads."
    )
    return html.Div([facts(about), static_table(table), row(*buttons)], className="stack cells-card")
