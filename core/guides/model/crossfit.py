"""Every model's evidence about each well, learnt from the other wells."""

from dataclasses import dataclass, replace

import numpy as np

from screenroom.core.engine.parallel import spread
from screenroom.core.guides.model.densities import Densities
from screenroom.core.guides.model.folds import deal_wells, select_wells
from screenroom.core.guides.model.gaussians import Phenotypes, densities, leanings, with_shifts_as_noise
from screenroom.core.guides.model.learning import learn_phenotypes
from screenroom.core.guides.model.network import Network, train_network
from screenroom.core.guides.model.pool import Pool
from screenroom.core.guides.model.priors import Trust, as_expected
from screenroom.core.guides.model.weighing import LineUp, draw_line_ups, line_ups, weigh

SOURCES = ("plain", "partial", "network", "network, clear cases")
FOLDS = 5
MANY_CELLS, FOLDS_FOR_MANY = 50_000, 3  # half the work, for under a point of right calls
_DECISIVE_CELLS = 10_000
_USEFUL_WEIGHT = 0.1
_MANY_UNLISTED = 0.03


@dataclass(frozen=True)
class Folds:
    """A pool whose cells are in order of well and whose wells all have reads, dealt into folds."""

    points: np.ndarray  # principal components of mean variance 1
    spreads: np.ndarray  # their standard deviations
    pool: Pool
    fold: np.ndarray  # (wells,)
    trust: Trust  # in the reads, while learning
    seed: int


@dataclass(frozen=True)
class HeldOut:
    """Models that never saw one fold's wells, and how they did on them."""

    number: int
    blobs: list[Phenotypes]
    network: Network | None
    trials: list[LineUp]
    leanings: np.ndarray  # (blobs, 2, guides)

    def joined(self, other: "HeldOut") -> "HeldOut":
        """With the network of the same fold."""
        trials = [ours.joined(theirs) for ours, theirs in zip(self.trials, other.trials, strict=True)]
        return replace(self, network=other.network, trials=trials)


def make_folds(points: np.ndarray, pool: Pool, unguided: float, seed: int) -> Folds:
    """Overwrites `points`."""
    count = min(FOLDS if len(points) < MANY_CELLS else FOLDS_FOR_MANY, len(pool.wells) // 2)
    points -= points.mean(axis=0, dtype=float).astype(np.float32)
    variances, axes = np.linalg.eigh((points.T @ points).astype(float) / len(points))
    kept = variances >= 1e-4 * variances[-1]  # elsewhere features merely repeat each other
    variances, axes = variances[kept] + 1e-12, axes[:, kept]
    axes *= np.sign(axes.sum(axis=0) + 1e-9) / np.sqrt(variances.mean())
    spreads = np.sqrt(variances / variances.mean()).astype(np.float32)
    fold = deal_wells(pool, count, np.random.default_rng(seed))
    return Folds(points @ axes.astype(np.float32), spreads, pool, fold, Trust(unguided, power=1), seed)


def cross_fit(folds: Folds, blobs_only: bool = False) -> list[HeldOut]:
    """The network costs the most, so it is dropped if one large fold shows that it adds nothing."""
    first, *others = numbers = np.unique(folds.fold)
    pieces, step = [(number, "blobs") for number in numbers], "Learning phenotypes"
    if blobs_only:
        return spread(_hold_out, pieces, folds, step=step)
    network, *blobs = spread(_hold_out, [(first, "network"), *pieces], folds, step=step)
    probe = blobs[0].joined(network)
    if folds.pool.sizes[folds.fold == first].sum() >= _DECISIVE_CELLS:
        weights = weigh(probe.trials, folds.pool, folds.trust.unguided).weights
        if weights[2:].sum() < _USEFUL_WEIGHT * weights.sum():
            return blobs
    networks = spread(_hold_out, [(n, "network") for n in others], folds, step=f"{step} that are not blobs")
    return [probe, *map(HeldOut.joined, blobs[1:], networks)]


def are_blobs(weights: np.ndarray) -> bool:
    """Whether the blobs have earned more weight than the network."""
    return bool(weights[:2].sum() > weights[2:].sum())


def weighed_logs(
    held: HeldOut, folds: Folds, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A fold's cells, their candidates' log densities, and (2, cells) those of an unlisted guide and none."""
    testing, cells = select_wells(folds.pool, folds.fold == held.number)
    points, expected = folds.points[cells], as_expected(testing, folds.trust)
    # Where looks are not blobs, what the blobs take for a well's shift is its guides' own looks.
    shifting = are_blobs(weights)
    logs, others = np.zeros(len(testing.candidates()[1]), np.float32), np.zeros((2, len(cells)), np.float32)

    def add(source: Densities, weight: float) -> None:
        logs[:] += np.float32(weight) * source.candidate_logs(testing)
        others[:] += np.float32(weight) * _others(source, folds.pool)

    for model, weight in zip(held.blobs, weights, strict=False):
        if weight:
            unseen = points / folds.spreads
            add(
                densities(model, unseen, expected)
                if shifting
                else densities(with_shifts_as_noise(model), unseen),
                weight,
            )
    if held.network and weights[2:].any():
        for source, weight in zip(held.network.densities(points), weights[2:], strict=True):
            add(source, weight)
    return cells, logs, others


def _hold_out(piece: tuple[int, str], folds: Folds) -> HeldOut:
    (number, kind), points, pool = piece, folds.points, folds.pool
    (training, seen), (testing, held) = (
        select_wells(pool, mask) for mask in (folds.fold != number, folds.fold == number)
    )
    training = as_expected(training, folds.trust)
    drawn = draw_line_ups(testing, folds.fold.max() + 1, np.random.default_rng([folds.seed, number]))
    lined_up = points[held[np.concatenate([np.zeros(0, int), *(cells for _, cells in drawn)])]]
    blobs, network, leaning = [], None, []
    if kind == "network":
        network = train_network(points[seen], training, np.random.default_rng([folds.seed, number, 1]))
        judged = network.densities(lined_up)
    else:
        whitened = points[seen]
        whitened /= folds.spreads
        blobs = learn_phenotypes(whitened, training)
        # Correcting a cell for its well's shift uses that well's reads, which would give a line-up away.
        judged = [densities(with_shifts_as_noise(model), lined_up / folds.spreads) for model in blobs]
        unseen, expected = points[held] / folds.spreads, as_expected(testing, folds.trust)
        leaning = [leanings(model, unseen, expected)[:, : len(pool.guides)] for model in blobs]
    codes = np.flatnonzero(folds.fold == number)
    trials = line_ups(drawn, judged, np.array([_others(source, pool) for source in judged]), testing)
    return HeldOut(
        number, blobs, network, [replace(t, wells=codes[t.wells]) for t in trials], np.array(leaning)
    )


def _others(source: Densities, pool: Pool) -> np.ndarray:
    """(2, cells) log densities of an unlisted guide, which is an average over guides, and of no guide."""
    guides = len(source.coefficients)
    shares = np.bincount(pool.guide, pool.share, guides) / len(pool.wells)
    if pool.unlisted_mix is not None:
        shares[: len(pool.guides)] = pool.unlisted_mix
    average = source.log_average(shares, 256 if pool.unlisted.mean() > _MANY_UNLISTED else 32)
    return np.array([average, source.logs(np.array([-1]))[0] if guides > len(pool.guides) else average])
