"""Reads that are in no cell: carry-over, and the background that every well picks up.

Three things show them. A guide that is in nearly every well of a plate, while the rest change from well to
well, is at least partly background. Wells without cells hold nothing else. Control wells hold nothing else
but their own guides. These last two are the blanks.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

NOTICEABLE = 0.02  # of a well's reads
EVERYWHERE = 0.9  # of a plate's wells
FEWEST_WELLS = 12
FEWEST_BLANKS = 4
_CONTROL_SHARE = 0.15  # a control well's own guides have at least this


@dataclass(frozen=True)
class Background:
    """Shares are of a well's reads. Entries are those of the table that it was estimated from."""

    carry_over: np.ndarray  # (guides,) bool: carried over on some plate
    carried: np.ndarray  # (entries,) bool: the whole entry is carry-over
    suspected: np.ndarray  # (entries,) share that its guide has in most wells of the plate
    measured: np.ndarray  # (entries,) share that the blanks show to be in no cell


def estimate_background(
    table: sparse.csr_array,
    plate: np.ndarray,
    control: np.ndarray,
    depth: np.ndarray,
    empty: sparse.csr_array,
) -> Background:
    """From `table`, (wells, guides) shares, and the `empty` wells' counts of the same guides.

    `plate` codes, the mask `control` and `depth` in reads are (wells,).
    """
    well, guide, library = table.tocoo().row, table.indices, ~control & (depth > 0)
    usual, low = np.zeros((2, table.nnz))
    carried = np.zeros(table.nnz, bool)
    everywhere = _everywhere(table[library])
    for code in np.unique(plate):
        here, chosen = library & (plate == code), plate[well] == code
        found = _everywhere(table[here]) if here.sum() >= FEWEST_WELLS else everywhere
        low[chosen], usual[chosen], carried[chosen] = (each[guide[chosen]] for each in found)
    carry_over = np.bincount(guide[carried], minlength=table.shape[1]) > 0
    # A control's guide is often what gets carried over, and is still in the cells of its own wells.
    in_control = control[well] & (table.data > np.maximum(2 * usual, _CONTROL_SHARE))
    carried &= ~in_control & (table.data < np.maximum(4 * usual, 0.5))
    own = np.bincount(guide[in_control], minlength=table.shape[1]) >= FEWEST_BLANKS
    amount, profile = _from_blanks(table, control, depth, empty, carry_over, own)
    return Background(carry_over, carried, low, amount[well] * profile[guide])


def _everywhere(wells: sparse.csr_array) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """By guide: lower quartile and median of its share if it is everywhere, and whether it is carry-over."""
    count, guides = wells.shape
    low, usual = np.zeros((2, guides))
    if count >= FEWEST_WELLS:
        common = np.flatnonzero(np.bincount(wells.indices, minlength=guides) >= EVERYWHERE * count)
        low[common], usual[common] = np.quantile(wells[:, common].toarray(), [0.25, 0.5], axis=0)
    # An even background puts all guides on one level, and carry-over stands well above it.
    level = np.median(usual[np.unique(wells.indices)]) if wells.nnz else 0
    carry_over = usual >= max(NOTICEABLE, 4 * level)
    # With a small library, the cells themselves have the same guides in most wells.
    changing = (wells.data >= np.maximum(NOTICEABLE, 4 * usual[wells.indices])) * wells.data
    if not count or np.median(np.bincount(wells.tocoo().row, changing, count)) < 0.1:
        return 0 * low, 0 * usual, np.zeros(guides, bool)
    return low, usual, carry_over


def _from_blanks(
    table: sparse.csr_array,
    control: np.ndarray,
    depth: np.ndarray,
    empty: sparse.csr_array,
    carry_over: np.ndarray,
    own: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Each well's share of background other than carry-over, and each guide's part of that."""
    ordinary, library = ~carry_over & ~own, ~control & (depth > 0)
    if not library.any():
        return np.zeros(len(depth)), np.zeros(len(ordinary))
    # A well that was merely not imaged has as many reads as any, and guides that stand out.
    empty_depth = empty.sum(axis=1)
    empty = row_shares(empty)
    shallow = empty_depth < np.median(depth[library]) / 2
    standing_out = [(each * (each >= NOTICEABLE)) @ ordinary for each in (empty, table[library])]
    blank = shallow | (standing_out[0] < np.median(standing_out[1]) / 2)
    blanks = sparse.vstack([empty[blank], table[control]], format="csr")
    profile = blanks.sum(axis=0) * ordinary
    if blanks.shape[0] < FEWEST_BLANKS or not profile.any():
        return np.zeros(len(depth)), np.zeros(len(ordinary))

    if (in_blanks := (blanks @ (tracer := carry_over & ~own)).sum()) > 0:
        # Carry-over comes with the rest of the background, and so measures it well by well.
        amount = table @ tracer * profile.sum() / in_blanks
    elif control.sum() >= FEWEST_BLANKS:
        amount = np.full(len(depth), np.median(table[control] @ ordinary))
    else:
        amount = np.median(empty_depth[shallow]) / np.maximum(depth, 1) if shallow.any() else 0 * depth
    return np.minimum(amount, 1), profile / profile.sum()


def row_shares(table: sparse.csr_array) -> sparse.csr_array:
    """Each row scaled to sum to 1."""
    totals = np.repeat(table.sum(axis=1), np.diff(table.indptr))
    return sparse.csr_array((table.data / totals, table.indices, table.indptr), table.shape)
