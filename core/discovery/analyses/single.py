"""The four analyses, one at a time."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from screenroom.core.discovery.analyses import rules
from screenroom.core.discovery.analyses.conjunction import conjunction_tests
from screenroom.core.discovery.analyses.disagreement import disagreement_tests
from screenroom.core.discovery.analyses.family import ALPHA, SEED, Questions, ask
from screenroom.core.discovery.analyses.findings import FRAGMENTATION, as_one_family, table
from screenroom.core.discovery.analyses.fragmentation import PERMUTATIONS, fragmentation_tests
from screenroom.core.discovery.analyses.guilt import guilt_tests
from screenroom.core.discovery.analyses.layers import DISCRETE, MOST_NUMBERED_CATEGORIES, read_clusters
from screenroom.core.discovery.settings import Claims
from screenroom.core.discovery.validation.circularity import Families
from screenroom.core.errors import InputError


def guilt(
    nodes: pd.DataFrame,
    labels: ArrayLike,
    layer: str,
    kind: str | None = None,
    min_cluster: int = rules.MIN_CLUSTER,
    min_category: int = rules.MIN_CATEGORY,
    min_predictions: int = rules.MIN_PREDICTIONS,
    min_lift: float = rules.MIN_LIFT,
    max_share: float = rules.MAX_SHARE,
    used_columns: Iterable[str] = (),
    families: Families = (),
) -> pd.DataFrame:
    """Clusters whose measured genes stand out in a layer, with the unmeasured genes that they speak for."""
    claims = Claims(
        min_cluster=min_cluster,
        min_category=min_category,
        min_predictions=min_predictions,
        min_lift=min_lift,
        max_share=max_share,
    )
    asked = ask(nodes, [layer], used_columns=used_columns, families=families, kinds={layer: kind})
    return as_one_family([asked.test(guilt_tests, read_clusters(nodes, labels), asked.layers[0], claims)])


def disagreement(
    nodes: pd.DataFrame,
    labels: ArrayLike,
    layer_a: str,
    layer_b: str,
    min_cluster: int = rules.MIN_CLUSTER,
    min_category: int = rules.MIN_CATEGORY,
    purity: float = rules.MIN_AGREEMENT,
    used_columns: Iterable[str] = (),
    families: Families = (),
    seed: int = SEED,
) -> pd.DataFrame:
    """Clusters that agree on A and split on B. `genes` is the low or smaller side, `genes_high` the other."""
    claims = Claims(min_cluster=min_cluster, min_category=min_category, purity=purity, max_share=1)
    asked = _pair(nodes, layer_a, layer_b, used_columns, families)
    tests = asked.test(disagreement_tests, read_clusters(nodes, labels), *asked.pairs[0], claims, seed=seed)
    return as_one_family([tests])


def conjunction(
    nodes: pd.DataFrame,
    labels: ArrayLike,
    layer_a: str,
    layer_b: str,
    min_cluster: int = rules.MIN_CLUSTER,
    min_category: int = rules.MIN_CATEGORY,
    min_interaction: float = rules.MIN_INTERACTION,
    max_share: float = rules.MAX_SHARE,
    used_columns: Iterable[str] = (),
    families: Families = (),
) -> pd.DataFrame:
    """Clusters that are richer in a pair of categories than in either of them."""
    claims = Claims(
        min_cluster=min_cluster,
        min_category=min_category,
        min_interaction=min_interaction,
        max_share=max_share,
    )
    asked = _pair(nodes, layer_a, layer_b, used_columns, families, categories=True)
    return as_one_family(
        [asked.test(conjunction_tests, read_clusters(nodes, labels), *asked.pairs[0], claims)]
    )


def explains_fragmentation(
    nodes: pd.DataFrame,
    labels: ArrayLike,
    layer_a: str,
    layer_b: str,
    permutations: int = PERMUTATIONS,
    seed: int = SEED,
    min_cluster: int = rules.MIN_CLUSTER,
    min_category: int = rules.MIN_CATEGORY,
    used_columns: Iterable[str] = (),
    families: Families = (),
) -> pd.DataFrame:
    """For each category of A that has several clusters: do they differ in B?

    `permutations` is the least number of shuffles; more are drawn where q depends on it. The last row,
    `__run__`, gives the share of sibling clusters that B explains at q <= 0.05.
    """
    if permutations < 1:
        raise InputError(f"permutations must be at least 1, not {permutations}.")
    claims = Claims(min_cluster=min_cluster, min_category=min_category, max_share=1)
    asked = _pair(nodes, layer_a, layer_b, used_columns, families, categories=True)
    clusters = read_clusters(nodes, labels)
    tests = asked.test(
        fragmentation_tests, clusters, *asked.pairs[0], claims, seed=seed, permutations=permutations
    )
    found = as_one_family([tests]).assign(fraction_explained=np.nan)
    if found.empty:
        return found
    siblings = found["n_sibling_clusters"]
    run = {"kind": FRAGMENTATION, "layer": layer_a, "other": layer_b, "category": "__run__"}
    run |= {name: found[name].mean() for name in ("observed_distance", "null_mean", "excess")}
    last = table([run | {"n_sibling_clusters": siblings.sum(), "circular": found["circular"].any()}])
    last["fraction_explained"] = siblings[found["q"] <= ALPHA].sum() / siblings.sum()
    return pd.concat([found, last], ignore_index=True)


def _pair(
    nodes: pd.DataFrame,
    first: str,
    second: str,
    used_columns: Iterable[str],
    families: Families,
    *,
    categories: bool = False,
) -> Questions:
    if first == second:
        raise InputError(f"{first} cannot be compared with itself: choose two different layers.")
    kinds = dict.fromkeys((first, second), DISCRETE if categories else None)
    asked = ask(nodes, [first], [second], used_columns=used_columns, families=families, kinds=kinds)
    for layer in asked.everything.values():
        numbers = pd.api.types.is_any_real_numeric_dtype(nodes[layer.name])
        if numbers and len(layer.categories) > MOST_NUMBERED_CATEGORIES:
            raise InputError(f"{layer.name} is a quantity, and this analysis needs two categories.")
    return asked
