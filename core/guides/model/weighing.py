"""How far to believe each model, the shares and each well's reads, judged with no true labels.

The models are asked to tell, from a held-out cell's looks, which of a few held-out wells the cell came from.
They can only do so by recognising guides, and the log score is highest for being exactly as sure as they
should be (Gneiting and Raftery, 2007). The same holds for the priors that the wells' reads give.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from screenroom.core.guides.model.densities import Densities
from screenroom.core.guides.model.folds import exp_in_place
from screenroom.core.guides.model.pool import Pool, ranges
from screenroom.core.guides.model.priors import Trust

LINE_UP = 8  # wells
COMPARISONS = 1_500_000  # of a cell with a guide, that the weights are fitted to
MOST_WEIGHT = 2.5
LEAST_POWER = 0.3
LUCK = 1.7  # standard errors of information that wells with nothing to say can reach
_USUALLY_OWN = 0.95  # of a plate's wells have their own reads
_WELL_COMPARISONS = 2000  # at least these are made for each well, so that its own reads can be judged
_TELLING_CELLS = 100  # a well's cells err together, so however many they are, they count as fewer than this


@dataclass(frozen=True)
class LineUp:
    """Some cells of a few wells, against the guides of all those wells, an unlisted guide and no guide."""

    wells: np.ndarray
    cell_well: np.ndarray  # (cells,) position in `wells`
    logs: np.ndarray  # (sources, the wells' entries + 2, cells) log densities

    def joined(self, other: "LineUp") -> "LineUp":
        """With the sources of the same line-up, drawn again for other models."""
        return replace(self, logs=np.concatenate([self.logs, other.logs]))


@dataclass(frozen=True)
class Weighing:
    weights: np.ndarray  # (sources,) the power to which each source's densities are raised
    trust: Trust
    information: float = 0.0  # nats a cell that looks add to the reads
    power_error: float = 0.0  # the standard error of `trust.power`
    least_unlisted: float = 0.0  # as far below the estimate as `trust.unlisted` is above it


def draw_line_ups(pool: Pool, folds: int, rng: np.random.Generator) -> list[tuple[np.ndarray, np.ndarray]]:
    """The wells and cells of each line-up of one fold, whose cells are in order of well."""
    sizes = pool.sizes
    if len(sizes) < 2:
        return []
    entries = min(LINE_UP, len(sizes)) * len(pool.guide) / len(sizes)
    taken = np.minimum(sizes, max(8, int(max(COMPARISONS / folds / len(sizes), _WELL_COMPARISONS) / entries)))
    first = np.cumsum(sizes) - sizes
    return [
        (wells, np.concatenate([first[w] + np.arange(taken[w]) * sizes[w] // taken[w] for w in wells]))
        for wells in np.array_split(rng.permutation(len(sizes)), -(-len(sizes) // LINE_UP))
    ]


def line_ups(
    drawn: list[tuple[np.ndarray, np.ndarray]], sources: list[Densities], others: np.ndarray, pool: Pool
) -> list[LineUp]:
    """`sources` and `others`, (sources, 2, cells), are of the cells that were `drawn`, in that order."""
    found, counts, first = [], np.diff(pool.start), 0
    for wells, cells in drawn:
        guides, rows = pool.guide[ranges(pool.start[wells], counts[wells])], slice(first, first + len(cells))
        logs = np.hstack([np.array([source.logs(guides, rows) for source in sources]), others[:, :, rows]])
        cell_well = (pool.well[cells] == wells[:, None]).argmax(axis=0)
        found.append(LineUp(wells, cell_well, logs - logs.max(axis=1, keepdims=True)))
        first += len(cells)
    return found


def weigh(trials: list[LineUp], pool: Pool, unguided: float, trusted: np.ndarray | None = None) -> Weighing:
    """Fit the sources' weights and the trust in the reads, to the cells of the `trusted` wells."""
    sources = len(trials[0].logs)
    # Evenly spaced, as they come fold by fold.
    trials = trials[:: max(1, round(sum(trial.logs[0].size for trial in trials) / COMPARISONS))]
    likelihood = _Likelihood(trials, pool, unguided)
    counted = np.ones(len(likelihood.well)) if trusted is None else trusted[likelihood.well] * 1.0
    fitted, gains, gradients = _maximise(likelihood, counted, sources)

    # Wells, not cells, are the independent trials.
    information = gains.sum() / max(counted.sum(), 1)
    error = np.linalg.norm(np.bincount(likelihood.well, gains - counted * information)) / max(
        counted.sum(), 1
    )
    weights, (power, unlisted) = fitted[:sources], fitted[sources:]
    belief = _belief(information, error)
    errors = np.sqrt(np.linalg.inv(_curvature(gradients)).diagonal())
    # When unsure, claim less: one standard error more of the reads under the cut are taken to be in cells.
    least, unlisted = belief * max(0.0, unlisted - errors[-1]), min(1.0, unlisted + errors[-1])
    trust = Trust(unguided, Trust.power + belief * (power - Trust.power), 1 - belief * (1 - unlisted))
    # A model that fits earns a weight of about 1. One that had to be toned down is of the wrong shape, and
    # errs more between a well's guides than between wells. The root is empirical: it is what brought claimed
    # and delivered precision together on the real cells of benchmarks/guides_accuracy.py.
    weights = weights * belief * min(1, weights.sum()) ** 0.5
    return Weighing(weights, trust, max(information, 0), belief * errors[-2], least)


