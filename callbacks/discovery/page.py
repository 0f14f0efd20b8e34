"""The Discovery page."""

from typing import Any

from screenroom.callbacks.discovery import checks as checks
from screenroom.callbacks.discovery import findings as found
from screenroom.callbacks.framework.page_run import PageRun
from screenroom.components.discovery import plots, tables
from screenroom.components.shared.page import Adapted, Captioned, Control, Page, Panel, Section, Tab
from screenroom.components.shared.tables import Table
from screenroom.core.discovery import outputs as pipeline
from screenroom.core.discovery import stages
from screenroom.core.discovery.maps.clustering import usual_cluster_size
from screenroom.core.discovery.plan import patterns_of
from screenroom.core.discovery.prediction import recovery
from screenroom.core.discovery.prediction.predictions import Predictions
from screenroom.core.discovery.settings import (
    PCA,
    Claims,
    Clustering,
    Colour,
    Embedding,
    GeneFocus,
    HeldOut,
    Inputs,
    Layers,
    Listing,
    Predicted,
    Stability,
    Threshold,
)
from screenroom.core.engine.settings import describe
from screenroom.core.workspace.reviews.notes import with_decisions


def _predicted_layer(run: PageRun) -> str:
    chosen, layers = run.settings(Predicted).predicted, stages.planned(run).layers
    return chosen if chosen in layers else layers[0]


def _predictions(run: PageRun) -> Predictions:
    return run.result(stages.predictions(run, _predicted_layer(run)))


def _to_test_next(run: PageRun) -> Captioned:
    predicted, mapped, described = _predictions(run), stages.shown(run), found.descriptions(run)
    backing = pipeline.counted_findings(run, mapped)
    rows = recovery.with_backing(predicted.unmeasured, backing[:0] if mapped.provisional else backing)
    described = described.set_index(run.result(run.data).genes["gene_id"]).drop(
        columns=list(rows), errors="ignore"
    )
    rows = with_decisions(rows.join(described, on="gene_id"), run.notes(), "gene", rows["gene_id"])
    why_empty = predicted.why_none or f"Every gene has a {predicted.layer}, so there is nothing to predict."
    caption = "The probabilities hold for genes like the labelled ones, and know only the labels seen so far."
    return Captioned(
        tables.predictions_table(rows, list(described), why_empty),
        caption,
        f"What to test next: {predicted.layer}",
    )


def _precision(run: PageRun) -> Any:
    predicted = _predictions(run)
    return (
        None
        if predicted.why_none
        else plots.precision(recovery.precision_curve(predicted.recovered), predicted.baseline)
    )


def _reliability(run: PageRun) -> Any:
    predicted = _predictions(run)
    return None if predicted.why_none else plots.reliability(recovery.reliability(predicted.recovered))


def _recovery(run: PageRun) -> Table:
    return tables.recovery_table(recovery.recovery_table(pipeline.predictions(run)))


def _columns(run: PageRun) -> dict[str, Adapted]:
    """Apart from what follows the plan, so that a wrong choice can always be undone."""
    known, table = stages.catalogue(run), run.result(run.data)
    asked, inputs = run.settings(Layers), run.settings(Inputs)
    patterns = {name: f"{name} ({count} columns)" for name, count in patterns_of(known.columns).items()}
    annotations_first = sorted(known.columns, key=set(table.features).__contains__)

    def choices(chosen: tuple[str, ...], groups: dict[str, str] | None = None) -> dict[str, str]:
        return (groups or {}) | {
            name: (groups or {}).get(name, name) for name in (*annotations_first, *chosen)
        }

    return {
        "layer": Adapted(choices(known.descriptions + asked.layer), value=list(asked.layer or known.layers)),
        "against": Adapted(choices(known.descriptions + asked.against)),
        "as_category": Adapted([*dict.fromkeys(known.numbered + asked.as_category)]),
        "features": Adapted(
            choices(inputs.features, patterns), placeholder=f"All {len(table.features)} measurements"
        ),
        "without": Adapted(choices(inputs.without, patterns)),
        "clusters": Adapted([name for name in table.genes.columns[1:] if name not in table.features]),
        "colour": Adapted({found.BY_CLUSTER: "Clusters"} | choices(())),
    }


def _worked_out(run: PageRun) -> dict[str, Adapted]:
    chosen, is_pca = stages.planned(run), run.settings(Embedding).map == PCA
    size = usual_cluster_size(len(run.result(run.data).genes))
    return {
        **{name: Adapted(hidden=is_pca) for name in ("neighbours", "min_dist", "seed", "reseeds")},
        "colour": Adapted(value=found.colour(run)),
        "components": Adapted(hidden=not is_pca),
        "cluster_size": Adapted(placeholder=str(size)),
        "predicted": Adapted(chosen.layers, value=_predicted_layer(run), hidden=len(chosen.layers) < 2),
    }


