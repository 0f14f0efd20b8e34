"""Each guide's effect on the score, tested across wells by permuting them."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from screenroom.core.engine.progress import progress
from screenroom.core.guides.screen.wells import WellShares
from screenroom.core.numerics.statistics import benjamini_hochberg

FEWEST_CELLS = 5
BAND_WELLS, MOST_BANDS = 60, 4
BLOCK = 1000
ENOUGH_EXCEEDANCES = 100  # fixes p to about a tenth of its value
FEWEST_DRAWS, DRAWS_PER_TEST = 50_000, 2000
HIT_Q, MOST_HITS = 0.05, 200


@dataclass(frozen=True)
class Effects:
    """Both tables are ranked by p. `effect` is the change in a well's mean score from 0 to 100% of it."""

    guides: pd.DataFrame  # guide, gene, wells, cells, effect, p, q
    genes: pd.DataFrame  # gene, guides, wells, cells, effect, p, q
    tested: np.ndarray  # a mask of the wells that went into them

    def ranking(self) -> list[tuple[str, float]]:
        """(guide, confidence), most confident first, for the sequential method."""
        confidence = -np.log10(self.guides["p"].fillna(1))
        return list(zip(self.guides["guide"], confidence, strict=True))


def guide_effects(
    wells: pd.DataFrame,
    shares: WellShares,
    genes: Mapping[str, str],
    *,
    left_out: np.ndarray | None = None,
    min_cells: int = FEWEST_CELLS,
    seed: int = 0,
) -> Effects:
    """The guide table and the gene table. `wells` is `summarise_wells`' table; `left_out` a mask of it."""
    tested = ((wells["scored"] >= max(min_cells, 1)) & (wells["guides"] > 0)).to_numpy()
    if left_out is not None:
        tested = tested & ~left_out
    used, matrix = wells[tested], shares.matrix[tested]
    gene_of = pd.Categorical([genes.get(guide, guide) for guide in shares.guides])

    by_guide = _table(used, matrix, seed)
    if len(gene_of.categories) == len(gene_of):
        by_gene = by_guide.iloc[np.argsort(gene_of.codes)].reset_index(drop=True)
    else:
        by_gene = _table(used, matrix @ membership(gene_of.codes, len(gene_of.categories)), seed)
    guide_names = pd.DataFrame({"guide": shares.guides, "gene": gene_of.astype(str)})
    gene_names = pd.DataFrame({"gene": gene_of.categories, "guides": np.bincount(gene_of.codes)})
    return Effects(_ranked(guide_names.join(by_guide)), _ranked(gene_names.join(by_gene)), tested)


def membership(groups: np.ndarray, size: int) -> sparse.csr_array:
    """(members, groups): 1 where a member is in a group."""
    return sparse.csr_array((np.ones(len(groups)), (np.arange(len(groups)), groups)), (len(groups), size))


def _ranked(table: pd.DataFrame) -> pd.DataFrame:
    order = table.sort_values(["p", "strength"], ascending=[True, False], kind="stable")
    return order.drop(columns="strength").reset_index(drop=True)


def _table(wells: pd.DataFrame, shares: sparse.csr_array, seed: int) -> pd.DataFrame:
    cells = wells["scored"].to_numpy(float)
    table = pd.DataFrame(
        {
            "wells": np.bincount(shares.indices, minlength=shares.shape[1]),
            "cells": np.rint(cells @ shares).astype(int),
            **dict.fromkeys(["effect", "p", "q", "strength"], np.nan),
        }
    )
    if len(wells) < 3:
        return table
    strata, scores = _strata(wells["plate"], cells), wells["score"].to_numpy(float)
    rng = np.random.default_rng(seed)
    model = _Regression(shares, scores, _precision(scores, cells, strata), strata)
    effect, statistic = model.estimates()
    p = _permutation_p(model.design, model.residual, statistic, strata, rng)

    # A hit raises its well-mates and, as shares sum to 1, lowers everyone else. So test again beside the
    # hits. With no hit to begin with nothing changes, and the test stays a plain permutation test.
    model.include(benjamini_hochberg(p) <= HIT_Q)
    if model.included:
        effect_beside, statistic_beside = model.estimates()
        p_beside = _permutation_p(model.design, model.residual, statistic_beside, strata, rng)
        # The hits were fitted to these scores, which flatters them: they must pass both tests.
        p_beside[model.included] = np.maximum(p, p_beside)[model.included]
        # A guide that always travels with a hit cannot be told from it, and keeps its first result.
        effect, statistic, p = np.where(
            np.isnan(p_beside), [effect, statistic, p], [effect_beside, statistic_beside, p_beside]
        )
    strength = np.abs(statistic) / np.sqrt(np.maximum(model.spread, 1e-300))
    return table.assign(effect=effect, p=p, q=benjamini_hochberg(p), strength=strength)


