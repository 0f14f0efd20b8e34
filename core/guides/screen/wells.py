"""From reads to each guide's share of a well, and from cells to a row per well."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from screenroom.core.errors import InputError
from screenroom.core.guides.screen.background import NOTICEABLE, estimate_background, row_shares
from screenroom.core.guides.screen.controls import control_wells
from screenroom.core.guides.screen.dilution import most_in_cells
from screenroom.core.guides.settings import Reads
from screenroom.core.readers import Screen


@dataclass(frozen=True)
class WellShares:
    """What sequencing says of each well's cells. Arrays have an entry per well."""

    wells: pd.Index
    guides: pd.Index  # sorted; only those that some well keeps
    matrix: sparse.csr_array  # (wells, guides); a row sums to 1, or to 0 where nothing is kept
    reads: np.ndarray
    dropped_guides: np.ndarray  # under the cut, or left out
    dropped_reads: np.ndarray
    background: np.ndarray  # share of the reads that were taken out as background, carry-over or excluded
    unlisted: np.ndarray  # share of the cells that carry a guide under the cut, if those reads are in cells
    rare: sparse.csr_array  # (wells, guides) the parts of `unlisted` that go to guides which other wells keep
    sequenced: sparse.csr_array  # (wells, rows of `by_guide`) shares of the reads as they are in the files
    by_guide: pd.DataFrame  # guide, presence, background, in_empty, carry_over, left_out

    def pairs(self) -> pd.DataFrame:
        """`well`, `guide` and `share`: a row for each guide kept in a well."""
        kept = self.matrix.tocoo()
        return pd.DataFrame(
            {"well": self.wells[kept.row], "guide": self.guides[kept.col], "share": kept.data}
        )

    def of_guides(self, chosen: np.ndarray) -> np.ndarray:
        """Each well's total share of the guides in the mask `chosen`."""
        return self.matrix @ chosen.astype(float)

    def of_well(self, well: str) -> pd.DataFrame:
        """Each `guide` with reads in a well: its `sequenced` share of them, and its `share` as corrected."""
        row = [self.wells.get_loc(well)]
        sequenced, kept = self.sequenced[row], self.matrix[row]
        names = self.by_guide["guide"].array[sequenced.indices]
        share = pd.Series(kept.data, self.guides[kept.indices]).reindex(names, fill_value=0.0)
        table = pd.DataFrame({"guide": names, "sequenced": sequenced.data, "share": share.to_numpy()})
        return table.sort_values("sequenced", ascending=False, kind="stable", ignore_index=True)


