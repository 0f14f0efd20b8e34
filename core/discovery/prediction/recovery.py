"""How well hidden labels come back, and which findings stand behind a prediction."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from screenroom.core.discovery.analyses.findings import GUILT
from screenroom.core.discovery.prediction.predictions import Predictions

RELIABILITY_BINS = 10
FEWEST_IN_BIN = 25


def recovery_table(predictions: Sequence[Predictions]) -> pd.DataFrame:
    """A row for each layer, from labels that were hidden while they were predicted."""
    rows = []
    for each in predictions:
        hidden = each.recovered
        row = {"layer": each.layer, "predicted": len(each.unmeasured), "hidden": len(hidden)}
        if len(hidden):
            row |= {
                "right": hidden["right"].mean(),
                "baseline": each.baseline,
                "right_at_half": right_at_half(hidden),
            }
        if hidden["estimate"].notna().any():
            row["correlation"] = hidden["estimate"].corr(hidden["truth"].astype(float))
            row["covered"] = hidden["truth"].astype(float).between(hidden["low"], hidden["high"]).mean()
        rows.append(row | {"note": each.why_none})
    measures = ["right", "baseline", "right_at_half", "correlation", "covered"]
    return pd.DataFrame(rows, columns=["layer", "predicted", "hidden", *measures, "note"])


def precision_curve(hidden: pd.DataFrame) -> pd.DataFrame:
    """The share that is right among the surest 1, 2, 3... calls."""
    calls = np.arange(1, len(hidden) + 1)
    return pd.DataFrame({"calls": calls, "precision": hidden["right"].to_numpy(float).cumsum() / calls})


def right_at_half(hidden: pd.DataFrame) -> int:
    """Right calls in the longest run of surest calls that is at least half right."""
    right = hidden["right"].to_numpy(int).cumsum()
    return int(right[2 * right > np.arange(len(right))].max(initial=0))


def reliability(hidden: pd.DataFrame) -> pd.DataFrame:
    """Stated against delivered, in equal groups of genes from the surest to the least sure."""
    bins = np.clip(len(hidden) // FEWEST_IN_BIN, 1, RELIABILITY_BINS)
    groups = hidden.groupby(np.arange(len(hidden)) * bins // len(hidden))
    return groups.agg(stated=("probability", "mean"), delivered=("right", "mean"), genes=("right", "size"))


def with_backing(predicted: pd.DataFrame, findings: pd.DataFrame) -> pd.DataFrame:
    """Adds the best of these findings that makes the same call for the same gene."""
    guilty = findings[findings["kind"] == GUILT]
    backing: dict[tuple[str, str, str], tuple[str, float]] = {}
    for row in guilty[::-1].itertuples():
        backing |= {(gene, row.layer, row.category): (row.finding, row.q) for gene in row.genes}
    # A quantity's call reads "high (at least 0.5)", and its finding "high".
    calls = predicted["category"].where(
        predicted["estimate"].isna(), predicted["category"].str.split().str[0]
    )
    keys = zip(predicted["gene_id"].tolist(), predicted["layer"].tolist(), calls.tolist(), strict=True)
    backed = pd.DataFrame([backing.get(key, ("", np.nan)) for key in keys], columns=["finding", "finding_q"])
    return predicted.reset_index(drop=True).join(backed)
