"""The same finding on another map: the same claim, about the same genes."""

from collections import defaultdict

import numpy as np
import pandas as pd

from screenroom.core.discovery.analyses.findings import Row

_CLAIM = ("kind", "layer", "other", "category", "other_category", "other_category_high")


def claims_of(findings: pd.DataFrame) -> list[str]:
    """What each finding says, without the cluster's number or the order of its two sides."""
    rows = zip(*(findings[name].tolist() for name in _CLAIM), strict=True)
    return ["\n".join([*row[:4], *sorted(row[4:])]) for row in rows]


def members_of(findings: pd.DataFrame) -> list[list[str]]:
    """The genes that each finding speaks for or rests on."""
    return (findings["genes"] + findings["genes_high"] + findings["supporting_genes"]).tolist()


def found_again(findings: pd.DataFrame, others: pd.DataFrame) -> np.ndarray:
    """For each finding, the least q at which `others` make its claim of half its genes; NaN if at none.

    Counting genes and not clusters, a claim survives when its cluster is cut in two or joins another.
    """
    best: dict[str, Row] = defaultdict(dict)
    worst_first = others.sort_values("q", ascending=False)
    for claim, genes, q in zip(
        claims_of(worst_first), members_of(worst_first), worst_first["q"], strict=True
    ):
        best[claim].update(dict.fromkeys(genes, q))
    halfway = [
        sorted(best[claim].get(gene, np.inf) for gene in genes)[(len(genes) - 1) // 2]
        for claim, genes in zip(claims_of(findings), members_of(findings), strict=True)
    ]
    return np.where(np.isinf(halfway), np.nan, halfway)


def compare(before: pd.DataFrame, now: pd.DataFrame) -> pd.DataFrame:
    """What differs between two tables of findings that count."""

    def is_identical(findings: pd.DataFrame, others: pd.DataFrame) -> list[bool]:
        known = set(zip(claims_of(others), map(frozenset, members_of(others)), strict=True))
        return [
            each in known
            for each in zip(claims_of(findings), map(frozenset, members_of(findings)), strict=True)
        ]

    is_new, is_lost = np.isnan(found_again(now, before)), np.isnan(found_again(before, now))
    parts = {
        "gained": now[is_new],
        "lost": before[is_lost],
        "changed": now[~is_new & ~np.array(is_identical(now, before), bool)],
    }
    rows = pd.concat([part[["sentence", "kind", "q", "genes"]] for part in parts.values()], ignore_index=True)
    changes = np.repeat(list(parts), [len(part) for part in parts.values()])
    rows.insert(0, "change", pd.Categorical(changes, list(parts)))
    return rows
