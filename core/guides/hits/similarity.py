"""Which guides look alike, judged by their effects on the features that some guide changes."""

import numpy as np
import pandas as pd

from screenroom.core.guides.hits.phenotypes import Phenotypes


def look_alikes(phenotypes: Phenotypes, name: str, fdr: float) -> pd.Series:
    """The cosine similarity of `name` to each other one with a phenotype, highest first.

    Without a phenotype of its own it is like none: the directions of noise mean nothing.
    """
    names = phenotypes.significant(fdr)["name"].unique().tolist()
    if name not in names:
        return pd.Series(dtype=float)
    effects = _signatures(phenotypes, names, fdr).to_numpy()
    units = effects / np.linalg.norm(effects, axis=1, keepdims=True)
    return pd.Series(units @ units[names.index(name)], names).drop(name).sort_values(ascending=False)


def clustered(phenotypes: Phenotypes, names: list[str], fdr: float, most_features: int) -> pd.DataFrame:
    """The effects of `names` on the features that they change most, with like rows and columns together."""
    effects = _signatures(phenotypes, names, fdr).dropna()
    effects = effects[effects.abs().max().nlargest(most_features).index]
    return effects.iloc[_leaf_order(effects.to_numpy()), _leaf_order(effects.to_numpy().T)]


def _signatures(phenotypes: Phenotypes, names: list[str], fdr: float) -> pd.DataFrame:
    """(names, features). Of correlated features only one counts, so that no trait weighs in twice."""
    found = phenotypes.significant(fdr)
    columns = found["column"].to_numpy()[found["name"].isin(names)]
    columns = columns[np.unique(phenotypes.features.group[columns], return_index=True)[1]]
    effects = phenotypes.effects[np.ix_(phenotypes.names.get_indexer(names), columns)]
    return pd.DataFrame(effects, names, phenotypes.features.names[columns])


def _leaf_order(points: np.ndarray) -> np.ndarray:
    from scipy.cluster import hierarchy

    if len(points) < 3 or not points.size:
        return np.arange(len(points))
    return hierarchy.leaves_list(hierarchy.linkage(points, "average", optimal_ordering=True))