def shares_from_reads(
    screen: Screen,
    min_share: float = Reads.min_share,
    *,
    exclude_guide: Collection[str] = (),
    keep_guide: Collection[str] = (),
) -> WellShares:
    """Each guide's share of each well, less background and carry-over.

    Parameters
    ----------
    screen
        As `read_screen` returns it.
    min_share
        A guide is listed in a well if this share of the reads is left to it after its background.
    exclude_guide, keep_guide
        Guides, or genes, that are in no cell; and those whose reads are all in cells, even if they look
        like carry-over.

    Returns
    -------
    The listed guides' shares, rescaled to sum to 1 in each well, and an account of the other reads.
    """
    wells, names = screen.layout.index, pd.Index(screen.reads["guide"].unique(), dtype=str).sort_values()
    counts = _count_table(screen.reads, wells, names)
    spare = screen.reads[:0] if screen.empty_reads is None else screen.empty_reads
    empty = _count_table(spare, pd.Index(spare["well"].unique()), names)
    depth, table = counts.sum(axis=1), row_shares(counts)
    control = control_wells(screen.layout, table * (table >= NOTICEABLE))
    found = estimate_background(table, pd.factorize(screen.layout["plate"])[0], control, depth, empty)

    excluded = _named(exclude_guide, names, screen, "exclude_guide")
    trusted = _named(keep_guide, names, screen, "keep_guide")
    if (both := names[excluded & trusted]).size:
        raise InputError(f"{both[0]} is both in exclude_guide and in keep_guide.")
    well, guide, share = table.tocoo().row, table.indices, table.data
    out, suspect = excluded[guide] | (found.carried & ~trusted[guide]), ~trusted[guide]
    left = np.maximum(share - suspect * np.maximum(found.suspected, found.measured), 0) * ~out
    kept = (left > 0) & (left >= min_share - 1e-12)  # exactly at the limit, despite rounding
    # Being everywhere does not prove that rare guides are in no cell. Only the blanks do.
    clear = kept | (left >= NOTICEABLE - 1e-12)
    rare = np.maximum(share - suspect * found.measured, 0) * ~(out | clear)

    def by_well(values: np.ndarray) -> np.ndarray:
        return np.bincount(well, values, len(wells))

    library = ~control & (depth > 0)
    in_library, size = library[well], max(library.sum(), 1)
    by_guide = {
        "guide": names,
        "presence": np.bincount(guide, in_library, len(names)) / size,
        "background": np.bincount(guide, (share - left) * in_library, len(names)) / size,
        "in_empty": np.bincount(empty.indices, minlength=len(names)) / (empty.shape[0] or np.nan),
        "carry_over": found.carry_over,
        "left_out": excluded | (found.carry_over & ~trusted),
    }
    present, column = np.unique(guide[kept], return_inverse=True)
    matrix = row_shares(sparse.csr_array((left[kept], (well[kept], column)), (len(wells), len(present))))
    # Only faint reads can be doubted, so a higher cut never makes the guides that it leaves any surer.
    unlisted = np.nan_to_num(ratio(by_well(rare), by_well(rare + left * clear)))
    of_clear = row_shares(sparse.csr_array((left[clear], (well[clear], guide[clear])), table.shape))
    rare *= most_in_cells(of_clear, unlisted, well_codes(screen), screen.scores, library)
    rare += left * (clear & ~kept)
    rare /= np.maximum(by_well(rare + left * kept), 1e-300)[well]
    return WellShares(
        wells=wells,
        guides=names[present],
        matrix=matrix,
        reads=depth,
        dropped_guides=np.bincount(well[~kept], minlength=len(wells)),
        dropped_reads=by_well(counts.data * ~kept),
        background=by_well(share - left),
        unlisted=by_well(rare),
        rare=sparse.csr_array((rare, guide, table.indptr), table.shape)[:, present],
        sequenced=table,
        by_guide=pd.DataFrame(by_guide),
    )


def _count_table(reads: pd.DataFrame, wells: pd.Index, guides: pd.Index) -> sparse.csr_array:
    rows, columns = wells.get_indexer(reads["well"]), guides.get_indexer(reads["guide"])
    counts = reads["count"].to_numpy(float)
    usable = (rows >= 0) & (columns >= 0) & (counts > 0)
    return sparse.csr_array((counts[usable], (rows[usable], columns[usable])), (len(wells), len(guides)))


def _named(chosen: Collection[str], names: pd.Index, screen: Screen, setting: str) -> np.ndarray:
    """A mask of the guides that are chosen, by their own name or their gene's."""
    if not chosen:
        return np.zeros(len(names), bool)
    genes = pd.Index([screen.genes.get(name, name) for name in names])
    for name in chosen:
        if name not in names and name not in genes:
            raise InputError(f"{setting}: the reads have no guide or gene {name!r}.")
    return names.isin(chosen) | genes.isin(chosen)


def well_codes(screen: Screen) -> np.ndarray:
    """Each cell's row in `screen.layout`."""
    return screen.layout.index.get_indexer(screen.wells.categories).astype(np.int32)[screen.wells.codes]


def summarise_wells(screen: Screen, shares: WellShares) -> pd.DataFrame:
    """A row for each well of a `screen`, given its `shares` from `shares_from_reads`.

    Returns
    -------
    The layout, with `cells`, how many are `scored`, their mean `score`, `reads`, the `guides` listed, the
    `dropped_guides` and their `dropped_share` of the reads, and `background` and `unlisted` as in `shares`.
    """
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
        background=shares.background,
        unlisted=shares.unlisted,
    )


def ratio(part: np.ndarray, whole: np.ndarray) -> np.ndarray:
    """`part / whole`, and NaN where there is no whole."""
    return part / np.where(whole > 0, whole, np.nan)
