"""Findings, genes, predictions and maps as tables."""

from collections.abc import Sequence

import pandas as pd

from screenroom.components.shared.tables import Table
from screenroom.core.discovery.analyses.family import ANALYSES, COLUMNS
from screenroom.core.discovery.analyses.findings import Column
from screenroom.core.discovery.prediction.predictions import INTERVAL
from screenroom.core.discovery.settings import PCA
from screenroom.core.discovery.validation.circularity import CERTAIN, CLEARED, SUSPECTED

FLAGS = {CERTAIN: "⚠ circular", SUSPECTED: "⚠ suspected", CLEARED: "cleared"}
FINDING_COLUMNS = COLUMNS | {
    "flag": Column(
        str,
        "Flag",
        "Circular: the layer or set built the map. Suspected: it seems to have. Neither counts. "
        "Cleared: a map without those inputs makes the same claim.",
    ),
    "kind": Column(str, "Analysis", " ".join(f"{each.title}: {each.purpose}" for each in ANALYSES.values())),
    "stability": Column(float, "Stable", "The share of reseeded maps that make the same claim.", ".0%"),
}


def findings_table(findings: pd.DataFrame, analysis: str, alpha: float, why_empty: str) -> Table:
    flags = findings["circularity"].map(FLAGS).fillna("")
    flags = flags.mask((findings["q"] > alpha) & ~findings["circular"], "near miss")
    if "caution" in findings:
        flags = flags.mask(~findings["circular"], "⚠ q invalid")
    numbers = ANALYSES[analysis].shown if analysis in ANALYSES else ("kind", "n_genes", "lift")
    return Table(
        findings.assign(flag=flags),
        select="finding",
        key="link",
        also={"gene": None},
        shown=["flag", "sentence", "q", "stability", *numbers],
        pinned=["flag"],
        headers={name: each.header for name, each in FINDING_COLUMNS.items() if each.header},
        help={name: each.help for name, each in FINDING_COLUMNS.items()},
        formats={name: each.format for name, each in FINDING_COLUMNS.items()},
        wide=["sentence"],
        empty=why_empty,
    )


def genes_table(genes: pd.DataFrame) -> Table:
    others = [name for name in genes if name != "cluster" or genes[name].nunique() > 1]
    return Table(
        genes,
        select="gene",
        key="gene_id",
        shown=["gene_id", "role in the finding", "prediction", "probability", *others],
        headers={
            "gene_id": "Gene",
            "role in the finding": "Role",
            "cluster": "Cluster",
            "prediction": "Prediction",
            "probability": "Probability",
        },
        help={"probability": "That the gene's own prediction is right, or that it belongs to the set."},
        formats={"probability": ".0%"},
    )


def predictions_table(rows: pd.DataFrame, descriptions: Sequence[str], why_empty: str) -> Table:
    detail = ["estimate", "low", "high"] if rows["estimate"].notna().any() else ["none_of_these"]
    return Table(
        rows,
        select="gene",
        key="gene_id",
        also={"finding": None},
        shown=["gene_id", "category", "probability", *detail, *descriptions, "finding_q"],
        headers={
            "gene_id": "Gene",
            "category": "Prediction",
            "probability": "Probability",
            "none_of_these": "None of these",
            "estimate": "Estimate",
            "low": "From",
            "high": "To",
            "finding_q": "Finding's q",
        },
        help={
            "probability": "How often such a call was right when labels and whole categories were hidden.",
            "none_of_these": "The chance that the gene belongs to none of the labelled categories.",
            "low": f"The lower end of a {INTERVAL:.0%} interval.",
            "high": f"The upper end of a {INTERVAL:.0%} interval.",
            "finding_q": "The q of the finding that makes the same call, if one does.",
        },
        formats={"probability": ".0%", "none_of_these": ".0%", "finding_q": ".2g"},
        empty=why_empty,
    )


def unknown_clusters_table(rows: pd.DataFrame, layer: str) -> Table:
    return Table(
        rows.assign(surest=[genes[0] for genes in rows["genes"]]),
        select="gene",
        key="surest",
        also={"finding": None},
        shown=["cluster", "n_unknown", "n_cluster", "apart", "nearest_category"],
        headers={
            "cluster": "Cluster",
            "n_unknown": "Unknown",
            "n_cluster": "Of",
            "apart": "Apart",
            "nearest_category": "Nearest category",
        },
        help={
            "apart": "The share of its genes' nearest neighbours that are inside it. High for a true group."
        },
        formats={"apart": ".0%"},
        empty=f"No cluster is mostly made of genes that fit no category of {layer}.",
    )


