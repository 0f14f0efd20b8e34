"""Guides' phenotypes as Gaussian blobs, learnt from wells' shares alone by expectation maximisation.

A cell is its guide's mean, plus its well's shift, plus noise whose covariance all guides share. How much
means and shifts vary is estimated too, and sets how far each is shrunk. In the partial variant most
guides may have no phenotype, and only part of a guide's cells show it: the rest look like the baseline.
"""

from dataclasses import dataclass

import numpy as np

from screenroom.core.guides.folds import Tiles, adder, padded
from screenroom.core.guides.pool import Pool

PLAIN_STEPS = 16
PARTIAL_STEPS = 16
_MOMENTUM = 0.6
_LEAST_NOISE = 0.01  # of a direction's whole variance
_LEAST_SPREAD = 1e-3


@dataclass(frozen=True)
class Phenotypes:
    """`points @ axes` has unit noise, and its columns vary independently between guides."""

    axes: np.ndarray  # (dimensions, dimensions)
    baseline: np.ndarray  # (dimensions,), on the axes like all below
    means: np.ndarray  # (guides, dimensions)
    doubt: np.ndarray  # (guides, dimensions) variance of the means
    shown: np.ndarray  # (guides,) chance that a guide's cell shows its phenotype
    shift_axes: np.ndarray  # (dimensions, dimensions) columns along which wells shift independently
    shift_variance: np.ndarray  # (dimensions,)


@dataclass(frozen=True)
class Densities:
    """The log density of a cell under an entry: that of a mixture of `terms @ coefficients[c].T` over c."""

    terms: np.ndarray  # (cells, terms)
    coefficients: list[np.ndarray]  # each (entries, terms)


def learn_phenotypes(points: np.ndarray, pool: Pool) -> list[Phenotypes]:
    """The plain and the partial variant, from whitened `points` in order of well."""
    learner = _Learner(points, pool)
    plain = learner.run(PLAIN_STEPS)
    learner.allow_baseline()
    return [plain, learner.run(PARTIAL_STEPS)]


def densities(model: Phenotypes, points: np.ndarray, pool: Pool) -> Densities:
    """For wells that the model has not seen.

    A well's shift is estimated from how far its mean cell lies from what its shares predict. The observed
    half of that is taken off the cells and the predicted half off the means, so that a cell's terms know
    nothing of its well's reads, and can fairly be tried against other wells' guides.
    """
    sizes, well = pool.sizes[:, None], pool.entry_well
    turned = points @ model.axes.astype(np.float32) - model.baseline.astype(np.float32)
    means, shown = (model.means - model.baseline)[pool.guide], model.shown[pool.guide]
    trust = 1 - 1 / (1 + sizes * model.shift_variance)

    def shift(well_means: np.ndarray) -> np.ndarray:
        return (well_means @ model.shift_axes * trust) @ model.shift_axes.T

    turned -= shift(adder(pool.well, len(sizes)) @ turned / sizes).astype(np.float32)[pool.well]
    predicted = shift(adder(well, len(sizes)) @ (means * (pool.share * shown)[:, None]))[well]

    def blob(centre: np.ndarray, variance: np.ndarray, weight: np.ndarray) -> np.ndarray:
        constant = np.log(weight) - 0.5 * (centre**2 / variance + np.log(variance)).sum(axis=1)
        return np.column_stack([centre / variance, 0.5 - 0.5 / variance, constant]).astype(np.float32)

    blobs = [blob(means - predicted, 1 + model.doubt[pool.guide], shown)]
    if (shown < 1).any():
        blobs.append(blob(-predicted, np.ones_like(means), np.maximum(1 - shown, 1e-9)))
    return Densities(np.column_stack([turned, turned**2, np.ones(len(turned), np.float32)]), blobs)