def _belief(information: float, error: float) -> float:
    """From 0 for a gain that luck could give, to 1 for one far beyond it.

    The weights were chosen to maximise the gain, so with no signal it is still a standard error or so above
    zero, and the weights are all noise. With z the gain over its error, `1 - (LUCK / z)³` is 0 up to about
    the one-sided 5% point, and then rises without a jump, so that a borderline screen's calls do not flip
    with the seed. The cube leaves a clear gain nearly whole: z = 5 loses 4%, where a first power takes 34%.
    """
    return max(0.0, 1 - (LUCK * error / information) ** 3) if information > 0 else 0.0


def own_reads(trials: list[LineUp], pool: Pool, weighing: Weighing) -> np.ndarray:
    """(wells,) chance that a well's reads are its own.

    The Bayes factor sets a well's reads against those of the rest of its line-up. How many wells have the
    wrong reads is estimated for each plate, by expectation maximisation. Together, a plate's wells also
    update the chance that the plate as a whole has its own.
    """
    likelihood, log_factor = _Likelihood(trials, pool, weighing.trust.unguided), np.zeros(len(pool.wells))
    log_odds = np.full((len(pool.wells), LINE_UP), -np.inf)  # of each of the line-up's reads, against its own
    for trial, priors in zip(trials, likelihood.priors(weighing.trust), strict=True):
        densities, cells = priors @ _combined(trial, weighing.weights), np.arange(len(trial.cell_well))
        own = densities[trial.cell_well, cells].copy()
        sizes = np.bincount(trial.cell_well)
        by_well = (trial.cell_well == np.arange(len(sizes))[:, None]) / (1 + sizes[:, None] / _TELLING_CELLS)
        log_odds[trial.wells, : len(sizes)] = by_well @ np.log(densities / own).T
        densities[trial.cell_well, cells] = 0
        log_factor[trial.wells] = by_well @ np.log(own * (len(sizes) - 1) / densities.sum(axis=0))
    log_factor *= _tempering(log_odds[np.isfinite(log_odds[:, 0])])
    # A guide that no other well holds has no known look for its cells to lack.
    log_factor *= np.bincount(pool.entry_well, pool.share * (np.bincount(pool.guide) > 1)[pool.guide])
    factor, wells = np.exp(log_factor.clip(-50, 50)), np.bincount(pool.plate)
    wrong = np.full(len(wells), 1 - _USUALLY_OWN)
    for _ in range(100):
        doubt = 1 / (1 + factor * (1 / wrong - 1)[pool.plate])
        # Each plate starts from 20 wells like the whole screen's, and that from 20 that are nearly all right.
        wrong = (np.bincount(pool.plate, doubt) + 20 * (doubt.sum() + 0.05) / (len(doubt) + 20)) / (
            wells + 20
        )
    for_plate = np.bincount(pool.plate, np.log(_USUALLY_OWN * factor + 1 - _USUALLY_OWN))[pool.plate]
    return (1 - doubt) * special.expit(special.logit(pool.plate_fits) + for_plate)


