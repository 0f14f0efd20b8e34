"""Do a plate's cells fit its own reads, or rather those reads turned, mirrored, or another plate's?

Wells that share guides should be alike in looks, score or cell count. The statistic is Mantel's: over all
pairs of wells with one on the plate, the likeness of their reads times the likeness of their cells. It
needs no model of single cells, and works on scores alone.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from screenroom.core.guides.model.folds import adder
from screenroom.core.guides.screen.background import FEWEST_WELLS, NOTICEABLE
from screenroom.core.guides.screen.controls import find_controls
from screenroom.core.guides.screen.wells import WellShares, summarise_wells, well_codes
from screenroom.core.readers import Screen, ScreenChoices
from screenroom.core.readers.screens.corrections import plate_shape

FITS, MISFIT, UNTESTED = "fits", "does not fit", "untested"
SWAP = "swap_plates"
REVERSALS = {"turn_plate": (True, True), "mirror_plate": (False, True), "flip_plate": (True, False)}
# All in standard deviations of the statistic when a plate's wells are shuffled.
CHANCE = 3
CONVINCING = 6
BETTER_BY = 4
EXPECTED = 10
_TRAITS = 16


def fit_plates(screen: Screen, shares: WellShares, points: np.ndarray) -> pd.DataFrame:
    """A row per plate, from the cells' scaled features `points`.

    `fit` is the z score of the reads as they lie, and `expected` what the other plates predict of it. A plate
    does not fit if a `correction` is clearly better (`corrected_fit`; a swap has a `partner`), or if it
    is no better than chance where much more is expected.
    """
    layout = screen.layout
    plate, names = pd.factorize(layout["plate"])
    traits = _well_traits(screen, shares, points, plate)
    reads = shares.sequenced * (shares.sequenced >= NOTICEABLE)
    # Control columns fit a flipped or swapped plate too, and can drown what the library's wells say.
    library = sparse.csr_array(reads * ~find_controls(layout, shares)[:, None])
    tests = [
        _Mantel(each, traits, plate)
        for each in ([reads] if library.sum() == reads.sum() else [reads, library])
    ]
    places = pd.MultiIndex.from_arrays([plate, layout["row"], layout["column"]])
    verdicts = [_judge(test, places, names) for test in tests]
    rows = [
        max(found, key=lambda row: (row["verdict"] == MISFIT, row["correction"] != "", row["fit"]))
        for found in zip(*verdicts, strict=True)
    ]
    return pd.DataFrame(rows, index=pd.Index(names, name="plate"))


def corrected(choices: ScreenChoices, plate: str, correction: str, partner: str = "") -> dict[str, Any]:
    """The reading choices to change for a plate's `correction`. Making one twice undoes it."""
    if correction != SWAP:
        made = getattr(choices, correction)
        return {
            correction: tuple(name for name in made if name != plate) if plate in made else (*made, plate)
        }
    # Reads are swapped before they are turned, so a turn goes with the reads that it was made on.
    other = {plate: partner, partner: plate}
    turns = {name: tuple(other.get(each, each) for each in getattr(choices, name)) for name in REVERSALS}
    return {SWAP: (*choices.swap_plates, plate, partner), **{k: v for k, v in turns.items() if v}}


@dataclass(frozen=True)
class _Layout:
    correction: str
    source: int  # the plate that the reads are from
    reads: np.ndarray  # for each of the plate's wells, the well whose reads it gets, or -1


def _other_layouts(places: pd.MultiIndex, wells: np.ndarray, code: int) -> Iterator[_Layout]:
    plate, rows, columns = (places.get_level_values(level).to_numpy() for level in range(3))
    if len(wells) < FEWEST_WELLS or not places.is_unique or not rows[wells].all():
        return
    height, width = plate_shape(rows, columns)
    well_at = np.full((plate.max() + 1, height + 1, width + 1), -1)
    well_at[plate, rows, columns] = np.arange(len(plate))
    row, column = rows[wells], columns[wells]
    for correction, (up, across) in REVERSALS.items():
        there = height + 1 - row if up else row, width + 1 - column if across else column
        yield _Layout(correction, code, well_at[code][there])
    for other in range(len(well_at)):
        if other != code:
            yield _Layout(SWAP, other, well_at[other, row, column])


def _judge(test: "_Mantel", places: pd.MultiIndex, names: pd.Index) -> Iterator[dict[str, Any]]:
    members = [np.flatnonzero(places.get_level_values(0) == code) for code in range(len(names))]
    tried = [
        {
            (each.correction, each.source): test.z(code, wells, each)
            for each in _other_layouts(places, wells, code)
        }
        for code, wells in enumerate(members)
    ]
    for code, wells in enumerate(members):
        fit, expected = test.z(code, wells, _Layout("", code, wells)), test.expected(code)
        verdict = FITS if fit >= CHANCE else MISFIT if expected >= EXPECTED else UNTESTED
        row = {"wells": len(wells), "fit": fit, "expected": expected, "verdict": verdict}
        found = {"correction": "", "partner": "", "corrected_fit": np.nan}
        if tried[code]:
            correction, source = max(tried[code], key=tried[code].__getitem__)
            best = tried[code][correction, source]
            # The other half of a swap is as much evidence again.
            both = np.sqrt(2) * min(best, tried[source].get((SWAP, code), 0))
            if max(best, both) >= CONVINCING and best - fit >= max(BETTER_BY, best / 3):
                partner = names[source] if correction == SWAP else ""
                found = {
                    "correction": correction,
                    "partner": partner,
                    "corrected_fit": best,
                    "verdict": MISFIT,
                }
        yield row | found


