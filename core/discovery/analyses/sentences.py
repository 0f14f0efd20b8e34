"""Each finding as one plain sentence."""

from collections.abc import Mapping
from typing import Any


def sentence(row: Mapping[str, Any]) -> str:
    write = {"guilt": _guilt, "disagreement": _split, "conjunction": _pair, "fragmentation": _fragments}
    return write[row["kind"]](row)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _guilt(row: Mapping[str, Any]) -> str:
    if "effect" in row:
        claim = (
            f"Cluster {row['cluster']} is {row['category']} in {row['layer']} "
            f"(mean {row['mean_in']:.3g}, against {row['mean_out']:.3g} elsewhere)"
        )
        return claim + _so(row, "unmeasured gene")
    claim = (
        f"In cluster {row['cluster']}, {row['n_hits']:,} of {row['n_known']:,} genes labelled in "
        f"{row['layer']} are {row['category']} ({row['lift']:.1f}× the usual rate)"
    )
    return claim + _so(row, "unlabelled gene")


def _split(row: Mapping[str, Any]) -> str:
    low, high = len(row["genes"]), len(row["genes_high"])
    if "gap" in row:
        sides = f"{low:,} genes near {row['mean_low']:.3g} and {high:,} near {row['mean_high']:.3g}"
    else:
        sides = f"{high:,} genes are {row['other_category_high']} and {low:,} are {row['other_category']}"
    agreed = row["category"] or f"about {row['mean_in']:.3g}"
    return (
        f"Cluster {row['cluster']} agrees on {row['layer']} ({agreed}) but splits on {row['other']}: {sides}."
    )


def _pair(row: Mapping[str, Any]) -> str:
    claim = (
        f"In cluster {row['cluster']}, {row['n_hits']:,} of {row['n_known']:,} genes are both "
        f"{row['category']} ({row['layer']}) and {row['other_category']} ({row['other']}), "
        f"{row['lift']:.1f}× the usual rate"
    )
    return claim + _so(row, "incompletely labelled gene")


def _fragments(row: Mapping[str, Any]) -> str:
    return (
        f"The genes whose {row['layer']} is {row['category']} fall into {row['n_sibling_clusters']} clusters "
        f"that differ in {row['other']} by {row['observed_distance']:.0%}, "
        f"against {row['null_mean']:.0%} by chance."
    )


def _so(row: Mapping[str, Any], noun: str) -> str:
    return f", so its {counted(row['n_predicted'], noun)} may be too." if row["n_predicted"] else "."
