"""Tables that stay on the server: the browser asks for the rows that it shows."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import dash_ag_grid as dag
import numpy as np
import pandas as pd
from dash import html

from screenroom.components.shared.paging import as_text, is_number

BLOCK_ROWS = 100
LONGEST_CELL = 400
MOST_COLUMNS = 60


@dataclass(frozen=True)
class Table:
    """Sorted, filtered and exported in full by the framework."""

    rows: pd.DataFrame
    select: str = ""  # the setting that a click on a row changes
    action: str = ""  # or the page's action that it runs
    key: str = ""  # the column that gives that setting's value, or that action's argument
    also: Mapping[str, Any] = field(default_factory=dict)  # what else the click changes
    shown: Sequence[str] = ()  # the columns on screen, if not all; exports hold every column
    headers: Mapping[str, str] = field(default_factory=dict)
    help: Mapping[str, str] = field(default_factory=dict)
    formats: Mapping[str, str] = field(default_factory=dict)  # column: a format such as ".1%"
    wide: Sequence[str] = ()  # columns of sentences, which wrap to two lines
    mono: Sequence[str] = ()  # columns of sequences
    empty: str = "No rows."  # why there are none, and what to try

    @property
    def positions(self) -> list[int]:
        names = list(self.rows.columns)
        if not self.shown:
            return list(range(min(len(names), MOST_COLUMNS)))
        wanted = [self.shown[0], "decision", *self.shown[1:], "notes"]
        return [names.index(name) for name in dict.fromkeys(wanted) if name in names]

    def header(self, position: int) -> str:
        name = self.rows.columns[position]
        return self.headers.get(name, str(name))


def grid(panel: str, table: Table, *, presenting: bool) -> dag.AgGrid:
    """An empty grid. The browser gives it its columns and its source of rows."""
    row_height = round((52 if table.wide else 32) * (1.25 if presenting else 1))
    options = {
        # dash-ag-grid asks its own source for rows before ours replaces it, and that request never ends.
        "maxConcurrentDatasourceRequests": -1,
        "rowHeight": row_height,
        "cacheBlockSize": BLOCK_ROWS,
        "maxBlocksInCache": 20,
        "enableCellTextSelection": True,
        "tooltipShowDelay": 400,
        "animateRows": False,
        "suppressMovableColumns": True,
    }
    return dag.AgGrid(
        id=f"grid-{panel}-{row_height}",
        rowModelType="infinite",
        columnDefs=[],
        dashGridOptions=options,
        style={"height": "100%"},
    )


def describe_columns(table: Table) -> list[dict[str, Any]]:
    sample = block(table, np.arange(min(len(table.rows), 30)))
    columns = []
    for position in table.positions:
        name = table.rows.columns[position]
        columns.append(
            {
                "id": str(position),
                "header": table.header(position),
                "help": table.help.get(name, ""),
                "number": is_number(table.rows.iloc[:, position]),
                "wide": name in table.wide,
                "mono": name in table.mono,
                "letters": max((len(row[str(position)]) for row in sample), default=0),
            }
        )
    return columns


def block(table: Table, rows: np.ndarray) -> list[dict[str, str]]:
    """These rows as text, by column position, with the value that a click on each selects."""
    part = table.rows.iloc[rows]
    columns = {}
    for position in table.positions:
        column = part.iloc[:, position]
        spec = table.formats.get(part.columns[position], "")
        texts = (number(value, spec) for value in column) if is_number(column) else map(as_text, column)
        columns[str(position)] = [t if len(t) <= LONGEST_CELL else t[:LONGEST_CELL] + "…" for t in texts]
    if table.key:
        columns["key"] = [as_text(value) for value in part[table.key]]
    return [dict(zip(columns, values, strict=True)) for values in zip(*columns.values(), strict=True)]


def number(value: Any, spec: str = "") -> str:
    """Three significant figures, unless the number is whole or large, or `spec` says otherwise."""
    if pd.isna(value):
        return ""
    if spec:
        return format(value, spec)
    if math.isfinite(value) and (100 <= abs(value) < 1e15 or (value == int(value) and abs(value) < 100)):
        return f"{value:,.0f}" if abs(value) >= 10_000 else f"{value:.0f}"
    return f"{value:.3g}"


def static_table(table: Table, most_rows: int = 25) -> html.Div:
    """The first rows as plain HTML: for a report, or a few rows inside a card."""
    if table.rows.empty:
        return html.Div(table.empty, className="empty")
    positions = table.positions
    classes = [
        "number"
        if is_number(table.rows.iloc[:, p])
        else "mono"
        if table.rows.columns[p] in table.mono
        else ""
        for p in positions
    ]
    head = html.Tr([html.Th(table.header(p), className=c) for p, c in zip(positions, classes, strict=True)])
    body = [
        html.Tr([html.Td(row[str(p)], className=c) for p, c in zip(positions, classes, strict=True)])
        for row in block(table, np.arange(min(len(table.rows), most_rows)))
    ]
    rest = f"The first {most_rows} of {len(table.rows):,} rows." if len(table.rows) > most_rows else None
    return html.Div(
        [
            html.Table([html.Thead(head), html.Tbody(body)], className="plain"),
            rest and html.P(rest, className="soft"),
        ],
        className="scroll",
    )
