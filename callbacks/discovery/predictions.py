"""Discovery's Predictions and Gene sets tabs."""

from typing import Any

import pandas as pd
from dash import html

from screenroom.callbacks.discovery import view
from screenroom.components.discovery import plots, tables
from screenroom.components.shared.page import Captioned, PageRun
from screenroom.components.shared.tables import Table
from screenroom.components.shared.widgets import empty
from screenroom.core.discovery import outputs, stages, wording
from screenroom.core.discovery.analyses.gene_sets import GENE_SETS, set_table
from screenroom.core.discovery.prediction import recovery
from screenroom.core.discovery.prediction.predictions import Predictions
from screenroom.core.discovery.settings import Completeness
from screenroom.core.workspace.reviews.notes import with_decisions

NO_LAYER = "Predictions need a layer. Choose one under Layers."


def _predictions(run: PageRun) -> Predictions:
    return run.result(stages.predictions(run)).get(
        view.predicted_layer(run), Predictions("", why_none=NO_LAYER)
    )


def to_test_next(run: PageRun) -> Captioned:
    predicted, backing = _predictions(run), view.counted(run)
    rows = predicted.unmeasured.sort_values("priority", ascending=False, kind="stable")
    rows = recovery.with_backing(rows, backing[:0] if view.shown(run).provisional else backing)
    rows, descriptions = view.described(run, rows)
    rows = with_decisions(rows, run.notes(), "gene", rows["gene_id"])
    why_empty = predicted.why_none or f"Every gene has a {predicted.layer}, so there is nothing to predict."
    caption = "First come likely calls of rare categories that are still in doubt, as they would teach most."
    table = tables.predictions_table(rows, descriptions, why_empty)
    return Captioned(table, caption * bool(len(rows)), f"What to test next: {predicted.layer}".rstrip(": "))


def _unknown_clusters(run: PageRun) -> pd.DataFrame:
    rows = run.result(stages.unknown_clusters(run, view.shown(run)))
    return rows[rows["layer"] == view.predicted_layer(run)]


def unknown_clusters(run: PageRun) -> Captioned | None:
    predicted = _predictions(run)
    if not (predicted.unmeasured["none_of_these"] > 0).any():
        return None
    rows = _unknown_clusters(run)
    caption = "Provisional, on PCA. " * view.shown(run).provisional
    caption += "Click a row for its genes." * bool(len(rows))
    return Captioned(tables.unknown_clusters_table(rows, predicted.layer), caption)


def unknown_genes(run: PageRun) -> Captioned | None:
    """Those of the listed cluster that holds the gene in focus."""
    if (row := view.gene_row(run)) is None:
        return None
    gene = run.result(run.data).genes["gene_id"].iloc[row]
    cluster = next((each for each in _unknown_clusters(run).itertuples() if gene in each.genes), None)
    if cluster is None:
        return None
    calls = _predictions(run).unmeasured.set_index("gene_id").loc[cluster.genes, ["none_of_these"]]
    rows, descriptions = view.described(run, calls.reset_index())
    table = tables.unknown_genes_table(
        with_decisions(rows, run.notes(), "gene", rows["gene_id"]), descriptions
    )
    return Captioned(table, title=f"Unknown genes of cluster {cluster.cluster}")


def precision(run: PageRun) -> Any:
    predicted = _predictions(run)
    if predicted.why_none:
        return None
    return plots.precision(recovery.precision_curve(predicted.recovered), predicted.baseline)


def reliability(run: PageRun) -> Any:
    predicted = _predictions(run)
    return None if predicted.why_none else plots.reliability(recovery.reliability(predicted.recovered))


def recovery_of_layers(run: PageRun) -> Table | None:
    predicted = list(run.result(stages.predictions(run)).values())
    return tables.recovery_table(recovery.recovery_table(predicted)) if predicted else None


def pasted(run: PageRun) -> Any:
    matched = run.result(stages.sets(run)).pasted
    return html.P(matched, className="soft") if matched else None


def sets(run: PageRun) -> Any:
    given = run.result(stages.sets(run)).given
    if not given:
        return None if run.reporting else empty("No gene sets yet.", GENE_SETS.needs)
    mapped = view.shown(run)
    rows = set_table(given, view.counted(run), run.result(mapped.questions))
    caption = "Provisional, on PCA. " * mapped.provisional + f"{wording.sets_matched(run)}."
    caption += " Click a set for its likely new members." * (len(rows) > 1 and not run.reporting)
    return Captioned(tables.sets_table(rows), caption)


def new_members(run: PageRun) -> Captioned | None:
    given = run.result(stages.sets(run)).given
    if not given:
        return None
    rows, chosen = outputs.new_members(run), run.settings(view.SetFocus).gene_set
    chosen = chosen if any(each.name == chosen for each in given) else ""
    rows, descriptions = view.described(run, rows[rows["set"] == chosen] if chosen else rows)
    rows = with_decisions(rows, run.notes(), "gene", rows["gene_id"])
    why_empty = run.result(stages.members(run)).why_none or "No unlisted gene has a 1% chance of belonging."
    unlisted = stages.unlisted(run)
    caption = "Unlisted genes near a set's members. "
    caption += f"The probabilities hold if a list lacks {unlisted:.0%} of its members."
    caption += " These lists cannot lack more." * (unlisted < run.settings(Completeness).unlisted)
    title = f"Likely new members of {chosen or 'any set'}"
    return Captioned(
        tables.members_table(rows, descriptions, why_empty, is_one_set=bool(chosen)),
        caption * bool(len(rows)),
        title,
    )