def _strata(plates: pd.Series, cells: np.ndarray) -> np.ndarray:
    """Groups of wells that may change places: those of one plate, with a similar number of cells."""
    plate = pd.factorize(plates)[0]
    bands = np.clip(np.bincount(plate) // BAND_WELLS, 1, MOST_BANDS)[plate]
    rank = pd.Series(cells).groupby(plate).rank(pct=True).to_numpy()
    return pd.factorize(plate * MOST_BANDS + np.ceil(rank * bands).astype(int) - 1)[0]


def _precision(scores: np.ndarray, cells: np.ndarray, strata: np.ndarray) -> np.ndarray:
    """A well's weight, 1 / (between-well variance + within-well variance / cells), up to a constant."""
    deviation = np.abs(scores - pd.Series(scores).groupby(strata).transform("median").to_numpy())
    # Each candidate is the well size at which the two variances are equal. Absolute deviations (a Laplace
    # likelihood) keep a few hits from choosing it.
    weights = 1 / (1 + np.geomspace(0.1, 1e4, 26)[:, None] / cells)
    misfit = np.log(np.sqrt(weights) @ deviation + 1e-300) - np.log(weights).mean(axis=1) / 2
    return weights[misfit.argmin()]


class _Regression:
    """Weighted least squares of score on each guide's share in turn, beside strata and included guides."""

    def __init__(
        self, shares: sparse.csr_array, scores: np.ndarray, weights: np.ndarray, strata: np.ndarray
    ) -> None:
        root = np.sqrt(weights)
        self.design = sparse.csr_array(shares.T * root)  # (guides, wells)
        unit = root / np.sqrt(np.bincount(strata, weights))[strata]
        self.strata = sparse.csr_array(membership(strata, strata.max() + 1).T * unit)  # orthonormal rows
        self.basis = np.empty((0, len(scores)))  # orthonormal rows that span the included guides
        self.included: list[int] = []
        response = self._unexplained(root * scores)
        response[np.abs(response) < 1e-11 * np.abs(root * scores).max()] = 0  # equal scores, but for rounding
        self.response = self.residual = response
        total = self.design.power(2).sum(axis=1)
        self.spread = total - (self.design @ self.strata.T).power(2).sum(axis=1)
        self.own_spread = self.spread.copy()  # what the included guides leave of it
        self.negligible = 1e-9 * total
        self.freedom = len(scores) - self.strata.shape[0]

    def include(self, candidates: np.ndarray) -> None:
        """Take in candidates, strongest first, while they still stand out as one of so many guides."""
        tests = int(np.count_nonzero(self.spread > self.negligible))
        # Most guides stay out, so that effects are measured from the ordinary guide.
        for taken in range(min(MOST_HITS, tests // 2, self.freedom // 4)):
            gain = np.nan_to_num((self.design @ self.residual) ** 2 / self._usable_spread()) * candidates
            best, noise = int(gain.argmax()), self.residual @ self.residual / (self.freedom - taken)
            if gain[best] <= 2 * np.log(tests) * noise:
                break
            direction = self._unexplained(self.design[[best]].toarray()[0])
            direction /= np.linalg.norm(direction)
            self.basis = np.vstack([self.basis, direction])
            self.residual = self.residual - direction * (direction @ self.residual)
            self.own_spread -= (self.design @ direction) ** 2
            self.included.append(best)

    def estimates(self) -> tuple[np.ndarray, np.ndarray]:
        """Each guide's effect, and the same on the scale of `design @ permuted residual`."""
        effect = self.design @ self.residual / self._usable_spread()
        statistic = effect * self.own_spread
        if taken := self.included:
            inverse = np.linalg.inv(self.basis @ self.design[taken].T)
            effect[taken] = inverse @ (self.basis @ self.response)
            own = 1 / (inverse**2).sum(axis=1)
            shrinkage = 1 - len(taken) / self.freedom
            statistic[taken] = effect[taken] * np.sqrt(own * self.spread[taken] * shrinkage)
        return effect, statistic

    def _usable_spread(self) -> np.ndarray:
        return np.where(self.own_spread > self.negligible, self.own_spread, np.nan)

    def _unexplained(self, values: np.ndarray) -> np.ndarray:
        return values - (self.strata @ values) @ self.strata - (self.basis @ values) @ self.basis


def _permutation_p(
    design: sparse.csr_array,
    residual: np.ndarray,
    statistic: np.ndarray,
    strata: np.ndarray,
    rng: np.random.Generator,
) -> np.ndarray:
    """Twice the smaller tail of each statistic among `design @ residual` with wells permuted in strata.

    A guide stops drawing once its p is known well enough (Besag and Clifford), so only hits draw for long.
    """
    # What a permutation cannot move, a stratum's mean residual, must not count as evidence on either side.
    level = (np.bincount(strata, residual) / np.bincount(strata))[strata]
    shuffled, home = (residual - level).astype(np.float32), np.argsort(strata, kind="stable")
    block = np.empty((len(strata), BLOCK), np.float32)
    for members in np.split(home, np.cumsum(np.bincount(strata))[:-1]):
        block[members] = rng.permuted(np.tile(shuffled[members], (BLOCK, 1)), axis=1).T
    observed = statistic - design @ level
    tie = 1e-5 * design.sum(axis=1) * np.abs(residual).max()

    design, relabelled = design.astype(np.float32), np.empty(len(strata), design.indices.dtype)
    above, below, draws = np.zeros((3, len(statistic)))
    active = np.flatnonzero(np.isfinite(statistic))
    tests = len(active)
    # Enough draws that the guides still active would reach a q of 0.001 between them.
    while len(active) and draws.max() < (wanted := max(FEWEST_DRAWS, DRAWS_PER_TEST * tests / len(active))):
        progress("Permuting wells", draws.max() / wanted)
        # Relabelling the wells turns the one block into a fresh one, without the cost of shuffling it.
        relabelled[home] = np.argsort(strata + rng.random(len(strata)))
        rows = design[active]
        null = sparse.csr_array((rows.data, relabelled[rows.indices], rows.indptr), rows.shape) @ block
        above[active] += (null >= (observed - tie)[active, None]).sum(axis=1)
        below[active] += (null <= (observed + tie)[active, None]).sum(axis=1)
        draws[active] += BLOCK
        active = active[np.minimum(above, below)[active] < ENOUGH_EXCEEDANCES]
    # Two standard errors of the count are added, so that no guide is a hit by the luck of the draws.
    beyond = np.minimum(above, below)
    return np.where(draws > 0, np.minimum(2 * (beyond + 2 * np.sqrt(beyond) + 1) / (draws + 1), 1), np.nan)
