"""The same questions asked again: of shuffled layers, and of reseeded maps."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from screenroom.core.discovery.analyses.family import Questions, Survey, survey
from screenroom.core.discovery.analyses.layers import Clusters, numbered_clusters
from screenroom.core.discovery.maps.clustering import find_clusters
from screenroom.core.discovery.settings import Claims, Clustering
from screenroom.core.discovery.validation.matching import found_again
from screenroom.core.engine.parallel import spread

SHUFFLES = 20


def on_shuffled_layers(clusters: Clusters, questions: Questions, claims: Claims, seed: int) -> pd.DataFrame:
    """Every claim of `SHUFFLES` runs, numbered in `shuffle`, in which each layer is dealt to random genes."""
    innocent = replace(questions, circles={}, repeats={})
    runs = spread(_shuffled, range(SHUFFLES), clusters, innocent, claims, seed, step="Shuffling the layers")
    return pd.concat(runs, ignore_index=True).sort_values("q", kind="stable", ignore_index=True)


def _shuffled(run: int, clusters: Clusters, questions: Questions, claims: Claims, seed: int) -> pd.DataFrame:
    found = survey(clusters, questions.shuffled(np.random.default_rng([seed, run])), claims).findings
    return found[["sentence", "kind", "p", "q"]].assign(shuffle=run + 1)


def cluster_each(layouts: Sequence[np.ndarray], clustering: Clustering) -> list[np.ndarray]:
    return spread(find_clusters, layouts, clustering, step="Clustering the reseeded maps")


def on_other_maps(
    found: Survey, clusters: Clusters, labels: Sequence[np.ndarray], questions: Questions, claims: Claims
) -> np.ndarray:
    """(findings, maps): the q at which each finding comes back on each map; NaN if it does not."""
    others = (survey(numbered_clusters(each, clusters.gene_ids), questions, claims) for each in labels)
    return np.column_stack([found_again(found.findings, other.findings) for other in others])