def leanings(model: Phenotypes, points: np.ndarray, pool: Pool) -> np.ndarray:
    """(2, guides) for unseen wells: how far a guide's wells lean towards its phenotype once their other
    guides are allowed for, and the variance of that if it has none.
    """
    sizes, well = pool.sizes[:, None], pool.entry_well
    means = model.means - model.baseline
    expected = means[pool.guide] * (pool.share * model.shown[pool.guide])[:, None]
    left = adder(pool.well, len(sizes)) @ points @ model.axes / sizes - model.baseline
    left -= adder(well, len(sizes)) @ expected
    steadiness = (1 / sizes[:, 0] + model.shift_variance.mean()) ** -0.5
    direction = means / np.maximum(np.linalg.norm(means, axis=1, keepdims=True), 1e-30)
    scaled = left * steadiness[:, None]
    # The model's own idea of the noise counts as two more wells, since a fold may have very few.
    scatter = (scaled.T @ scaled + 2 * np.eye(len(scaled.T))) / (len(scaled) + 2)
    noise = np.maximum(((direction @ scatter) * direction).sum(axis=1), 1)[pool.guide]
    lean = ((left[well] + expected) * direction[pool.guide]).sum(axis=1) * steadiness[well]
    weight = pool.share * steadiness[well] * direction.any(axis=1)[pool.guide] / np.sqrt(noise)
    sums = weight * lean / np.sqrt(noise), weight**2
    return np.array([np.bincount(pool.guide, each, len(means)) for each in sums])


