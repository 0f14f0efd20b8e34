"""What each gene does to cells' looks, as a gene table for Discovery.

Profiles are estimated across wells. Averaging the cells called for a gene would only return the looks that
they were called by.
"""

import numpy as np
import pandas as pd
from scipy import sparse

from screenroom.core.engine.progress import progress
from screenroom.core.errors import InputError
from screenroom.core.guides.hits.effects import Effects, membership
from screenroom.core.guides.screen.wells import WellShares, well_codes
from screenroom.core.readers.data import Screen

OUTLYING = 5  # standard deviations
WELL_VARIANCE = 0.02  # of a well's mean however many cells it has, with a cell's as 1
GENE_VARIANCE = 0.5  # expected of a gene's effect on a feature; shrinks genes that few cells carry
LAYERS = ("score_hit", "score_effect")


def gene_profiles(screen: Screen, shares: WellShares, effects: Effects, fdr: float = 0.05) -> pd.DataFrame:
    """`gene_id`, the `LAYERS`, then the gene's effect on each feature, in cell standard deviations."""
    genes = effects.genes[effects.genes["wells"] > 0].sort_values("gene", ignore_index=True)
    if not screen.feature_names or genes.empty:
        raise InputError("Gene profiles need morphology features, and wells with both cells and reads.")
    gene_of = pd.Index(genes["gene"]).get_indexer([screen.genes.get(each, each) for each in shares.guides])
    design = shares.matrix[effects.tested][:, gene_of >= 0] @ membership(gene_of[gene_of >= 0], len(genes))

    wells = well_codes(screen)
    cells = np.bincount(wells, minlength=len(screen.layout))[effects.tested]
    means = pd.DataFrame(_well_means(screen.features, wells, len(screen.layout))[effects.tested])
    plates = screen.layout["plate"].to_numpy()[effects.tested]
    centred = (means - means.groupby(plates).transform("median")).fillna(0).to_numpy()
    root = (1 / cells + WELL_VARIANCE)[:, None] ** -0.5
    profiles = _ridge(sparse.csr_array(design * root), centred * root)

    direction = np.where(genes["effect"] > 0, "raises the score", "lowers the score")
    hit = pd.Series(np.where(genes["q"] <= fdr, direction, "no effect found")).where(genes["q"].notna())
    table = pd.DataFrame({"gene_id": genes["gene"], **dict(zip(LAYERS, (hit, genes["effect"]), strict=True))})
    features = pd.DataFrame(profiles - np.median(profiles, axis=0), columns=list(screen.feature_names))
    return table.join(features.loc[:, features.any()].rename(columns={n: f"{n}_feature" for n in table}))


def _well_means(features: np.ndarray, wells: np.ndarray, size: int) -> np.ndarray:
    """(wells, features): means of standardised values, with outliers drawn in and gaps skipped."""
    means = np.full((size, features.shape[1]), np.nan)
    for index in range(features.shape[1]):
        progress("Averaging wells", index / features.shape[1])
        column = features[:, index].astype(float)
        known = np.isfinite(column)
        values, where = column[known], wells[known]
        if not len(values):
            continue
        low, centre, high = np.quantile(values[:: len(values) // 50_000 + 1], [0.16, 0.5, 0.84])
        if spread := (high - low) / 2 or values.std():
            scaled = np.clip((values - centre) / spread, -OUTLYING, OUTLYING)
            counts = np.bincount(where, minlength=size)
            np.divide(np.bincount(where, scaled, size), counts, out=means[:, index], where=counts > 0)
    return means


def _ridge(design: sparse.csr_array, responses: np.ndarray) -> np.ndarray:
    """Solved among the genes or among the wells, whichever are fewer."""
    wells, genes = design.shape
    gram = (design.T @ design if genes <= wells else design @ design.T).toarray()
    gram[np.diag_indices_from(gram)] += 1 / GENE_VARIANCE
    if genes <= wells:
        return np.linalg.solve(gram, design.T @ responses)
    return design.T @ np.linalg.solve(gram, responses)
