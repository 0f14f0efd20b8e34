"""One finding or one gene, close up."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from screenroom.core.discovery.analyses.family import Questions
from screenroom.core.discovery.analyses.findings import CONJUNCTION, DISAGREEMENT, FRAGMENTATION
from screenroom.core.discovery.analyses.layers import Clusters, Layer

EVERYWHERE = "All genes"
MOST_BARS = 7
MOST_SIBLINGS = 10
MOST_MATCHES = 8


def roles(finding: Any, clusters: Clusters) -> dict[str, np.ndarray]:
    """The rows of a finding's clusters, by the part that they play in it."""
    homes = finding.sibling_clusters or [finding.cluster]
    rows = np.concatenate([clusters.members[clusters.names.index(home)] for home in homes])
    if finding.kind == FRAGMENTATION:
        groups = {finding.category: finding.genes}
    elif finding.kind == DISAGREEMENT:
        groups = {
            finding.other_category or f"low {finding.other}": finding.genes,
            finding.other_category_high or f"high {finding.other}": finding.genes_high,
        }
    else:
        groups = {"predicted": finding.genes, "evidence": finding.supporting_genes}
    ids = pd.Index(clusters.gene_ids[rows])
    parts = {role: rows[ids.isin(genes)] for role, genes in groups.items()}
    return parts | {"rest of the cluster": np.setdiff1d(rows, np.concatenate(list(parts.values())))}


def gene_list(
    finding: Any, clusters: Clusters, questions: Questions, descriptions: pd.DataFrame
) -> pd.DataFrame:
    parts = roles(finding, clusters)
    rows = np.concatenate(list(parts.values()))
    listed = pd.DataFrame(
        {
            "gene_id": clusters.gene_ids[rows],
            "role in the finding": np.repeat(list(parts), [len(part) for part in parts.values()]),
            "cluster": clusters.of_genes()[rows],
        }
    ).infer_objects()
    labels = {
        name: questions.everything[name].shown()[rows] for name in (finding.layer, finding.other) if name
    }
    described = descriptions.iloc[rows].reset_index(drop=True)
    return pd.concat([listed, pd.DataFrame(labels), described], axis=1).loc[
        :, lambda t: ~t.columns.duplicated()
    ]


def evidence(finding: Any, clusters: Clusters, questions: Questions) -> pd.DataFrame | dict[str, np.ndarray]:
    """What the test saw: shares of categories (a column for each group of genes), or each group's values."""
    first, tested = (questions.everything[name] for name in (finding.layer, finding.other or finding.layer))
    if finding.kind == FRAGMENTATION:
        homes = finding.sibling_clusters[:MOST_SIBLINGS]
        alike = first.holds(first.categories.index(finding.category))
        return _shares(tested, {f"Cluster {home}": _inside(clusters, home) & alike for home in homes})
    name, inside = f"Cluster {finding.cluster}", _inside(clusters, finding.cluster)
    if finding.kind == CONJUNCTION:
        return _pair_shares(finding, first, tested, {name: inside, EVERYWHERE: np.ones(len(inside), bool)})
    if finding.kind == DISAGREEMENT and first.is_category:
        inside &= first.holds(first.categories.index(finding.category))
    elif finding.kind == DISAGREEMENT:
        inside &= first.known & first.near(finding.mean_in)
    if tested.is_category:
        return _shares(tested, {name: inside, EVERYWHERE: tested.known})
    return {name: tested.values[inside & tested.known], EVERYWHERE: tested.values[tested.known]}


def search_genes(nodes: pd.DataFrame, descriptions: Sequence[str], text: str) -> np.ndarray:
    """The row with this identifier, or else all whose identifier or description holds the text."""
    ids, text = nodes["gene_id"], text.strip()
    for found in (ids == text, ids.str.lower() == text.lower()):
        if found.any():
            return np.flatnonzero(found)
    holds = [
        nodes[name].astype("str").str.contains(text, case=False, regex=False)
        for name in ("gene_id", *descriptions)
    ]
    return np.flatnonzero(np.any(holds, axis=0))


def _inside(clusters: Clusters, name: int | str) -> np.ndarray:
    return clusters.codes == clusters.names.index(name)


def _shares(layer: Layer, groups: dict[str, np.ndarray]) -> pd.DataFrame:
    counts = pd.DataFrame(
        {
            name: np.bincount(layer.values[genes & layer.known], minlength=len(layer.categories))
            for name, genes in groups.items()
        },
        index=list(layer.categories),
    )
    shares = counts / counts.sum()
    prominence = shares.drop(columns=EVERYWHERE, errors="ignore").sum(axis=1)
    shown = prominence[prominence > 0].sort_values(ascending=False, kind="stable").index[: MOST_BARS - 1]
    if len(shares) > MOST_BARS:
        shares = pd.concat([shares.loc[shown], shares.drop(shown).sum().to_frame("all others").T])
    return shares.rename(columns=lambda name: f"{name} ({counts[name].sum():,})")


def _pair_shares(finding: Any, first: Layer, second: Layer, groups: dict[str, np.ndarray]) -> pd.DataFrame:
    a = first.holds(first.categories.index(finding.category))
    b = second.holds(second.categories.index(finding.other_category))
    names = (
        "both",
        f"only {first.name}:\n{finding.category}",
        f"only {second.name}:\n{finding.other_category}",
        "neither",
    )
    both = first.known & second.known
    return _shares(Layer("", first.kind, np.select([a & b, a, b], [0, 1, 2], 3), names, both, ~both), groups)
