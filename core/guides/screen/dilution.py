"""What bounded scores say of the reads under the cut.

If those reads are in cells, a hit's listed share is diluted, and its cells must score all the higher to
explain its wells. No cell can score beyond the range of the scores, which limits the dilution.
"""

import numpy as np
from scipy import sparse

_FEWEST_WELLS = 5
_ERRORS = 3  # standard errors by which an effect must exceed the range


def most_in_cells(
    shares: sparse.csr_array, unlisted: np.ndarray, well: np.ndarray, scores: np.ndarray, library: np.ndarray
) -> float:
    """The largest part of the `unlisted` reads that can be in cells, from 0 to 1.

    `shares` is (wells, guides), `well` and `scores` are (cells,), and `library` is a mask of the wells.
    """
    scored = np.isfinite(scores)
    cells = np.bincount(well[scored], minlength=len(library))
    used = library & (cells > 0) & (np.diff(shares.indptr) > 0)
    if used.sum() < 4 * _FEWEST_WELLS or not unlisted[used].any():
        return 1.0
    means = np.bincount(well[scored], scores[scored], len(library))[used] / cells[used]
    usual, table, weight = np.median(means), shares[used].tocoo(), cells[used] / (cells[used] + 20)
    rise, weight, rare = (means - usual)[table.row], weight[table.row], unlisted[used][table.row]
    wells = np.bincount(table.col)

    def impossible(part: float) -> np.ndarray:
        share = table.data * (1 - rare) / (1 - (1 - part) * rare)
        squares = np.bincount(table.col, weight * share**2) + 1e-12
        effect = np.bincount(table.col, weight * share * rise) / squares
        # The larger of the usual error and the jackknife's, which one odd well cannot fool.
        residual, leverage = rise - effect[table.col] * share, weight * share**2 / squares[table.col]
        jackknife = (
            np.bincount(table.col, (weight * share * residual / (1 - leverage + 1e-9)) ** 2) / squares**2
        )
        margin = _ERRORS * np.sqrt(np.maximum(jackknife, np.mean(weight * residual**2) / squares))
        beyond = (usual + effect - margin > np.nanmax(scores)) | (usual + effect + margin < np.nanmin(scores))
        return beyond & (wells >= _FEWEST_WELLS)

    anyway = impossible(0)
    return next(float(part) for part in np.linspace(1, 0, 11) if not (impossible(part) & ~anyway).any())
