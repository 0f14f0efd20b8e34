"""Each cell's probability of each of its well's guides, from models that never saw its well."""

from dataclasses import dataclass, field

import numpy as np

from screenroom.core.guides.folds import Tiles, deal_wells, normalise, select_wells
from screenroom.core.guides.graph import check_cells
from screenroom.core.guides.phenotypes import densities, leanings, learn_phenotypes
from screenroom.core.guides.pool import Pool, ranges
from screenroom.core.guides.weighing import LineUp, line_ups, weigh
from screenroom.core.neighbours import one_blas_thread
from screenroom.core.parallel import spread

SOURCES = ("plain", "partial")
FOLDS = 5
LEAST_WELLS = 4
_COMPARISONS = 1_500_000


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
            posterior, np.zeros(len(pool.guides)), warnings=(_reads_alone("No feature varies between cells"),)
        )
    if len(read.wells) < LEAST_WELLS:
        return Fit(
            posterior,
            np.zeros(len(pool.guides)),
            warnings=(_reads_alone(f"Fewer than {LEAST_WELLS} wells have reads"),),
        )

    folds = min(FOLDS, len(read.wells) // 2)
    fold = deal_wells(read, folds, np.random.default_rng(seed))
    with one_blas_thread():
        whitened = _whitened(points[cells])
        tested = spread(_test_fold, np.unique(fold), whitened, read, fold, seed, step="Learning phenotypes")
        weights, information, error = weigh([t for _, _, trials, _ in tested for t in trials], len(SOURCES))
    counts = np.diff(start)
    for held, logs, _, _ in tested if weights.any() else ():
        rows = ranges(start[cells[held]], counts[cells[held]])
        logs = weights @ logs + np.log(pool.share)[entry[rows]]
        posterior[rows] = normalise(logs, np.r_[0, np.cumsum(counts[cells[held]])])
    warnings = () if weights.any() else (_reads_alone("Looks say nothing about guides in held-out wells"),)
    named = dict(zip(SOURCES, weights.tolist(), strict=True))
    # The partial variant's baseline is a cell without a phenotype, the plain one's only the average cell.
    lean, variance = sum(each[3] for each in tested)[int(weights[1] >= weights[0] / 3)]
    # Each pair of wells counts twice: once with either held out.
    standing = lean / np.sqrt(2 * variance + 1e-30)
    return Fit(posterior, standing, information / np.log(2), error / np.log(2), named, warnings)


def _reads_alone(cause: str) -> str:
    return f"{cause}, so probabilities are the wells' shares of reads."


def _whitened(points: np.ndarray) -> np.ndarray:
    """Uncorrelated columns of variance 1, without the directions in which features merely repeat."""
    points = points - points.mean(axis=0, dtype=float).astype(np.float32)
    variances, axes = np.linalg.eigh((points.T @ points).astype(float) / len(points))
    kept = variances >= 1e-4 * variances[-1]
    return points @ (axes[:, kept] / np.sqrt(variances[kept] + 1e-12)).astype(np.float32)


def _test_fold(
    number: int, points: np.ndarray, pool: Pool, fold: np.ndarray, seed: int
) -> tuple[np.ndarray, np.ndarray, list[LineUp], np.ndarray]:
    """The fold's cells, their (sources, candidates) log evidence, and their line-ups."""
    rng = np.random.default_rng([seed, number])
    (training, seen), (testing, held) = select_wells(pool, fold != number), select_wells(pool, fold == number)
    models = learn_phenotypes(points[seen], training)
    sources = [densities(model, points[held], testing) for model in models]
    logs = []
    for source in sources:
        tiles = Tiles(source.terms, testing)
        logs.append(np.logaddexp.reduce([tiles.products(part) for part in source.coefficients]))
    return (
        held,
        np.array(logs),
        line_ups(sources, testing, _COMPARISONS // (fold.max() + 1), rng),
        np.array([leanings(m, points[held], testing) for m in models]),
    )