def _tempering(log_odds: np.ndarray) -> float:
    """The power of the wells' evidence that best picks each well's own reads out of its line-up.

    A well's own quirks make near misses, which call for a low power. Wrong reads come anywhere in the
    ranking, and are allowed for by a share of wells at which the pick is blind.
    """
    powers, blind = np.geomspace(1, 0.03, 12), np.geomspace(0.001, 0.6, 12)[:, None, None]
    picked = 1 / np.exp(np.minimum(powers[:, None, None] * log_odds, 50)).sum(axis=2)
    fits = np.log((1 - blind) * picked + blind / np.isfinite(log_odds).sum(axis=1)).sum(axis=2)
    return float(powers[fits.max(axis=0).argmax()])


def _combined(trial: LineUp, weights: np.ndarray) -> np.ndarray:
    logs = np.einsum("s,sec->ec", weights.astype(np.float32), trial.logs)
    logs -= logs.max(axis=0)
    return exp_in_place(logs)


class _Likelihood:
    """Of the wells that the line-ups' cells came from, given the weights, `power` and `unlisted`."""

    def __init__(self, trials: list[LineUp], pool: Pool, unguided: float) -> None:
        self.trials, self.pool, self.unguided = trials, pool, unguided
        self.well = np.concatenate([trial.wells[trial.cell_well] for trial in trials])
        counts = np.diff(pool.start)
        self.entries = [ranges(pool.start[trial.wells], counts[trial.wells]) for trial in trials]
        self.holds = [np.repeat(np.eye(len(each.wells)), counts[each.wells], axis=1) for each in trials]

    def priors(self, trust: Trust) -> list[np.ndarray]:
        """For each line-up, (wells, entries + 2)."""
        listed, others = trust.priors(self.pool)
        return [
            np.hstack([holds * listed[entries], others[trial.wells]], dtype=np.float32)
            for trial, entries, holds in zip(self.trials, self.entries, self.holds, strict=True)
        ]

    def __call__(self, parameters: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each cell's gain in log probability of its own well, and the (parameters, cells) gradients."""
        weights, (power, unlisted), step = parameters[:-2], parameters[-2:], 0.01
        nearby = (power, unlisted), (power + step, unlisted), (power, unlisted + step)
        gains, gradients = [], []
        for trial, *priors in zip(
            self.trials, *(self.priors(Trust(self.unguided, *each)) for each in nearby), strict=True
        ):
            densities, cells = _combined(trial, weights), np.arange(len(trial.cell_well))
            sizes = (np.bincount(trial.cell_well) / len(cells)).astype(np.float32)
            by_well = np.array(priors) @ densities
            own, total = by_well[:, trial.cell_well, cells], sizes @ by_well
            gain = np.log(own / total)
            densities *= priors[0].T[:, trial.cell_well] / own[0] - (sizes @ priors[0])[:, None] / total[0]
            gains.append(gain[0])
            gradients.append(
                np.vstack([np.einsum("sec,ec->sc", trial.logs, densities), (gain[1:] - gain[0]) / step])
            )
        return np.concatenate(gains).astype(float), np.hstack(gradients).astype(float)


def _maximise(
    likelihood: _Likelihood, counted: np.ndarray, sources: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Newton's method within bounds, with the gradients' outer product as curvature (Berndt et al., 1974)."""
    low, high = np.r_[np.zeros(sources), LEAST_POWER, 0], np.r_[np.full(sources, MOST_WEIGHT), 1, 1]
    fitted = np.r_[np.full(sources, 0.8 / sources), 0.9, 0.7]
    gains, gradients = (each * counted for each in likelihood(fitted))
    for _ in range(15):
        gradient, step = gradients.sum(axis=1), np.zeros(len(fitted))
        free = ((fitted > low) | (gradient > 0)) & ((fitted < high) | (gradient < 0))
        step[free] = np.linalg.solve(_curvature(gradients[free]), gradient[free])
        if step @ gradient < 0.3:
            break
        for length in (1, 0.4, 0.1, 0.02):
            tried = np.clip(fitted + length * step, low, high)
            scored = [each * counted for each in likelihood(tried)]
            if scored[0].sum() > gains.sum():
                fitted, (gains, gradients) = tried, scored
                break
        else:
            break
    return fitted, gains, gradients


def _curvature(gradients: np.ndarray) -> np.ndarray:
    return gradients @ gradients.T + np.eye(len(gradients))
