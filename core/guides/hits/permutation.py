"""p-values for the guides of a regression, from permuting its wells' residuals."""

import numpy as np
from scipy import sparse

from screenroom.core.engine.progress import progress
from screenroom.core.guides.hits.regression import Regression, membership

BLOCK = 1000
ENOUGH_EXCEEDANCES = 100  # fixes p to about a tenth of its value
FEWEST_DRAWS, MANY_DRAWS = 50_000, 1_000_000
CONFOUNDED = 0.7  # the layout leaves a guide less than this part of what it leaves of a random deal


class PermutationTest:
    """Made from a `model` that includes no guide yet, and good for it as it grows."""

    def __init__(self, model: Regression, seed: int) -> None:
        self._model, self._rng, self._strata = model, np.random.default_rng(seed), model.layout.strata
        # Shares are sparse, and so quick to permute against. A guide that was dealt along a row or the edge
        # varies less than they suggest, and is permuted against what the layout leaves of them.
        self._rows = model.design
        confounded = model.spread < CONFOUNDED * self._null_spread()
        guides, scale = np.flatnonzero(confounded), np.sqrt(np.maximum(model.room, 0.1))
        parts = [
            sparse.csr_array(model.unexplained(model.design[chunk].T.toarray()).T / scale)
            for chunk in np.array_split(guides, len(guides) // 500 + 1)
        ]
        rows = sparse.vstack([model.design[~confounded], *parts], format="csr")
        self._rows = rows[np.argsort(np.r_[np.flatnonzero(~confounded), guides])]

    def p(self, residual: np.ndarray, effect: np.ndarray, spread: np.ndarray) -> np.ndarray:
        """Two-sided, for `effect` and `spread` as the model's `slopes` gave them."""
        null_spread = self._null_spread()
        # A statistic is put on the scale of its null, but never enlarged: one odd well would then seem to
        # lie beyond every permutation. An included guide is no longer in the residuals, and has no such cap.
        scale = np.minimum(spread, null_spread)
        scale[self._model.included] = null_spread[self._model.included]
        return self._tails(residual, effect * np.sqrt(spread * scale))

    def _null_spread(self) -> np.ndarray:
        """The variance of `rows @ permuted residual`, with a well's as 1."""
        sizes = np.bincount(self._strata)
        levels = (self._rows @ membership(self._strata)).power(2) @ (1 / sizes)
        within = np.maximum(self._rows.power(2).sum(axis=1) - levels, 0)
        return within * self._model.freedom / max(len(self._strata) - len(sizes), 1)

    def _tails(self, residual: np.ndarray, statistic: np.ndarray) -> np.ndarray:
        """Twice the smaller tail of each statistic among `rows @ residual`, with wells permuted in strata.

        A guide stops drawing once its p is known well enough (Besag and Clifford, Biometrika 78:301), so
        only hits draw for long.
        """
        strata, rng = self._strata, self._rng
        # What a permutation cannot move, a stratum's mean residual, is no evidence on either side.
        level = (np.bincount(strata, residual) / np.bincount(strata))[strata]
        shuffled, home = (residual - level).astype(np.float32), np.argsort(strata, kind="stable")
        block = np.empty((len(strata), BLOCK), np.float32)
        for members in np.split(home, np.cumsum(np.bincount(strata))[:-1]):
            block[members] = rng.permuted(np.tile(shuffled[members], (BLOCK, 1)), axis=1).T
        observed = statistic - self._rows @ level
        tie = 1e-5 * abs(self._rows).sum(axis=1) * np.abs(residual).max()

        above, below, draws = np.zeros((3, len(statistic)))
        active = np.flatnonzero(np.isfinite(statistic))
        rows, tests, drawn = self._rows[active].astype(np.float32), len(active), 0
        relabelled = np.empty(len(strata), rows.indices.dtype)
        while len(active) and drawn < (wanted := _draws_wanted(tests / len(active))):
            progress("Permuting wells", drawn / wanted)
            # Relabelling the wells turns the one block into a fresh one, without the cost of shuffling it.
            relabelled[home] = np.argsort(strata + rng.random(len(strata)))
            null = sparse.csr_array((rows.data, relabelled[rows.indices], rows.indptr), rows.shape) @ block
            above[active] += np.count_nonzero(null >= (observed[active] - tie[active])[:, None], axis=1)
            below[active] += np.count_nonzero(null <= (observed[active] + tie[active])[:, None], axis=1)
            draws[active] = drawn = drawn + BLOCK
            if not (unsure := np.minimum(above[active], below[active]) < ENOUGH_EXCEEDANCES).all():
                active, rows = active[unsure], rows[unsure]
        # Two standard errors of the count are added, so that no guide is a hit by the luck of the draws.
        beyond = np.minimum(above, below)
        p = np.minimum(2 * (beyond + 2 * np.sqrt(beyond) + 1) / (draws + 1), 1)
        return np.where(draws > 0, p, np.nan)


def _draws_wanted(tests_per_guide: float) -> float:
    """Enough for the guides still drawing to reach a q of 0.001, or of 0.01 where that would take long."""
    return max(FEWEST_DRAWS, min(2000 * tests_per_guide, MANY_DRAWS), 200 * tests_per_guide)
