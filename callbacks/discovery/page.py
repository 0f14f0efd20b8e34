"""The Discovery page."""

from screenroom.callbacks.discovery import checks, gene, predictions, view
from screenroom.callbacks.discovery import findings as found
from screenroom.callbacks.discovery.view import Colour, GeneFocus, Listing, Predicted, SetFocus
from screenroom.components.shared.page import Adapted, Control, Page, PageRun, Panel, Section, Tab
from screenroom.core.discovery import outputs, stages
from screenroom.core.discovery.maps.clustering import usual_cluster_size
from screenroom.core.discovery.plan import patterns_of
from screenroom.core.discovery.settings import (
    PCA,
    Claims,
    Clustering,
    Completeness,
    Embedding,
    HeldOut,
    Inputs,
    Layers,
    Pasted,
    Stability,
    Threshold,
)
from screenroom.core.engine.settings import describe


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

    layers = known.layers if asked.layer is None else asked.layer
    return {
        "layer": Adapted(choices(known.descriptions + layers), value=list(layers)),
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
    size, gene_set = usual_cluster_size(len(run.result(run.data).genes)), run.settings(SetFocus).gene_set
    return {
        **{name: Adapted(hidden=is_pca) for name in ("neighbours", "min_dist", "seed", "reseeds")},
        "colour": Adapted(value=found.colour(run)),
        "components": Adapted(hidden=not is_pca),
        "gene_set": Adapted([gene_set], hidden=not gene_set),
        "cluster_size": Adapted(placeholder=str(size)),
        "predicted": Adapted(chosen.layers, value=view.predicted_layer(run), hidden=len(chosen.layers) < 2),
    }


PAGE = Page(
    name="discovery",
    title="Discovery",
    question="What does a map of genes say about the genes that nobody has measured?",
    sections=[
        Section(
            "Gene",
            [
                Control(
                    GeneFocus,
                    "gene",
                    lines=1,
                    also={"finding": None},
                    placeholder="Identifier, symbol or words",
                ),
                Panel("gene", gene.card),
            ],
        ),
        Section(
            "Question",
            [
                Control(Layers, "layer"),
                Control(Layers, "against", placeholder="Each other"),
                Control(Threshold, "alpha", live=True, percent=True),
                Control(
                    Pasted,
                    "gene_list",
                    lines=2,
                    also={"independent_sets": None},
                    placeholder="Paste a hit list",
                ),
                Panel("pasted", predictions.pasted),
            ],
        ),
        Section("Features", [Control(Inputs, "features"), Control(Inputs, "without")], folded=True),
        Section(
            "Map",
            [
                Control(Embedding, "map", buttons=True),
                Control(Embedding, "alike_by"),
                *(Control(Embedding, name) for name in ("neighbours", "min_dist", "components", "seed")),
                Control(Stability, "reseeds", placeholder=str(outputs.PAGE_RESEEDS)),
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
            "What a claim needs",
            [
                *(Control(Claims, each.name) for each in describe(Claims)),
                Control(HeldOut, "held_out"),
                Control(Layers, "as_category"),
            ],
            folded=True,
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
                    height=258,
                    controls=[Control(Colour, "colour", also={"finding": None}, placeholder="Layer")],
                    slow=True,
                    report=True,
                ),
                Panel("evidence", found.evidence, "Evidence", width=5, height=258, slow=True, report=True),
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
                    predictions.to_test_next,
                    "What to test next",
                    width=7,
                    height=300,
                    controls=[Control(Predicted, "predicted")],
                    slow=True,
                    report=True,
                ),
                Panel("profile", gene.profile, "Profile", width=5, height=300, slow=True),
                Panel(
                    "unknown",
                    predictions.unknown_clusters,
                    "Possible new compartments or complexes",
                    "Clusters in which most genes fit no labelled category.",
                    width=6,
                    height=190,
                    slow=True,
                    report=True,
                ),
                Panel(
                    "unknown-genes", predictions.unknown_genes, "Its genes", width=6, height=230, slow=True
                ),
                Panel(
                    "precision",
                    predictions.precision,
                    "Are hidden labels recovered?",
                    "Each known label was hidden once, and predicted from the other genes.",
                    width=6,
                    height=250,
                    report=True,
                ),
                Panel(
                    "reliability",
                    predictions.reliability,
                    "Are the probabilities true?",
                    "Hidden labels in equal groups, before allowing for none of these. Whiskers: 95%.",
                    width=6,
                    height=250,
                    report=True,
                ),
                Panel(
                    "recovery",
                    predictions.recovery_of_layers,
                    "Recovery of each layer",
                    height=180,
                    report=True,
                ),
            ],
        ),
        Tab(
            "sets",
            "Gene sets",
            [
                Panel(
                    "sets",
                    predictions.sets,
                    "Sets",
                    height=160,
                    controls=[Control(SetFocus, "gene_set")],
                    slow=True,
                    report=True,
                ),
                Panel(
                    "members",
                    predictions.new_members,
                    "Likely new members",
                    width=7,
                    height=280,
                    controls=[Control(Completeness, "unlisted", percent=True)],
                    slow=True,
                    report=True,
                ),
                Panel("member", gene.profile_beside_set, "Profile", width=5, height=280, slow=True),
            ],
        ),
        Tab(
            "checks",
            "Checks",
            [
                Panel(
                    "independence",
                    checks.independence,
                    "Did a layer or a set build the map?",
                    width=8,
                    report=True,
                ),
                Panel(
                    "families",
                    checks.families,
                    "Families of columns",
                    "Columns from one experiment are no evidence for each other.",
                    width=4,
                ),
                Panel("declare", checks.family_form),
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
    in_words={"finding": found.chosen_in_words},
)
