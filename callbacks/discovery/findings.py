"""Discovery's headline, its Findings tab and the gene card."""

from typing import Any

import numpy as np
import pandas as pd

from screenroom.callbacks.framework.page_run import PageRun
from screenroom.components.discovery import cards, gene_map, plots, tables
from screenroom.components.shared.page import Captioned
from screenroom.components.shared.tables import Table
from screenroom.components.shared.widgets import change_button, empty
from screenroom.core.discovery import focus, stages, wording
from screenroom.core.discovery import outputs as pipeline
from screenroom.core.discovery.analyses.findings import CONJUNCTION, DISAGREEMENT, FRAGMENTATION, GUILT
from screenroom.core.discovery.analyses.layers import read_layer
from screenroom.core.discovery.analyses.sentences import counted
from screenroom.core.discovery.settings import PCA, Colour, FindingFocus, GeneFocus, Listing
from screenroom.core.discovery.validation.matching import claims_of, members_of
from screenroom.core.workspace.reviews.notes import Subject, with_decisions

BY_CLUSTER = "(clusters)"
NEEDS = {
    DISAGREEMENT: "Disagreement needs two layers. Add one, or choose one under Compare with.",
    CONJUNCTION: "Conjunction needs two layers of categories. Add one, or choose one under Compare with.",
    FRAGMENTATION: "Fragmentation needs two layers of categories. Add one, or choose one under Compare with.",
}
REBUILD = change_button("Rebuild without these inputs", {"rebuild": True})


def headline(run: PageRun) -> Any:
    mapped, chosen = stages.shown(run), stages.planned(run)
    found, clusters = run.result(mapped.survey), run.result(mapped.clusters)
    source = (
        "the table's own"
        if chosen.clusters
        else "on the table's map"
        if chosen.is_own
        else f"on a {mapped.method.upper()}"
    )
    source += f", of {len(clusters.codes):,} genes"
    return cards.headline(found, clusters, pipeline.alpha(run), source, provisional=mapped.provisional)


def listed(run: PageRun) -> pd.DataFrame:
    """The rows of the table: those of the chosen gene's cluster, then what counts, then the rest."""
    findings, listing = pipeline.checked_findings(run, stages.shown(run), wait=False), run.settings(Listing)
    significant = findings["q"] <= pipeline.alpha(run)
    wanted = (significant | listing.misses) & (
        (findings["kind"] == listing.analysis) | (listing.analysis == "all")
    )
    order = np.lexsort((findings["circular"], ~significant, ~_beside_gene(run, findings)))
    return findings.iloc[order[wanted.to_numpy()[order]]]


def findings(run: PageRun) -> Captioned:
    rows, mapped, analysis = listed(run), stages.shown(run), run.settings(Listing).analysis
    rows = with_decisions(rows, run.notes(), "finding", claims_of(rows), members_of(rows))
    table = tables.findings_table(rows, analysis, pipeline.alpha(run), _why_empty(run, analysis))
    return Captioned(table, title="Provisional findings, on PCA" if mapped.provisional else "")


def _why_empty(run: PageRun, analysis: str) -> str:
    mapped = stages.shown(run)
    pairs = run.result(mapped.questions).pairs
    usable = [pair for pair in pairs if analysis == DISAGREEMENT or all(each.is_category for each in pair)]
    if analysis not in ("all", GUILT) and not usable:
        return NEEDS[analysis]
    if analysis != "all" and len(pipeline.counted_findings(run, mapped)):
        tests = counted(run.result(mapped.survey).tests[analysis], "test")
        return f"No {analysis} is both strong and beyond chance, in {tests}. Near misses shows the closest."
    return wording.why_nothing(run, mapped)


def _chosen(run: PageRun, among: pd.DataFrame) -> pd.DataFrame:
    """The finding in focus as one row, or none. A gene brings the best finding of its cluster."""
    named = among[among["finding"] == run.settings(FindingFocus).finding]
    return named if len(named) else among[_beside_gene(run, among) & (among["q"] <= pipeline.alpha(run))][:1]


def _beside_gene(run: PageRun, findings: pd.DataFrame) -> np.ndarray:
    """Which findings are about the cluster of the gene in focus."""
    rows = _gene_rows(run)
    if len(rows) != 1:
        return np.zeros(len(findings), bool)
    return (findings["cluster"] == run.result(stages.shown(run).clusters).of_genes()[rows[0]]).to_numpy()


def _detailed(run: PageRun) -> Any:
    """The finding in focus, or else the first that is listed."""
    chosen = _chosen(run, pipeline.checked_findings(run, stages.shown(run), wait=False))
    return next((chosen if len(chosen) else listed(run)).itertuples(), None)


def _gene_rows(run: PageRun) -> np.ndarray:
    text = run.settings(GeneFocus).gene.strip()
    nodes, descriptions = run.result(run.data).genes, stages.catalogue(run).descriptions
    return focus.search_genes(nodes, descriptions, text) if text else np.empty(0, int)


def descriptions(run: PageRun) -> pd.DataFrame:
    return run.result(run.data).genes[list(stages.catalogue(run).descriptions[:1])]


def colour(run: PageRun) -> str:
    return run.settings(Colour).colour or stages.planned(run).layers[0]


