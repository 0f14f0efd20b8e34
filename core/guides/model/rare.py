"""Guides under the cut become candidates after all, once looks have shown that they are in cells."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from screenroom.core.guides.model.fit import RECOGNISABLE, Fit
from screenroom.core.guides.model.pool import Pool

WORTH_A_REFIT = 0.05  # of all cells
_LEAST_SHARE = 0.002
_MOST_PAIRS = 6_000_000  # of a cell and a rare guide


def with_rare_guides(pool: Pool, rare: sparse.csr_array, first: Fit) -> Pool:
    """Add the rare guides that the `first` fit can recognise. Any other could never be called.

    `rare` is (wells, guides), the parts of `pool.unlisted` that go to each of the pool's guides.
    """
    trust, rare, sizes = first.trust.unlisted, rare.tocoo(), pool.sizes
    whole = 1 - (1 - trust) * pool.unlisted
    in_cells = trust * rare.data / whole[rare.row]
    added = (first.standing[rare.col] > RECOGNISABLE) & (in_cells >= _LEAST_SHARE)
    order = np.argsort(-in_cells * added, kind="stable")
    added[order] &= np.cumsum(sizes[rare.row[order]]) <= _MOST_PAIRS
    if not any(first.weights.values()) or sizes[rare.row] @ (in_cells * added) < WORTH_A_REFIT * sizes.sum():
        return pool

    listed = sparse.csr_array(
        (pool.share * ((1 - pool.unlisted) / whole)[pool.entry_well], pool.guide, pool.start), rare.shape
    ) + sparse.csr_array((in_cells[added], (rare.row[added], rare.col[added])), rare.shape)
    totals = listed.sum(axis=1)
    rest = np.bincount(rare.col, in_cells * ~added, len(pool.guides)) + 1e-9
    return replace(
        pool,
        start=listed.indptr,
        guide=listed.indices.astype(np.int32),
        share=listed.data / np.repeat(totals, np.diff(listed.indptr)),
        unlisted=np.maximum(1 - totals, 0) * (totals > 0),
        unlisted_mix=rest / rest.sum(),
    )