class _Learner:
    def __init__(self, points: np.ndarray, pool: Pool) -> None:
        guides, wells, dimensions = len(pool.guides), len(pool.wells), points.shape[1]
        self.pool, self.tiles, self.well = pool, Tiles(points, pool), pool.entry_well
        self.by_guide, self.by_well = adder(pool.guide, guides), adder(self.well, wells)
        self.sizes = pool.sizes[:, None].astype(float)
        self.totals = adder(pool.well, wells) @ points
        self.scatter = (points.T @ points).astype(float)
        self.baseline = self.totals.sum(axis=0) / len(points)
        self.means = np.zeros((guides, dimensions))  # from the baseline
        self.shifts = np.zeros((wells, dimensions))
        self.whiten, self.colour = np.eye(dimensions), np.eye(dimensions)
        self.shift_axes, self.shift_variance = np.eye(dimensions), np.zeros(dimensions)
        self.partial, self.hit, self.penetrance = False, np.ones(guides), np.ones(guides)

    def allow_baseline(self) -> None:
        self.partial = True
        self.hit[:], self.penetrance[:] = 0.5, 0.7
        self.means /= 0.85

    def run(self, steps: int) -> Phenotypes:
        settled = self.means
        for step in range(steps):
            self.step(step)
            # EM crawls where phenotypes are faint.
            if step < steps - 1:
                self.means, settled = self.means + _MOMENTUM * (self.means - settled), self.means
        axes = self.whiten @ self.spread_axes
        return Phenotypes(
            axes=axes,
            baseline=self.baseline @ axes,
            means=(self.means + self.baseline) @ axes,
            doubt=self.doubt,
            shown=self.hit * self.penetrance,
            shift_axes=self.spread_axes.T @ self.shift_axes,
            shift_variance=self.shift_variance,
        )

    def expect(self) -> np.ndarray:
        """By entry: sums over cells of r × point, r, r², the gain in log likelihood and the hidden cells.

        r is the chance that a cell carries the guide and shows its phenotype, supposing that it has one.
        """
        guide, share = self.pool.guide, self.pool.share
        slopes = (self.means @ self.whiten @ self.whiten.T)[guide]
        middle = self.baseline + self.shifts[self.well] + self.means[guide] / 2
        shown = share * self.penetrance[guide]
        offsets = padded(np.log(shown) - np.einsum("ij,ij->i", slopes, middle), -np.inf)[:, None]
        slopes, hit, shown, share = (
            padded(slopes),
            *(padded(v)[:, None] for v in (self.hit[guide], shown, share)),
        )
        parts = []
        for batch in self.tiles.batches:
            entry = batch.entry
            odds = slopes[entry] @ batch.points.mT
            odds += offsets[entry]
            top = odds.max(axis=1, keepdims=True)
            top = np.maximum(top, 0) if self.partial else top
            odds -= top
            # Far below the best, float32 would reach its subnormal numbers, which are very slow.
            np.exp(np.maximum(odds, -20, out=odds), out=odds)
            extras = []
            if self.partial:
                unit = np.exp(-np.minimum(top, 20))
                excess = odds - shown[entry] * unit
                mixed = hit[entry] * excess
                without = np.maximum(unit + mixed.sum(axis=1, keepdims=True) - mixed, 1e-9)
                total = np.maximum(without + excess, odds)
                real = batch.real.mT
                extras = [np.log(total / without) @ real, ((share - shown)[entry] * unit / total) @ real]
            else:
                total = odds.sum(axis=1, keepdims=True)
            odds *= batch.real / total
            sums = [
                odds @ batch.points,
                odds @ batch.real.mT,
                np.einsum("tkc,tkc->tk", odds, odds)[..., None],
            ]
            parts.append(np.concatenate(sums + extras, axis=2))
        return self.tiles.by_entry(parts).astype(float)

    def step(self, step: int) -> None:
        guide, well, sizes, dimensions = self.pool.guide, self.well, self.sizes, len(self.baseline)
        stats = self.expect()
        sums, (count, squares, *extras) = stats[:, :dimensions], stats[:, dimensions:].T
        cells, counts, hit = sizes.sum(), self.by_guide @ count, self.hit[:, None]

        # What each well's mean has left after its guides, and so how much wells shift.
        explained = self.by_well @ (count[:, None] * (hit * self.means)[guide])
        self.baseline = (self.totals - explained - sizes * self.shifts).sum(axis=0) / cells
        left = ((self.totals - explained) / sizes - self.baseline) @ self.whiten
        if step >= 2 or self.partial:
            self.shift_variance, self.shift_axes = _variation(
                left, sizes[:, 0], np.ones(len(left)), self.freedom
            )
        trust = 1 - 1 / (1 + sizes * self.shift_variance)
        self.shifts = (left @ self.shift_axes * trust) @ self.shift_axes.T @ self.colour
        origins = self.shifts + self.baseline
        sums = self.by_guide @ (sums - count[:, None] * origins[well])

        # Noise: the scatter that shifts and means leave, plus what fitting them has taken out of it.
        cross = self.totals.T @ origins + (hit * sums).T @ self.means
        noise = self.scatter - cross - cross.T + (sizes * origins).T @ origins
        noise += (hit * counts[:, None] * self.means).T @ self.means
        back = self.shift_axes.T @ self.colour
        noise += (back.T * trust.sum(axis=0)) @ back + dimensions * np.eye(dimensions)
        variances, axes = np.linalg.eigh(noise / (cells + dimensions))
        root = np.sqrt(np.maximum(variances, _LEAST_NOISE))
        self.whiten, self.colour = (axes / root) @ axes.T, (axes * root) @ axes.T

        # Cells that could be any guide's say less than their number, and less still in a well that shifts.
        between = count**2 / sizes[well, 0] * trust.mean(axis=1)[well]
        information = np.maximum(self.by_guide @ (squares - between), 0) + 1e-9
        means, pull = self.means @ self.whiten, (sums - counts[:, None] * self.means) @ self.whiten
        spread, self.spread_axes = _variation(means + pull / information[:, None], information, self.hit)
        spread = np.maximum(spread, max(_LEAST_SPREAD, FLOOR * spread.mean()))
        means, pull = means @ self.spread_axes, pull @ self.spread_axes
        self.doubt = 1 / (information[:, None] + 1 / spread)
        used = (self.hit * (information[:, None] * self.doubt).mean(axis=1)).sum()
        self.freedom = max(1 - used / len(sizes), 0.3)
        if self.partial:
            gain, hidden = (self.by_guide @ each for each in extras)
            cost = 0.5 * (means**2 / spread + np.log(spread / self.doubt)).sum(axis=1)
            rate = (self.hit.sum() + 1) / (len(self.hit) + 2)
            verdict = 0.5 + 0.5 * np.tanh((gain - cost + np.log(rate / (1 - rate))) / 2)
            usual = (self.hit @ counts + 1) / (self.hit @ (counts + hidden) + 2)
            self.penetrance = np.clip((counts + 20 * usual) / (counts + hidden + 20), 0.05, 0.995)
            self.hit = np.clip(0.7 * verdict + 0.3 * self.hit, 1e-4, 1 - 1e-4)
        means += (pull - means / spread) / (counts[:, None] + 1 / spread)
        self.means = means @ self.spread_axes.T @ self.colour


FLOOR = 0.1


def _variation(
    seen: np.ndarray, information: np.ndarray, weight: np.ndarray, freedom: float = 1
) -> tuple[np.ndarray, np.ndarray]:
    """Variances and axes of the truth behind rows `seen` with errors of variance 1 / `information`."""
    weight = (
        weight
        * (
            information
            / (information + np.median(information[information > 1e-8]) if (information > 1e-8).any() else 1)
        )
        ** 2
    )
    weight = weight / max(weight.sum(), 1e-300)
    variances, axes = np.linalg.eigh((seen.T * weight) @ seen / freedom)
    error = (weight / information).sum()
    return np.maximum(variances - error, 0), axes
