from dash import dcc, html

from screenroom.components.shared.plain import place_for_one, plain


def test_dash_is_given_only_what_it_must_watch_and_each_keeps_its_place():
    layout = html.Div([html.Label(["Rate", dcc.Input(id="rate")]), None, place_for_one("grid")], id="page")
    props = plain(layout)["props"]
    assert [child["props"]["id"] for child in props["children"]] == ["rate", "grid"]
    label = {"type": "Label", "props": {"children": ["Rate", {"gap": 0}]}}
    assert props["tree"] == {"type": "Div", "props": {"id": "page", "children": [label, None, {"gap": 1}]}}
