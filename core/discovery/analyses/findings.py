"""The table of findings: one family of tests, corrected before anything is filtered out of it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from screenroom.core.discovery.analyses.sentences import sentence
from screenroom.core.engine.tasks import digest
from screenroom.core.numerics.statistics import benjamini_hochberg

GUILT, DISAGREEMENT, CONJUNCTION, FRAGMENTATION = "guilt", "disagreement", "conjunction", "fragmentation"
KINDS = (GUILT, DISAGREEMENT, CONJUNCTION, FRAGMENTATION)
MOST_LIFT_COUNTED = 50

Row = dict[str, Any]

_BLANKS: dict[type, Any] = {str: "", float: np.nan, int: 0, bool: False, list: (), object: None}
COLUMNS: dict[str, type] = {
    **dict.fromkeys(["finding", "kind", "layer", "other"], str),
    "cluster": object,
    **dict.fromkeys(["category", "other_category", "sentence"], str),
    **dict.fromkeys(["p", "q"], float),
    "circular": bool,
    "circular_reason": str,
    **dict.fromkeys(["n_cluster", "n_known", "n_hits", "n_predicted"], int),
    **dict.fromkeys(["purity", "background", "lift", "effect", "mean_in", "mean_out"], float),
    **dict.fromkeys(["gap", "cut", "mean_low", "mean_high"], float),
    "other_category_high": str,
    **dict.fromkeys(["joint_lift", "lift_a", "lift_b", "interaction_ratio", "product_ratio"], float),
    "n_sibling_clusters": int,
    "sibling_clusters": list,
    **dict.fromkeys(["observed_distance", "null_mean", "excess"], float),
    **dict.fromkeys(["genes", "genes_high", "supporting_genes", "circular_columns", "used_columns"], list),
}


@dataclass(frozen=True)
class Tests:
    """One analysis of one layer, or of one pair of layers, before correction."""

    rows: list[Row] = field(default_factory=list)  # those strong enough to report, whatever their p
    unreported: np.ndarray = field(default_factory=lambda: np.empty(0))  # the p of the others, if under 1
    size: int = 0  # every test that could have been reported
    circular: bool = False


def q_values(family: Sequence[Tests]) -> np.ndarray:
    """q of every test: first those of the rows, in order, then the unreported ones.

    Circular tests count towards the family's size, but their foregone successes may not lower the bar
    for the others.
    """
    reported = [row["p"] for tests in family for row in tests.rows]
    p = np.concatenate([reported, *(tests.unreported for tests in family)])
    lengths = [len(tests.rows) for tests in family] + [len(tests.unreported) for tests in family]
    circular = np.repeat([tests.circular for tests in family] * 2, lengths)
    size = sum(tests.size for tests in family)
    independent = benjamini_hochberg(np.where(circular, 1, p), tests=size)
    return np.where(circular, benjamini_hochberg(p, tests=size), independent)


def as_one_family(family: Sequence[Tests]) -> pd.DataFrame:
    """The rows of all these tests with their q, best first."""
    rows = [row for tests in family for row in tests.rows]
    rows = [
        row | {"q": q, "finding": _name(row), "sentence": sentence(row)}
        for row, q in zip(rows, q_values(family), strict=False)
    ]
    return table(sorted(rows, key=lambda row: (row["q"], row["p"], -row["lift"])))


def table(rows: Sequence[Row]) -> pd.DataFrame:
    columns: dict[str, Any] = {}
    for name, kind in COLUMNS.items():
        values = [row.get(name, _BLANKS[kind]) for row in rows]
        if kind is list:
            columns[name] = np.fromiter(map(list, values), object, len(values))
        elif kind is object:
            columns[name] = pd.Series(values, dtype=object if None in values else None)
        else:
            columns[name] = pd.array(values, "str") if kind is str else np.array(values, kind)
    return pd.DataFrame(columns)


def _name(row: Row) -> str:
    """The same claim about the same genes has the same name, in any run."""
    parts = ("kind", "layer", "other", "cluster", "category", "other_category", "genes")
    return "F" + digest([str(row.get(part)) for part in parts])[:9]


def surviving(findings: pd.DataFrame, alpha: float = 0.05) -> pd.DataFrame:
    """The findings that count: significant, and not circular."""
    kept = findings["q"] <= alpha
    return findings[kept & ~findings["circular"].astype(bool) if "circular" in findings else kept]


def yield_score(findings: pd.DataFrame, alpha: float = 0.05) -> float:
    """How much a map says: strong findings about many genes score most, and circular ones nothing."""
    if findings.empty:
        return 0.0
    kept = surviving(findings, alpha)
    strength = np.log1p(np.minimum(kept["lift"].to_numpy(float), MOST_LIFT_COUNTED))
    return float(np.nansum(strength * np.log1p(kept["n_predicted"].to_numpy(float))))