def _well_traits(screen: Screen, shares: WellShares, points: np.ndarray, plate: np.ndarray) -> np.ndarray:
    """(wells, traits), uncorrelated normal scores within plates: mean looks, mean score and cell count."""
    from scipy.special import ndtri

    table = summarise_wells(screen, shares)
    cells = table["cells"].to_numpy()[:, None]
    # A few cells' mean is mostly noise, and would otherwise take the extreme ranks.
    looks = adder(well_codes(screen), len(table)) @ points / (cells + 10)
    looks = looks @ np.linalg.svd(looks, full_matrices=False)[2][:_TRAITS].T
    score = table["score"] - table["score"].groupby(plate).transform("median")
    by_plate = pd.DataFrame(
        np.column_stack([looks, score.fillna(0) * cells[:, 0] / (cells[:, 0] + 10), cells])
    )
    traits = ndtri((by_plate.groupby(plate).rank().to_numpy() - 0.5) / np.bincount(plate)[plate, None])
    axes, lengths, _ = np.linalg.svd(traits, full_matrices=False)
    return axes[:, lengths > 0.1 * np.sqrt(len(traits))] * np.sqrt(len(traits))


class _Mantel:
    """Two wells' reads are alike by the sum over guides of their centred shares' product, times a weight.

    The statistic is then the sum over guides of `weight × |Σ share × traits|²`, less the pairs of a well with
    itself.
    """

    def __init__(self, reads: sparse.csr_array, traits: np.ndarray, plate: np.ndarray) -> None:
        reads.eliminate_zeros()
        self.traits, self.plates = traits, []
        self.sums, self.squares = np.zeros((reads.shape[1], traits.shape[1])), np.zeros(reads.shape[1])
        self.position = np.full(len(plate) + 1, -1)  # among its plate's wells with reads
        for code in range(plate.max() + 1):
            wells = np.flatnonzero((plate == code) & (np.diff(reads.indptr) > 0))
            self.position[wells] = np.arange(len(wells))
            self.plates.append(part := _PlateReads(reads[wells], traits[wells]))
            self.sums[part.guides] += part.sums
            self.squares[part.guides] += part.squares
        self.weight = 1 / (self.squares + (np.mean(reads.data**2) if reads.nnz else 1))
        self.within = [part.kernel(self.weight[part.guides]) for part in self.plates]

    def z(self, code: int, wells: np.ndarray, layout: _Layout) -> float:
        part, position = self.plates[layout.source], self.position[layout.reads]
        if (paired := position >= 0).sum() < FEWEST_WELLS:
            return 0.0
        traits = np.zeros((part.shares.shape[0], self.traits.shape[1]))
        traits[position[paired]] = _centred(self.traits[wells[paired]])
        others = self.sums[part.guides] - part.sums
        if layout.source != code:
            _, theirs, ours = np.intersect1d(part.guides, self.plates[code].guides, True, True)
            others[theirs] -= self.plates[code].sums[ours]
        weight, sums = self.weight[part.guides, None], part.shares.T @ traits
        diagonal, pairs = self.within[layout.source]
        statistic = (weight * sums * (sums + 2 * others)).sum() - diagonal @ (traits**2).sum(axis=1)
        return float(statistic / self._deviation(part, others, pairs))

    def expected(self, code: int) -> float:
        """The z score of its pairs with other plates, if a plate's guides do what they do elsewhere."""
        part = self.plates[code]
        others, squares = self.sums[part.guides] - part.sums, self.squares[part.guides] - part.squares
        excess = (others**2).sum(axis=1) / np.maximum(squares, 1e-9) - others.shape[1] * (squares > 1e-9)
        statistic = 2 * (self.weight[part.guides] * part.squares) @ excess
        return float(statistic / self._deviation(part, others, self.within[code][1]))

    def _deviation(self, part: "_PlateReads", others: np.ndarray, pairs: float) -> float:
        predicted = _centred(part.shares @ (self.weight[part.guides, None] * others))
        return np.sqrt(4 * (predicted**2).sum() + 2 * others.shape[1] * pairs) + 1e-9


class _PlateReads:
    def __init__(self, reads: sparse.csr_array, traits: np.ndarray) -> None:
        self.guides = np.unique(reads.indices)
        self.shares = reads[:, self.guides]
        self.means = self.shares.sum(axis=0) / max(len(traits), 1)
        self.sums = self.shares.T @ _centred(traits)
        self.squares = self.shares.power(2).sum(axis=0) - len(traits) * self.means**2

    def kernel(self, weight: np.ndarray) -> tuple[np.ndarray, float]:
        """Each well's likeness to itself, and the sum of squares of different wells' likenesses."""
        weighted = sparse.csr_array(self.shares * weight)
        to_mean, products = weighted @ self.means, weighted @ self.shares.T
        diagonal = products.diagonal() - 2 * to_mean + weight @ self.means**2
        # The squared length of a matrix, once its rows and columns are centred.
        count = len(to_mean)
        total = products.power(2).sum() - 2 * count * to_mean @ to_mean + to_mean.sum() ** 2
        return diagonal, max(float(total - diagonal @ diagonal), 0)


def _centred(rows: np.ndarray) -> np.ndarray:
    return rows - rows.sum(axis=0) / max(len(rows), 1)
