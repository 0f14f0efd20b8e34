"""Every model's evidence about each well, learnt from the other wells."""

from dataclasses import dataclass, replace

import numpy as np

from screenroom.core.engine.parallel import spread
from screenroom.core.guides.model.densities import Densities
from screenroom.core.guides.model.folds import deal_wells, select_wells
from screenroom.core.guides.model.gaussians import densities, leanings, with_shifts_as_noise
from screenroom.core.guides.model.learning import learn_phenotypes
from screenroom.core.guides.model.network import train_network
from screenroom.core.guides.model.pool import Pool
from screenroom.core.guides.model.priors import with_unguided
from screenroom.core.guides.model.weighing import LineUp, draw_line_ups, line_ups, weigh

SOURCES = ("plain", "partial", "network")
FOLDS = 5
MANY_CELLS, FOLDS_FOR_MANY = 50_000, 3  # half the work, for under a point of right calls
_DECISIVE_CELLS = 10_000
_USEFUL_WEIGHT = 0.1
_MANY_UNLISTED = 0.03


@dataclass(frozen=True)
class HeldOut:
    """What some models say of one fold's wells."""

    cells: np.ndarray
    logs: np.ndarray  # (sources, candidates) log densities
    others: np.ndarray  # (sources, 2, cells) those of an unlisted guide, and of no guide
    trials: list[LineUp]
    leanings: np.ndarray  # (sources, 2, guides), from the blobs only

    def joined(self, other: "HeldOut") -> "HeldOut":
        trials = [ours.joined(theirs) for ours, theirs in zip(self.trials, other.trials, strict=True)]
        logs, others = np.vstack([self.logs, other.logs]), np.vstack([self.others, other.others])
        return replace(self, logs=logs, others=others, trials=trials)


def cross_fit(points: np.ndarray, pool: Pool, unguided: float, seed: int) -> list[HeldOut]:
    """For a pool whose cells are in order of well, and whose wells all have reads.

    The network costs the most, so it is dropped if one large fold shows that it adds nothing.
    """
    folds = FOLDS if len(points) < MANY_CELLS else FOLDS_FOR_MANY
    fold = deal_wells(pool, min(folds, len(pool.wells) // 2), np.random.default_rng(seed))
    shared, step = (*_decorrelated(points), pool, fold, unguided, seed), "Learning phenotypes"
    first, *others = numbers = np.unique(fold)
    pieces = [(first, "network"), *((number, "blobs") for number in numbers)]
    network, *blobs = spread(_hold_out, pieces, *shared, step=step)
    probe = blobs[0].joined(network)
    if len(probe.cells) >= _DECISIVE_CELLS and probe.trials:
        weights = weigh(probe.trials, pool, unguided).weights
        if weights[-1] < _USEFUL_WEIGHT * weights.sum():
            return blobs
    networks = spread(_hold_out, [(n, "network") for n in others], *shared, step=f"{step} that are not blobs")
    return [probe, *map(HeldOut.joined, blobs[1:], networks)]


def _decorrelated(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Principal components of mean variance 1, less those where features merely repeat, and their spreads."""
    points = points - points.mean(axis=0, dtype=float).astype(np.float32)
    variances, axes = np.linalg.eigh((points.T @ points).astype(float) / len(points))
    kept = variances >= 1e-4 * variances[-1]
    variances, axes = variances[kept] + 1e-12, axes[:, kept]
    axes *= np.sign(axes.sum(axis=0) + 1e-9) / np.sqrt(variances.mean())
    return points @ axes.astype(np.float32), np.sqrt(variances / variances.mean()).astype(np.float32)


def _hold_out(
    piece: tuple[int, str],
    points: np.ndarray,
    spreads: np.ndarray,
    pool: Pool,
    fold: np.ndarray,
    unguided: float,
    seed: int,
) -> HeldOut:
    number, kind = piece
    (training, seen), (testing, held) = select_wells(pool, fold != number), select_wells(pool, fold == number)
    training, expected = with_unguided(training, unguided), with_unguided(testing, unguided)
    drawn = draw_line_ups(testing, fold.max() + 1, np.random.default_rng([seed, number]))
    lined_up = np.concatenate([np.zeros(0, int), *(cells for _, cells in drawn)])
    if kind == "network":
        network = train_network(points[seen], training, np.random.default_rng([seed, number, 1]))
        sources = [network.densities(points[held])]
        judged, leaning = [sources[0].of_cells(lined_up)], np.zeros((0, 2, 0))
    else:
        models, unseen = learn_phenotypes(points[seen] / spreads, training), points[held] / spreads
        sources = [densities(model, unseen, expected) for model in models]
        # Correcting a cell for its well's shift uses that well's reads, which would give a line-up away.
        judged = [densities(with_shifts_as_noise(model), unseen[lined_up]) for model in models]
        leaning = np.array([leanings(model, unseen, expected)[:, : len(pool.guides)] for model in models])
    trials = line_ups(drawn, judged, np.array([_others(each, pool) for each in judged]), testing)
    codes = np.flatnonzero(fold == number)
    return HeldOut(
        cells=held,
        logs=np.array([source.candidate_logs(testing) for source in sources]),
        others=np.array([_others(source, pool) for source in sources]),
        trials=[replace(trial, wells=codes[trial.wells]) for trial in trials],
        leanings=leaning,
    )


def _others(source: Densities, pool: Pool) -> np.ndarray:
    """(2, cells) log densities of an unlisted guide, which is an average over guides, and of no guide."""
    guides = len(source.coefficients)
    shares = np.bincount(pool.guide, pool.share, guides) / len(pool.wells)
    if pool.unlisted_mix is not None:
        shares[: len(pool.guides)] = pool.unlisted_mix
    average = source.log_average(shares, 256 if pool.unlisted.mean() > _MANY_UNLISTED else 32)
    return np.array([average, source.logs(np.array([-1]))[0] if guides > len(pool.guides) else average])
