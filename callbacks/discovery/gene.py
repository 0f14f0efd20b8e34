"""The gene in focus: its card, and its profile."""

from typing import Any

import numpy as np
import pandas as pd

from screenroom.callbacks.discovery import view
from screenroom.components.discovery import cards, plots
from screenroom.components.shared.page import Captioned, PageRun
from screenroom.components.shared.widgets import empty
from screenroom.core.discovery import lookup, outputs, stages
from screenroom.core.discovery.analyses.layers import Layer
from screenroom.core.discovery.prediction import profiles
from screenroom.core.discovery.validation.matching import handles, members_of

MOST_MATCHES = 8
MOST_SETS, MOST_CANDIDATES = 5, 2


def card(run: PageRun) -> Any:
    typed = run.settings(view.GeneFocus).gene.strip()
    if not typed:
        return None
    (rows, texts), ids = view.matches(run), run.result(run.data).genes["gene_id"]
    if len(rows) != 1:
        return cards.matches(list(zip(ids.iloc[rows[:MOST_MATCHES]], texts, strict=False)), len(rows), typed)
    row, mapped = int(rows[0]), view.shown(run)
    gene, clusters = ids.iloc[row], run.result(mapped.clusters)
    cluster = "none" if clusters.codes[row] < 0 else str(clusters.of_genes()[row])
    facts: dict[str, Any] = {"Cluster" + " (provisional)" * mapped.provisional: cluster}
    facts |= {name: _label(run, layer, row) for name, layer in _layers(run).items()}
    if sets := [each.name for each in run.result(stages.sets(run)).given if row in each.genes]:
        more = f", and {len(sets) - MOST_SETS:,} more" if len(sets) > MOST_SETS else ""
        facts["Gene sets"] = "; ".join(sets[:MOST_SETS]) + more
    if run.result(stages.sets(run)).given and run.if_ready(stages.members(run)) is not None:
        calls = outputs.new_members(run)
        if len(calls := calls[calls["gene_id"] == gene][:MOST_CANDIDATES]):
            facts["May belong to"] = "; ".join(f"{c.set} ({c.probability:.0%})" for c in calls.itertuples())
    layer, features = _banded_layer(run), stages.planned(run).features
    if layer and features:
        nearest = profiles.nearest_labelled(run.result(stages.points(run, features)), row, layer)
        facts["Nearest labelled genes"] = cards.neighbours(ids.iloc[nearest], layer.shown()[nearest])
    found = view.judged(run)
    found = found[found["q"] <= outputs.alpha(run)]
    found = found.loc[[gene in members for members in members_of(found)]]
    description = "".join(map(str, view.descriptions(run).iloc[row].dropna()))
    return cards.gene_card(gene, description, facts, found.assign(link=handles(found)), lookup.links(gene))


def profile(run: PageRun) -> Any:
    """Over the band of the gene's own category, or else those of the two that it is likeliest to be in."""
    row, layer = view.gene_row(run), _banded_layer(run)
    if row is None or layer is None:
        return profile_beside_set(run)
    call = None if layer.known[row] else _prediction(run, layer.name, row)
    names = [layer.shown()[row]] if call is None else [call.category, call.runner_up]
    return _profile(run, row, {name: layer.holds(layer.categories.index(name)) for name in names if name})


def profile_beside_set(run: PageRun) -> Any:
    """Over the band of the set in focus, or else of the set that the gene is likeliest to join."""
    row = view.gene_row(run)
    if row is None:
        return None
    sets, names = run.result(stages.sets(run)).memberships, [run.settings(view.SetFocus).gene_set]
    if sets and (found := run.if_ready(stages.members(run))):
        names += found.rows["set"][
            found.rows["gene_id"] == run.result(run.data).genes["gene_id"].iloc[row]
        ].tolist()
    groups = {name: sets.holds(sets.names.index(name)) for name in names if sets and name in sets.names}
    return _profile(run, row, dict(list(groups.items())[:1]))


def _profile(run: PageRun, row: int, groups: dict[str, np.ndarray]) -> Captioned:
    features, nodes = stages.planned(run).features, run.result(run.data).genes
    gene, seen = nodes["gene_id"].iloc[row], profiles.profile(nodes, features, row, groups)
    if not seen.features:
        return Captioned(empty("The table has no measurements to draw."), title=gene)
    caption = "A band holds the middle 80% of its genes."
    if len(seen.features) < len(features):
        caption += f" Drawn: {len(seen.features)} of {len(features):,} features."
    return Captioned(plots.profile(seen, gene), caption, f"Profile of {gene}")


def in_a_line(run: PageRun, row: int) -> str:
    return "; ".join(f"{name}: {_label(run, layer, row)}" for name, layer in _layers(run).items())


def _layers(run: PageRun) -> dict[str, Layer]:
    return run.result(stages.questions(run, stages.planned(run).built_by)).everything


def _banded_layer(run: PageRun) -> Layer | None:
    """The layer whose predictions are shown, or else the first of categories."""
    layers = _layers(run)
    in_order = [layers[name] for name in (view.predicted_layer(run), *layers) if name]
    return next((each for each in in_order if each.is_category), None)


def _prediction(run: PageRun, layer: str, row: int) -> Any:
    predicted = (run.result if run.reporting else run.if_ready)(stages.predictions(run)) or {}
    calls = predicted[layer].unmeasured if layer in predicted else pd.DataFrame({"gene_id": []})
    return next(calls[calls["gene_id"] == run.result(run.data).genes["gene_id"].iloc[row]].itertuples(), None)


def _label(run: PageRun, layer: Layer, row: int) -> str:
    if layer.known[row]:
        return layer.shown()[row] if layer.is_category else f"{layer.values[row]:.4g}"
    call = _prediction(run, layer.name, row)
    return "unmeasured" if call is None else cards.predicted_label(call)
