"""Which guides look alike, judged by their effects on the features that some guide changes."""

import numpy as np
import pandas as pd

from screenroom.core.guides.hits.phenotypes import Phenotypes


def directions(phenotypes: Phenotypes, fdr: float) -> pd.DataFrame:
    """A unit vector of effects for each one with a phenotype. The others' directions are only noise."""
    effects = _signatures(phenotypes, phenotypes.significant(fdr)["name"].unique().tolist(), fdr)
    return effects.div(np.linalg.norm(effects, axis=1), axis=0)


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