def _controls(*groups: type) -> list[Control]:
    return [Control(group, each.name) for group in groups for each in describe(group)]


PAGE = Page(
    name="discovery",
    title="Discovery",
    question="What does a map of genes say about the genes that nobody has measured?",
    sections=[
        Section(
            "Question",
            [
                Control(Layers, "layer"),
                Control(Layers, "against", placeholder="Each other"),
                Control(Threshold, "alpha", live=True, percent=True),
                Control(GeneFocus, "gene", lines=1, placeholder="Identifier or description"),
                Panel("gene", found.gene_card),
            ],
        ),
        Section("Features", [Control(Inputs, "features"), Control(Inputs, "without")], folded=True),
        Section(
            "Map",
            [
                Control(Embedding, "map", buttons=True),
                *(Control(Embedding, name) for name in ("neighbours", "min_dist", "components", "seed")),
                Control(Stability, "reseeds", placeholder=str(pipeline.PAGE_RESEEDS)),
            ],
            folded=True,
        ),
        Section(
            "Clusters",
            [
                Control(Clustering, "cluster_size"),
                Control(Clustering, "grain", buttons=True),
                Control(Inputs, "clusters"),
            ],
            folded=True,
        ),
        Section(
            "What a claim needs", [*_controls(Claims, HeldOut), Control(Layers, "as_category")], folded=True
        ),
    ],
    top=[Panel("headline", found.headline), Panel("cautions", checks.cautions)],
    tabs=[
        Tab(
            "findings",
            "Findings",
            [
                Panel(
                    "map",
                    found.genes_map,
                    "Map",
                    width=7,
                    height=280,
                    controls=[Control(Colour, "colour", also={"finding": None}, placeholder="Layer")],
                    slow=True,
                    report=True,
                ),
                Panel("evidence", found.evidence, "Evidence", width=5, height=280, slow=True, report=True),
                Panel(
                    "findings",
                    found.findings,
                    "Findings",
                    height=300,
                    controls=[Control(Listing, "analysis", buttons=True), Control(Listing, "misses")],
                    slow=True,
                    report=True,
                ),
                Panel("finding", found.finding_card, "The finding", width=4, slow=True),
                Panel("genes", found.finding_genes, "Its genes", width=8, height=260, slow=True),
            ],
        ),
        Tab(
            "predictions",
            "Predictions",
            [
                Panel(
                    "predictions",
                    _to_test_next,
                    "What to test next",
                    height=300,
                    controls=[Control(Predicted, "predicted")],
                    slow=True,
                    report=True,
                ),
                Panel(
                    "precision",
                    _precision,
                    "Are hidden labels recovered?",
                    "Each known label was hidden once, and predicted from the other genes.",
                    width=6,
                    height=250,
                    report=True,
                ),
                Panel(
                    "reliability",
                    _reliability,
                    "Are the probabilities true?",
                    "Hidden labels in equal groups. Whiskers: 95%.",
                    width=6,
                    height=250,
                    report=True,
                ),
                Panel("recovery", _recovery, "Recovery of each layer", height=180, report=True),
            ],
        ),
        Tab(
            "checks",
            "Checks",
            [
                Panel(
                    "shuffles",
                    checks.shuffles,
                    "The same run on shuffled layers",
                    "Each layer is dealt to random genes, so whatever is found is false.",
                    width=7,
                    height=230,
                    report=True,
                ),
                Panel("tests", checks.family_of_tests, "One family of tests", width=5),
                Panel("by-chance", checks.by_chance, "What the shuffles found", height=160, slow=True),
                Panel(
                    "independence", checks.independence, "Did a layer build the map?", width=6, report=True
                ),
                Panel(
                    "families",
                    checks.families,
                    "Families of columns",
                    "Columns from one experiment are no evidence for each other.",
                    width=6,
                ),
                Panel("declare", checks.family_form),
            ],
        ),
        Tab(
            "search",
            "Map search",
            [
                Panel("search", checks.search_card, "Find a map that says more"),
                Panel(
                    "leaderboard",
                    checks.leaderboard,
                    "Maps tried",
                    "Click a row to apply its map.",
                    height=340,
                ),
            ],
        ),
    ],
    adapt=[_columns, _worked_out],
    actions={"declare": checks.declare, "apply_map": checks.apply_map},
    subject=found.subject,
    subject_settings=["finding", "gene"],
)
