"""The same finding on another map: the same claim, resting on the same genes."""

from collections import defaultdict
from collections.abc import Iterator
from zlib import crc32

import numpy as np
import pandas as pd

_CLAIM = ("kind", "layer", "other", "category", "other_category", "other_category_high")
SAMPLED_GENES = 8


def claims_of(findings: pd.DataFrame) -> list[str]:
    """What each finding says, without the cluster's number or the order of its two sides."""
    rows = zip(*(findings[name].tolist() for name in _CLAIM), strict=True)
    return ["\n".join([*row[:4], *sorted(row[4:])]) for row in rows]


def members_of(findings: pd.DataFrame) -> list[list[str]]:
    """The genes that each finding speaks for or rests on."""
    return (findings["genes"] + findings["genes_high"] + findings["supporting_genes"]).tolist()


def found_again(findings: pd.DataFrame, others: pd.DataFrame) -> np.ndarray:
    """For each finding, the least q at which `others` make its claim of half its evidence; NaN if at none.

    Counting genes and not clusters, a claim survives when its cluster is cut in two or joins another.
    """
    best: dict[str, dict[str, float]] = defaultdict(dict)
    worst_first = others.sort_values("q", ascending=False)
    for claims, genes, q in zip(
        _every_claim(worst_first), _evidence(worst_first), worst_first["q"], strict=True
    ):
        for claim in claims:
            best[claim].update(dict.fromkeys(genes, q))
    halfway = [
        sorted(best[claim].get(gene, np.inf) for gene in genes)[(len(genes) - 1) // 2]
        for claim, genes in zip(claims_of(findings), _evidence(findings), strict=True)
    ]
    return np.where(np.isinf(halfway), np.nan, halfway)


def handles(findings: pd.DataFrame) -> list[str]:
    """Short texts that find each finding again: its name, then hashes of its claim and of a few genes."""
    rows = zip(findings["finding"], claims_of(findings), _evidence(findings), strict=True)
    return [
        ".".join([name, _hashed(claim), *map(_hashed, genes[:: -(-len(genes) // SAMPLED_GENES)])])
        for name, claim, genes in rows
    ]


def follow(handle: str, findings: pd.DataFrame) -> pd.DataFrame:
    """As a table of one row: the finding with this name, or else the one that took its place, or none."""
    name, *hashes = handle.split(".")
    same = findings[findings["finding"] == name]
    if len(same) or len(hashes) < 2:
        return same
    claim, *sample = hashes
    shared = np.array(
        [
            len(set(sample) & set(map(_hashed, genes))) if claim in map(_hashed, claims) else 0
            for claims, genes in zip(_every_claim(findings), _evidence(findings), strict=True)
        ],
        int,
    )
    # Its cluster may have been cut into several, of which the largest piece stands for it.
    return findings.iloc[[shared.argmax()] if 2 * shared.sum() >= len(sample) else []]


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


def _evidence(findings: pd.DataFrame) -> list[list[str]]:
    """The measured genes behind each finding. Unlabelled genes come and go without changing an enrichment."""
    rows = zip(findings["supporting_genes"], findings["genes"], findings["genes_high"], strict=True)
    return [supporting or low + high for supporting, low, high in rows]


def _every_claim(findings: pd.DataFrame) -> Iterator[list[str]]:
    """Each finding's claim, and the same claim for each set that was folded into it."""
    for claim, name, folded in zip(
        claims_of(findings), findings["category"], findings["folded_sets"], strict=True
    ):
        yield [claim, *(claim.replace(f"\n\n{name}\n", f"\n\n{other}\n") for other in folded)]


def _hashed(text: str) -> str:
    return f"{crc32(str(text).encode()) % 16**6:x}"
