"""A layout of which Dash watches only the controls and grids. `assets/contents.js` draws the rest.

Dash asks every component that it watches about every change, so a page of a thousand would answer slowly.
"""

from typing import Any

from dash.development.base_component import Component


def plain(layout: Component) -> Any:
    """One component, whose `tree` is the layout's HTML with a numbered gap for each of its `children`."""
    watched: list[Any] = []

    def described(node: Any) -> Any:
        if isinstance(node, list | tuple):
            return list(map(described, node))
        if not isinstance(node, Component | dict):
            return node
        node = node.to_plotly_json() if isinstance(node, Component) else node
        if node["namespace"] != "dash_html_components":
            watched.append(node)
            return {"gap": len(watched) - 1}
        return {
            "type": node["type"],
            "props": {**node["props"], "children": described(node["props"].get("children"))},
        }

    return _component(tree=described(layout), children=watched)


def place_for_one(name: str) -> Any:
    """Shows the component that a script later gives it as `children`."""
    return _component(id=name, tree={"gap": 0})


def _component(**props: Any) -> dict[str, Any]:
    return {"namespace": "screenroom", "type": "Plain", "props": props}