def genes_map(run: PageRun) -> Any:
    mapped = stages.shown(run)
    (method, layout), clusters = stages.picture(run), run.result(mapped.clusters)
    everything = run.result(mapped.survey).findings
    if layout is None:
        return empty("The table has clusters, but no coordinates or features to draw them from.")
    chosen, name, matches = _chosen(run, everything), colour(run), _gene_rows(run)
    if len(chosen):
        groups = gene_map.lit(focus.roles(next(chosen.itertuples()), clusters), len(layout))
    elif name == BY_CLUSTER:
        groups = gene_map.by_cluster(clusters)
    else:
        groups = gene_map.coloured(
            run.result(mapped.questions).everything.get(name) or read_layer(run.result(run.data).genes, name)
        )
    labelled = chosen if len(chosen) else pipeline.counted_findings(run, mapped)
    gene = matches[0] if len(matches) == 1 else None
    drawn = gene_map.gene_map(layout, clusters, groups, labelled, gene, f"{method} {mapped.layout.key}")
    title = "The table's map" if method == stages.OWN else method.upper()
    if mapped.provisional:
        title = "PCA, until UMAP is ready"
    caption = (
        "The picture is drawn from the features; the clusters are the table's own. "
        if stages.planned(run).clusters and method != stages.OWN
        else ""
    )
    if len(layout) > gene_map.MOST_POINTS:
        caption += f"Drawn: a sample of the {len(layout):,} genes, and all of a chosen finding."
    if method == PCA and layout.shape[1] > 2 and not stages.planned(run).clusters:
        caption += f" The first two of {layout.shape[1]} components."
    return Captioned(drawn, caption.strip(), title)


def evidence(run: PageRun) -> Any:
    mapped, finding = stages.shown(run), _detailed(run)
    if finding is None:
        return None
    seen = focus.evidence(finding, run.result(mapped.clusters), run.result(mapped.questions))
    layer = finding.other or finding.layer
    if isinstance(seen, dict):
        drawn = plots.distributions(seen, layer, finding.cut)
    elif finding.kind == FRAGMENTATION:
        drawn = plots.compositions(seen, layer)
    else:
        drawn = plots.shares_against_background(
            seen, "Genes labelled in both" if finding.kind == CONJUNCTION else layer
        )
    where = (
        f"{finding.category} in {finding.n_sibling_clusters} clusters"
        if finding.kind == FRAGMENTATION
        else f"cluster {finding.cluster}"
    )
    return Captioned(drawn, title=f"Evidence: {where}")


def finding_card(run: PageRun) -> Any:
    finding = _detailed(run)
    return finding and cards.finding_card(
        finding, pipeline.alpha(run), REBUILD if stages.rebuilt(run) else None
    )


def finding_genes(run: PageRun) -> Table | None:
    mapped, finding = stages.shown(run), _detailed(run)
    if finding is None:
        return None
    rows = focus.gene_list(
        finding, run.result(mapped.clusters), run.result(mapped.questions), descriptions(run)
    )
    return tables.genes_table(with_decisions(rows, run.notes(), "gene", rows["gene_id"]))


def gene_card(run: PageRun) -> Any:
    if not run.settings(GeneFocus).gene.strip():
        return None
    rows, mapped, nodes = _gene_rows(run), stages.shown(run), run.result(run.data).genes
    first = rows[: focus.MOST_MATCHES]
    described = ["".join(map(str, each.dropna())) for _, each in descriptions(run).iloc[first].iterrows()]
    named = list(zip(nodes["gene_id"].iloc[first], described, strict=True))
    if len(rows) != 1:
        return cards.matches(named, len(rows))
    gene, clusters = named[0][0], run.result(mapped.clusters)
    code = clusters.codes[rows[0]]
    labels: dict[str, Any] = {
        "Cluster" + " (provisional)" * mapped.provisional: "none" if code < 0 else str(clusters.names[code])
    }
    for name, layer in run.result(mapped.questions).everything.items():
        value = layer.shown()[rows[0]]
        labels[name] = (
            _prediction(run, name, gene)
            if layer.unmeasured[rows[0]]
            else value
            if layer.is_category
            else f"{value:.4g}"
        )
    found = run.result(mapped.survey).findings
    found = found[found["q"] <= pipeline.alpha(run)]
    return cards.gene_card(*named[0], labels, found.loc[[gene in members for members in members_of(found)]])


def _prediction(run: PageRun, layer: str, gene: str) -> Any:
    if layer not in stages.planned(run).layers:
        return "unmeasured"
    predicted = run.if_ready(stages.predictions(run, layer))
    if predicted is None:
        return "unmeasured; predicting…"
    rows = predicted.unmeasured[predicted.unmeasured["gene_id"] == gene]
    return cards.predicted_label(next(rows.itertuples())) if len(rows) else "unmeasured"


def subject(run: PageRun) -> Subject | None:
    """A finding is marked by its claim and its genes, so that the mark finds it again on another map."""
    if len(rows := _gene_rows(run)) == 1:
        gene = run.result(run.data).genes["gene_id"].iloc[rows[0]]
        return Subject("gene", gene, f"Gene {gene}")
    if not run.settings(FindingFocus).finding:
        return None
    mapped = stages.shown(run)
    chosen = _chosen(run, run.result(mapped.survey).findings)
    if chosen.empty:
        return None
    label = (
        "Provisional: " * mapped.provisional
        + "Circular: " * bool(chosen["circular"].iloc[0])
        + chosen["sentence"].iloc[0]
    )
    return Subject("finding", claims_of(chosen)[0], label, tuple(members_of(chosen)[0]))
