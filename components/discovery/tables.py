"""Findings, genes, predictions and maps as tables."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from screenroom.components.shared.tables import Table
from screenroom.core.discovery.prediction.predictions import INTERVAL
from screenroom.core.discovery.settings import PCA

NUMBERS = {
    "all": ["kind", "n_predicted", "lift"],
    "guilt": ["n_predicted", "lift", "purity"],
    "disagreement": ["n_predicted", "gap", "purity"],
    "conjunction": ["n_predicted", "joint_lift", "interaction_ratio"],
    "fragmentation": ["n_sibling_clusters", "observed_distance", "null_mean"],
}
COLUMNS = {
    "sentence": ("Finding", ""),
    "flag": ("Flag", "Why this claim does not count; for a circular one, the input that it repeats."),
    "q": ("q", "The false-discovery rate at which this claim becomes a finding."),
    "stability": ("Stable", "The share of reseeded maps that make the same claim of half of these genes."),
    "verdict": ("Rebuilt", "Whether a map without the circular inputs makes the same claim."),
    "kind": ("Analysis", ""),
    "n_predicted": ("Genes", "The unmeasured genes that it speaks for; for a split, the smaller side."),
    "lift": ("Lift", "Times the usual rate; for a quantity, the difference in standard deviations."),
    "purity": ("Purity", "The share of the cluster's labelled genes that agree."),
    "gap": ("Gap", "Between the two sides, in standard deviations of the layer."),
    "joint_lift": ("Lift", "Times the pair's usual rate."),
    "interaction_ratio": ("Over either", "The pair's lift over the larger of the two single lifts."),
    "n_sibling_clusters": ("Clusters", "The clusters that are rich in this category."),
    "observed_distance": ("Differ by", "The mean total-variation distance between those clusters."),
    "null_mean": ("By chance", "The same with the second layer shuffled among their genes."),
}
_SHARES = dict.fromkeys(["stability", "purity", "observed_distance", "null_mean"], ".0%")


def findings_table(findings: pd.DataFrame, analysis: str, alpha: float, why_empty: str) -> Table:
    causes = [
        f"⚠ circular: {each[0] if each else 'same layer twice'}" for each in findings["circular_columns"]
    ]
    flags = np.where(
        findings["circular"], np.array(causes, str), np.where(findings["q"] > alpha, "near miss", "")
    )
    rows = findings.assign(flag=flags)
    if "still_there" in rows:
        rows["verdict"] = np.where(rows["still_there"], "still there", "gone")
    shown = [
        "sentence",
        *["flag"] * bool((flags != "").any()),
        "verdict",
        "q",
        "stability",
        *NUMBERS[analysis],
    ]
    return Table(
        rows,
        select="finding",
        key="finding",
        also={"gene": None},
        shown=shown,
        headers={name: header for name, (header, _) in COLUMNS.items()},
        help={name: meaning for name, (_, meaning) in COLUMNS.items()},
        formats=_SHARES | {"q": ".2g", "lift": ".1f", "joint_lift": ".1f", "gap": ".1f"},
        wide=["sentence"],
        empty=why_empty,
    )


def genes_table(genes: pd.DataFrame) -> Table:
    return Table(
        genes,
        select="gene",
        key="gene_id",
        shown=[name for name in genes if name != "cluster" or genes[name].nunique() > 1],
        headers={"gene_id": "Gene", "role in the finding": "Role", "cluster": "Cluster"},
    )


def predictions_table(rows: pd.DataFrame, descriptions: Sequence[str], why_empty: str) -> Table:
    detail = ["estimate", "low", "high"] if rows["estimate"].notna().any() else ["runner_up"]
    return Table(
        rows,
        select="gene",
        key="gene_id",
        also={"finding": None},
        shown=["gene_id", "category", "probability", *detail, "finding_q", *descriptions[:1]],
        headers={
            "gene_id": "Gene",
            "category": "Prediction",
            "probability": "Probability",
            "runner_up": "Runner-up",
            "estimate": "Estimate",
            "low": "From",
            "high": "To",
            "finding_q": "Finding's q",
        },
        help={
            "probability": "How often such a call was right when known labels were hidden.",
            "low": f"The lower end of a {INTERVAL:.0%} interval.",
            "high": f"The upper end of a {INTERVAL:.0%} interval.",
            "finding_q": "The q of the finding that makes the same call, if one does.",
        },
        formats={"probability": ".0%", "finding_q": ".2g"},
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
        formats=dict.fromkeys(["right", "baseline", "covered"], ".0%") | {"correlation": ".2f"},
        help={
            "right": "Of the hidden labels; for a quantity, of the calls of its top or bottom quarter.",
            "baseline": "The same for one answer given to every gene.",
            "right_at_half": "Right calls in the longest run of surest calls that is half right.",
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
