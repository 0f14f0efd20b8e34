import numpy as np
import pandas as pd
import plotly.graph_objects as go
import pytest

from screenroom.components.shared.figures import figure, themed
from screenroom.components.shared.paging import row_order
from screenroom.components.shared.tables import Table, block

TABLE = pd.DataFrame(
    {
        "gene": ["b(1", "A", None, "ab"],
        "q": [0.5, np.nan, 0.01, 0.01],
        "call": pd.Categorical(["z", "y", "z", None], categories=["z", "y"]),
        "flagged": [True, False, False, True],
        "genes": [["g1", "g2"], [], ["g3"], ["g2"]],
    },
    index=[9, 9, 3, 1],
)


@pytest.mark.parametrize(
    ("column", "condition", "rows"),
    [
        (0, {"type": "contains", "filter": "B("}, [0]),
        (0, {"type": "notContains", "filter": "a"}, [0, 2]),
        (0, {"type": "startsWith", "filter": "a"}, [1, 3]),
        (0, {"type": "blank"}, [2]),
        (1, {"type": "lessThanOrEqual", "filter": 0.01}, [2, 3]),
        (1, {"type": "notEqual", "filter": 0.01}, [0]),
        (1, {"type": "inRange", "filter": 0.1, "filterTo": 1}, [0]),
        (1, {"operator": "OR", "conditions": [{"type": "blank"}, {"type": "equals", "filter": 0.5}]}, [0, 1]),
        (2, {"type": "notBlank"}, [0, 1, 2]),
        (3, {"type": "equals", "filter": "yes"}, [0, 3]),
        (4, {"type": "contains", "filter": "g2"}, [0, 3]),
    ],
)
def test_filters(column, condition, rows):
    assert row_order(TABLE, {str(column): condition}, []).tolist() == rows


def test_sorting_puts_gaps_last_and_breaks_ties_by_the_next_column():
    sorts = [{"colId": "1", "sort": "asc"}, {"colId": "3", "sort": "desc"}]
    assert row_order(TABLE, {}, sorts).tolist() == [3, 2, 0, 1]
    assert row_order(TABLE, {}, [{"colId": "2", "sort": "asc"}]).tolist() == [1, 0, 2, 3]


def test_rows_reach_the_browser_as_text():
    rows = block(Table(TABLE, key="gene", formats={"q": ".0%"}), np.array([0]))
    assert rows == [{"0": "b(1", "1": "50%", "2": "z", "3": "yes", "4": "g1, g2", "key": "b(1"}]


def test_names_in_a_figure_stay_text():
    name = '<a href="x">R&D</a>'
    trace = go.Bar(x=np.array([name]), y=[1], name=name, customdata=[[name]], hovertemplate="<b>%{x}</b>")
    plain = themed(figure([trace], xaxis_title=name))
    (bar,), escaped = plain["data"], '&lt;a href="x"&gt;R&amp;D&lt;/a&gt;'
    assert {bar["x"][0], bar["name"], bar["customdata"][0][0], plain["layout"]["xaxis"]["title"]["text"]} == {
        escaped
    }
    assert bar["hovertemplate"] == "<b>%{x}</b>"
