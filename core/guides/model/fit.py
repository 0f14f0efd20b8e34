"""Each cell's probability of each of its well's guides, from models that never saw its well."""

from dataclasses import dataclass, field, replace

import numpy as np

from screenroom.core.engine.parallel import spread
from screenroom.core.guides.model.folds import Tiles, deal_wells, normalise, select_wells
from screenroom.core.guides.model.gaussians import densities, leanings, with_shifts_as_noise
from screenroom.core.guides.model.learning import learn_phenotypes
from screenroom.core.guides.model.network import train_network
from screenroom.core.guides.model.pool import Pool, ranges
from screenroom.core.guides.model.weighing import LineUp, line_ups, weigh
from screenroom.core.guides.propagation.graph import check_cells
from screenroom.core.numerics.neighbours import one_blas_thread

SOURCES = ("plain", "partial", "network")
FOLDS = 5
LEAST_WELLS = 4
_COMPARISONS = 1_500_000
_DECISIVE_CELLS = 10_000
_USEFUL_WEIGHT = 0.1


@dataclass(frozen=True)
class Fit:
    posterior: np.ndarray  # (candidates,) float32, laid out as `pool.candidates()`
    standing: np.ndarray  # (guides,) z score of having a look of its own
    information: float = 0.0  # held-out bits per cell that looks add to the reads
    information_error: float = 0.0  # its standard error over wells
    weights: dict[str, float] = field(default_factory=dict)  # source of evidence: how far it is believed
    warnings: tuple[str, ...] = ()


def fit_guides(points: np.ndarray, pool: Pool, *, seed: int = 0) -> Fit:
    """Learn what guides look like from `points` and the wells' shares, with no true labels."""
    check_cells(len(pool.well), features=points)
    start, entry = pool.candidates()
    posterior = pool.share.astype(np.float32)[entry]
    read, cells = select_wells(pool, np.diff(pool.start) > 0)
    if not points.shape[1]:
        return Fit(
            posterior, np.zeros(len(pool.guides)), warnings=(_reads_alone("This screen has no morphology"),)
        )
    if len(read.wells) < LEAST_WELLS:
        return Fit(
            posterior,
            np.zeros(len(pool.guides)),
            warnings=(_reads_alone(f"Fewer than {LEAST_WELLS} wells have reads"),),
        )

    fold = deal_wells(read, min(FOLDS, len(read.wells) // 2), np.random.default_rng(seed))
    with one_blas_thread():
        folds = _cross_fit(*_decorrelated(points[cells]), read, fold, seed)
        weights, information, error = weigh([t for each in folds for t in each.trials], len(folds[0].logs))
    counts = np.diff(start)
    for tested in folds if weights.any() else ():
        held = cells[tested.cells]
        rows = ranges(start[held], counts[held])
        logs = weights @ tested.logs + np.log(pool.share)[entry[rows]]
        posterior[rows] = normalise(logs, np.r_[0, np.cumsum(counts[held])])
    warnings = () if weights.any() else (_reads_alone("Looks say nothing about guides in held-out wells"),)
    named = dict.fromkeys(SOURCES, 0.0) | dict(zip(SOURCES, weights.tolist(), strict=False))
    # The partial variant's baseline is a cell without a phenotype, the plain one's only the average cell.
    lean, variance = np.sum([each.leanings for each in folds], axis=0)[int(weights[1] > weights.sum() / 4)]
    # Each pair of wells counts twice: once with either held out.
    standing = lean / np.sqrt(2 * variance + 1e-30)
    return Fit(posterior, standing, information / np.log(2), error / np.log(2), named, warnings)


def _reads_alone(cause: str) -> str:
    return f"{cause}, so probabilities are the wells' shares of reads."


def _decorrelated(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Principal components of mean variance 1, less those where features merely repeat, and their spreads."""
    points = points - points.mean(axis=0, dtype=float).astype(np.float32)
    variances, axes = np.linalg.eigh((points.T @ points).astype(float) / len(points))
    kept = variances >= 1e-4 * variances[-1]
    variances, axes = variances[kept] + 1e-12, axes[:, kept]
    axes *= np.sign(axes.sum(axis=0) + 1e-9) / np.sqrt(variances.mean())
    return points @ axes.astype(np.float32), np.sqrt(variances / variances.mean()).astype(np.float32)


@dataclass(frozen=True)
class _Tested:
    """What one kind of model says of one fold's wells, having learnt from the others."""

    cells: np.ndarray
    logs: np.ndarray  # (sources, candidates) log evidence
    trials: list[LineUp]
    leanings: np.ndarray  # (sources, 2, guides), from the blobs only

    def joined(self, other: "_Tested") -> "_Tested":
        trials = [ours.joined(theirs) for ours, theirs in zip(self.trials, other.trials, strict=True)]
        return replace(self, logs=np.vstack([self.logs, other.logs]), trials=trials)


def _cross_fit(
    points: np.ndarray, spreads: np.ndarray, pool: Pool, fold: np.ndarray, seed: int
) -> list[_Tested]:
    """The network costs the most, so it is dropped if one large fold shows that it adds nothing."""
    shared, step = (points, spreads, pool, fold, seed), "Learning phenotypes"
    first, *others = numbers = np.unique(fold)
    network, *blobs = spread(
        _test, [(first, "network"), *((n, "blobs") for n in numbers)], *shared, step=step
    )
    probe = blobs[0].joined(network)
    if len(probe.cells) >= _DECISIVE_CELLS:
        weights = weigh(probe.trials, len(SOURCES))[0]
        if weights[-1] < _USEFUL_WEIGHT * weights.sum():
            return blobs
    networks = spread(_test, [(n, "network") for n in others], *shared, step=f"{step} that are not blobs")
    return [probe, *map(_Tested.joined, blobs[1:], networks)]


def _test(
    piece: tuple[int, str], points: np.ndarray, spreads: np.ndarray, pool: Pool, fold: np.ndarray, seed: int
) -> _Tested:
    number, kind = piece
    (training, seen), (testing, held) = select_wells(pool, fold != number), select_wells(pool, fold == number)
    if kind == "network":
        network = train_network(points[seen], training, np.random.default_rng([seed, number, 1]))
        sources = judged = [network.densities(points[held], testing)]
        leaning = []
    else:
        models, unseen = learn_phenotypes(points[seen] / spreads, training), points[held] / spreads
        sources = [densities(model, unseen, testing) for model in models]
        # Correcting a cell for its well's shift uses that well's reads, which would give a line-up away.
        judged = [densities(with_shifts_as_noise(model), unseen, testing) for model in models]
        leaning = [leanings(model, unseen, testing) for model in models]
    logs = []
    for source in sources:
        tiles = Tiles(source.terms, testing)
        logs.append(np.logaddexp.reduce([tiles.products(part) for part in source.coefficients]))
    trials = line_ups(
        judged, testing, _COMPARISONS // (fold.max() + 1), np.random.default_rng([seed, number])
    )
    return _Tested(held, np.array(logs), trials, np.array(leaning))