def unknown_genes_table(rows: pd.DataFrame, descriptions: Sequence[str]) -> Table:
    return Table(
        rows,
        select="gene",
        key="gene_id",
        shown=["gene_id", *descriptions, "none_of_these"],
        headers={"gene_id": "Gene", "none_of_these": "None of these"},
        formats={"none_of_these": ".0%"},
    )


def sets_table(rows: pd.DataFrame) -> Table:
    headers = {
        "set": "Set",
        "n_set": "In the table",
        "n_listed": "Listed",
        "cluster": "Cluster",
        "q": "q",
        "folded_into": "Folded into",
        **({"circular_reason": "Circular or suspected"} if rows["circular_reason"].any() else {}),
    }
    return Table(
        rows.sort_values("folded_into", key=lambda names: names != "", kind="stable"),
        select="gene_set",
        key="set",
        shown=list(headers),
        headers=headers,
        help={"q": "Of its best finding, or of the finding that it was folded into."},
        formats={"q": ".2g"},
    )


def members_table(
    rows: pd.DataFrame, descriptions: Sequence[str], why_empty: str, *, is_one_set: bool
) -> Table:
    return Table(
        rows,
        select="gene",
        key="gene_id",
        also={"finding": None},
        shown=[
            "gene_id",
            "probability",
            *([] if is_one_set else ["set"]),
            "listed_alike",
            "n_near",
            *descriptions,
        ],
        headers={
            "gene_id": "Gene",
            "probability": "Probability",
            "set": "Set",
            "listed_alike": "Listed alike",
            "n_near": "Members near",
        },
        help={
            "probability": "That the gene is a member which the list lacks.",
            "listed_alike": "The share of genes with as good a score that are listed. It assumes nothing.",
            "n_near": "The set's members among the gene's nearest neighbours.",
        },
        formats={"probability": ".0%", "listed_alike": ".0%"},
        empty=why_empty,
    )


def recovery_table(rows: pd.DataFrame) -> Table:
    headers = {
        "layer": "Layer",
        "predicted": "Predicted",
        "hidden": "Hidden",
        "right": "Right",
        "baseline": "Best guess",
        "right_at_half": "Right at 50%",
        "unknown": "None of these",
        "misnamed": "Strangers named",
        "correlation": "Correlation",
        "covered": "In interval",
        "note": "Note",
    }
    return Table(
        rows,
        select="predicted",
        key="layer",
        shown=[name for name in headers if rows[name].replace("", None).notna().any()],
        headers=headers,
        formats=dict.fromkeys(["right", "baseline", "misnamed", "covered"], ".0%") | {"correlation": ".2f"},
        help={
            "right": "Of the hidden labels; for a quantity, of the calls of its top or bottom quarter.",
            "baseline": "The same for one answer given to every gene.",
            "right_at_half": "Right calls in the longest run of surest calls that is half right.",
            "unknown": "Unlabelled genes that probably belong to none of the labelled categories.",
            "misnamed": "Labelled genes that would pass for another category if their own had no labels.",
            "covered": f"Hidden values inside their {INTERVAL:.0%} interval.",
        },
        wide=["note"],
    )


def chance_table(rows: pd.DataFrame) -> Table:
    return Table(
        rows,
        shown=["sentence", "q", "shuffle"],
        headers={"sentence": "False finding", "shuffle": "Shuffle"},
        formats={"q": ".2g"},
        wide=["sentence"],
        empty="Nothing came back from any shuffle.",
    )


def leaderboard(rows: pd.DataFrame) -> Table:
    layout = ["components"] if rows["map"].iloc[0] == PCA else ["neighbours", "min_dist"]
    headers = {
        "rank": "Rank",
        "choosing_yield": "Yield",
        "held_out_yield": "Held out",
        "neighbours": "Neighbours",
        "min_dist": "Spacing",
        "components": "Components",
        "cluster_size": "Smallest",
        "grain": "Grain",
        "n_clusters": "Clusters",
        "unclustered": "Unclustered",
    }
    return Table(
        rows,
        action="apply_map",
        key="rank",
        shown=[
            "rank",
            "choosing_yield",
            "held_out_yield",
            *layout,
            "cluster_size",
            "grain",
            "n_clusters",
            "unclustered",
        ],
        headers=headers,
        help={
            "choosing_yield": "On the half of the labels that ranks the maps, so flattering to the winner.",
            "held_out_yield": "On the other half. Only the best map and the default one are scored on it.",
        },
        formats={"choosing_yield": ".1f", "held_out_yield": ".1f", "unclustered": ".0%"},
    )
