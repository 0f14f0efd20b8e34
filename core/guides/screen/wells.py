"""From reads to each guide's share of a well, and from cells to a row per well."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from screenroom.core.readers.data import Screen


@dataclass(frozen=True)
class WellShares:
    """What sequencing says of each well, and what was dropped as noise. Arrays have an entry per well."""

    wells: pd.Index
    guides: pd.Index  # sorted; only those that some well keeps
    matrix: sparse.csr_array  # (wells, guides); a row sums to 1, or to 0 where nothing is kept
    reads: np.ndarray
    dropped_guides: np.ndarray
    dropped_reads: np.ndarray

    def pairs(self) -> pd.DataFrame:
        """`well`, `guide` and `share`: a row for each guide kept in a well."""
        kept = self.matrix.tocoo()
        return pd.DataFrame(
            {"well": self.wells[kept.row], "guide": self.guides[kept.col], "share": kept.data}
        )

    def fractions(self) -> dict[str, dict[str, float]]:
        """`{well: {guide: share}}`, as the assignment methods take it."""
        fractions: dict[str, dict[str, float]] = {}
        for well, guide, share in self.pairs().itertuples(index=False):
            fractions.setdefault(well, {})[guide] = share
        return fractions

    def of_guides(self, chosen: np.ndarray) -> np.ndarray:
        """Each well's total share of the guides in the mask `chosen`."""
        return self.matrix @ chosen.astype(float)


def shares_from_reads(screen: Screen, min_share: float = 0.02) -> WellShares:
    """Drop the guides that have less than `min_share` of a well's reads, and rescale the rest to sum to 1."""
    wells = screen.layout.index
    rows = wells.get_indexer(screen.reads["well"])
    columns, guides = pd.factorize(np.asarray(screen.reads["guide"], dtype=object), sort=True)
    counts = screen.reads["count"].to_numpy(float)
    usable = (rows >= 0) & (counts > 0)
    table = sparse.coo_array((counts[usable], (rows[usable], columns[usable])), (len(wells), len(guides)))
    table.sum_duplicates()

    reads = np.bincount(table.row, table.data, len(wells))
    kept = table.data / reads[table.row] >= min_share - 1e-12  # exactly at the limit, despite rounding
    row, count = table.row[kept], table.data[kept]
    present, column = np.unique(table.col[kept], return_inverse=True)
    shares = count / np.bincount(row, count, len(wells))[row]
    return WellShares(
        wells=wells,
        guides=pd.Index(guides[present], dtype=str),
        matrix=sparse.csr_array((shares, (row, column)), (len(wells), len(present))),
        reads=reads,
        dropped_guides=np.bincount(table.row[~kept], minlength=len(wells)),
        dropped_reads=np.bincount(table.row[~kept], table.data[~kept], len(wells)),
    )


def well_codes(screen: Screen) -> np.ndarray:
    """Each cell's row in `screen.layout`."""
    return screen.layout.index.get_indexer(screen.wells.categories).astype(np.int32)[screen.wells.codes]


def summarise_wells(screen: Screen, shares: WellShares) -> pd.DataFrame:
    """The layout, with each well's cells, mean score, reads, and what was dropped from them."""
    codes, scored, size = well_codes(screen), np.isfinite(screen.scores), len(screen.layout)
    counted = np.bincount(codes[scored], minlength=size)
    return screen.layout.assign(
        cells=np.bincount(codes, minlength=size),
        scored=counted,
        score=ratio(np.bincount(codes[scored], screen.scores[scored], size), counted),
        reads=shares.reads,
        guides=np.diff(shares.matrix.indptr),
        dropped_guides=shares.dropped_guides,
        dropped_share=ratio(shares.dropped_reads, shares.reads),
    )


def ratio(part: np.ndarray, whole: np.ndarray) -> np.ndarray:
    """`part / whole`, and NaN where there is no whole."""
    return part / np.where(whole > 0, whole, np.nan)
