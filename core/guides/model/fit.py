"""Each cell's probability of each of its well's guides, from models that never saw its well."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from screenroom.core.engine.parallel import spread
from screenroom.core.guides.model.crossfit import (
    SOURCES,
    Folds,
    HeldOut,
    are_blobs,
    cross_fit,
    make_folds,
    weighed_logs,
)
from screenroom.core.guides.model.folds import exp_in_place, select_wells
from screenroom.core.guides.model.pool import Pool, owners, ranges
from screenroom.core.guides.model.priors import UNKNOWN_TRUST, Trust, TrustBounds
from screenroom.core.guides.model.weighing import LEAST_POWER, Weighing, own_reads, weigh
from screenroom.core.numerics.neighbours import one_blas_thread, prepare

LEAST_WELLS = 4
DOUBTFUL = 0.5  # a well is doubtful when its reads are less likely than this to be its own
RECOGNISABLE = 3  # a guide has a look when its standing is above this
_NOISY, _SHARE_STEPS = 0.8, 3
_FAINT = 0.01  # nats a cell: such looks cannot tell how noisy the reads are
# The network learns unlisted cells as part of every guide's look, so line-ups may see only a third of them.
# They also see a few where there are none. Chosen on the real cells of benchmarks/guides_troubles.py.
_MOST_UNSEEN, _UNSEEN, _SEEN_ANYWAY = 3, 1.5, 0.08
_LOG_SHARE_VARIANCE = 0.5
_SCORED_CELLS = 60_000
_GAP_BANDS = 5
_LEAST_GAPPED = 200  # cells with similar gaps, for their looks to be learnt


@dataclass(frozen=True)
class Fit:
    posterior: np.ndarray  # (candidates,) float32, laid out as `pool.candidates()`; the rest is none of these
    standing: np.ndarray  # (guides,) z score of having a look of its own
    own_reads: np.ndarray  # (wells,) chance that a well's reads are its own; NaN where looks cannot tell
    information: float = 0.0  # held-out bits per cell that looks add to the reads
    weights: dict[str, float] = field(default_factory=dict)  # source of evidence: how far it is believed
    trust: Trust = field(default_factory=Trust)  # in the reads, as the calls have it
    bounds: TrustBounds = UNKNOWN_TRUST
    warnings: tuple[str, ...] = ()


def fit_guides(
    points: np.ndarray,
    pool: Pool,
    scores: np.ndarray | None = None,
    *,
    gaps: np.ndarray | None = None,
    unguided: float = 0.0,
    seed: int = 0,
) -> Fit:
    """Learn what guides look like from `points` and the wells' shares, with no true labels.

    `gaps` is the share of each cell's features that is missing, and `unguided` that of cells with no guide.
    `scores` are used only where looks say little, to judge how noisy the reads are.
    """
    fit = Fit(np.empty(0), standing=np.zeros(len(pool.guides)), own_reads=np.full(len(pool.wells), np.nan))
    groups = _by_gaps(pool, np.zeros(len(points)) if gaps is None else gaps) if points.shape[1] else ()
    learnt = [_learn(points, *group, unguided, seed) for group in groups]
    cause = f"Fewer than {LEAST_WELLS} wells have usable reads"
    if learnt:
        main, cause = learnt[0].weighing, "Looks say nothing about guides in held-out wells"
        fit = replace(
            fit,
            standing=_standing(learnt[0]),
            information=main.information / np.log(2),
            weights=dict.fromkeys(SOURCES, 0.0) | dict(zip(SOURCES, main.weights.tolist(), strict=False)),
        )
    if not any(fit.weights.values()):
        trust, bounds = _trust(None, scores, pool, unguided, seed)
        cause = cause if points.shape[1] else "This screen has no morphology"
        warning = f"{cause}, so probabilities come from the wells' shares of reads alone."
        posterior = trust.of_candidates(pool) * pool.by_candidate(pool.plate_fits)
        return replace(fit, posterior=posterior, trust=trust, bounds=bounds, warnings=(warning,))

    trust, bounds = _trust(learnt[0], scores, pool, unguided, seed)
    posterior = trust.of_candidates(pool)
    for each in learnt:
        _add_looks(posterior, each, pool, trust)
    fit.own_reads[learnt[0].wells] = learnt[0].own_reads
    usual = np.minimum(learnt[0].own_reads.mean(), pool.plate_fits)
    posterior *= pool.by_candidate(np.where(np.isnan(fit.own_reads), usual, fit.own_reads))
    return replace(fit, posterior=posterior, trust=trust, bounds=bounds)


def _trust(
    looks: "_Learnt | None", scores: np.ndarray | None, pool: Pool, unguided: float, seed: int
) -> tuple[Trust, TrustBounds]:
    """The trust in the reads that calls rest on, which claims less when unsure, and its bounds."""
    found = looks.weighing if looks else Weighing(np.zeros(0), Trust(unguided))
    trust, powers = found.trust, found.trust.power + np.array([1, -1]) * found.power_error
    if found.information < _FAINT:
        powers = _powers_by_scores(scores, pool, unguided, seed)
        # The power is all that such calls rest on, so it errs on the low side.
        trust = replace(trust, power=min(trust.power, Trust.power, powers[1]))
    most_unlisted = trust.unlisted
    if looks and not are_blobs(found.weights):
        most_unlisted = min(1.0, _MOST_UNSEEN * trust.unlisted)
        unseen = _UNSEEN * max(trust.unlisted - _SEEN_ANYWAY, 0)
        trust = replace(trust, unlisted=min(1.0, trust.unlisted + unseen))
    # In a well with the wrong reads, no cell carries the listed guides.
    without = 1 - (1 - unguided) * (looks.own_reads.mean() if looks else 1)
    most, least = powers.clip(LEAST_POWER, 1)
    return trust, (Trust(without, most, found.least_unlisted), Trust(without, least, most_unlisted))


def _powers_by_scores(scores: np.ndarray | None, pool: Pool, unguided: float, seed: int) -> np.ndarray:
    """The highest and the lowest power of the shares that line-ups on the score allow."""
    if scores is not None and (points := prepare(scores)).shape[1]:
        skipped = np.isnan(scores) | (np.arange(len(scores)) % (1 + len(scores) // _SCORED_CELLS) > 0)
        for group in _by_gaps(pool, skipped):
            found = _learn(points, *group, unguided, seed, blobs_only=True).weighing
            return found.trust.power + np.array([1, -1]) * found.power_error
    return np.array([1, Trust.power])


def _by_gaps(pool: Pool, gaps: np.ndarray) -> Iterator[tuple[Pool, np.ndarray, np.ndarray]]:
    """The pool, cells and wells of each band of cells with about as many gaps, the largest first.

    A gap is filled with the feature's centre, which among complete cells would speak against every guide
    that changes that feature. Among cells with the same gaps it says nothing.
    """
    band = np.where(gaps < 1, np.rint(gaps * _GAP_BANDS - 1e-6), -1).astype(int)
    band[np.diff(pool.start)[pool.well] == 0] = -1
    sizes = np.bincount(band[band >= 0])
    for rank, each in enumerate(np.argsort(-sizes, kind="stable")):
        members = np.flatnonzero(band == each)
        wells = np.bincount(pool.well[members], minlength=len(pool.wells)) > 0
        if wells.sum() < LEAST_WELLS or (rank and len(members) < _LEAST_GAPPED):
            return
        part, cells = select_wells(replace(pool, well=pool.well[members]), wells)
        yield part, members[cells], np.flatnonzero(wells)


@dataclass(frozen=True)
class _Learnt:
    cells: np.ndarray
    wells: np.ndarray
    folds: Folds
    held_out: list[HeldOut]
    weighing: Weighing
    own_reads: np.ndarray


def _learn(
    points: np.ndarray,
    pool: Pool,
    cells: np.ndarray,
    wells: np.ndarray,
    unguided: float,
    seed: int,
    blobs_only: bool = False,
) -> _Learnt:
    folds = make_folds(points[cells], pool, unguided, seed)
    for _ in range(2):
        with one_blas_thread():
            held_out = cross_fit(folds, blobs_only)
        trials = [trial for each in held_out for trial in each.trials]
        weighing = weigh(trials, pool, unguided)
        if blobs_only or not _correctable(weighing) or folds.trust.power < 1:
            break
        # Learnt from noisy shares, a look seems to be missing from some of its guide's cells.
        folds = replace(folds, trust=weighing.trust)
    chance = own_reads(trials, pool, weighing)
    if np.mean(chance < DOUBTFUL) > 0.01:
        # Wells with the wrong reads make the models seem less sure than they are of the rest.
        weighing = weigh(trials, pool, unguided, chance >= DOUBTFUL)
        chance = own_reads(trials, pool, weighing)
    return _Learnt(cells, wells, folds, held_out, weighing, chance)


def _correctable(weighing: Weighing) -> bool:
    """Whether noisy shares can be corrected by the cells. With looks that are not blobs, that overclaims."""
    return weighing.trust.power < _NOISY and are_blobs(weighing.weights)


def _add_looks(posterior: np.ndarray, learnt: _Learnt, pool: Pool, trust: Trust) -> None:
    """Bayes' rule, in place, for the cells whose looks were learnt."""
    (start, entry), weights = pool.candidates(), learnt.weighing.weights
    counts, others = np.diff(start), trust.priors(pool)[1].astype(np.float32)
    with one_blas_thread():
        found = spread(
            weighed_logs, learnt.held_out, learnt.folds, weights, step="Weighing each cell's guides"
        )
    for held, logs, none in found:
        cells = learnt.cells[held]
        rows, bounds = ranges(start[cells], counts[cells]), np.r_[0, np.cumsum(counts[cells])]
        cell = owners(bounds)
        top = np.maximum.reduceat(logs, bounds[:-1])
        odds = posterior[rows] * exp_in_place(logs - top[cell])
        none = (others[pool.well[cells]].T * np.exp(np.minimum(none - top, 50))).sum(axis=0)
        factor = np.ones(len(rows), np.float32)
        for _ in range(_SHARE_STEPS if _correctable(learnt.weighing) else 0):
            seen = odds * factor / (np.add.reduceat(odds * factor, bounds[:-1]) + none)[cell]
            factor = _share_factor(seen, posterior[rows], entry[rows], trust.power)
        odds *= factor
        posterior[rows] = odds / (np.add.reduceat(odds, bounds[:-1]) + none)[cell]


def _share_factor(seen: np.ndarray, expected: np.ndarray, entry: np.ndarray, power: float) -> np.ndarray:
    """For each candidate, how far its well's other cells say that its guide's share is off.

    This is the mean of a gamma factor on a Poisson count. Its prior variance is that of a true log share,
    times the part that the reads leave unknown.
    """
    shape = 1 / (_LOG_SHARE_VARIANCE * (1 - power))
    found, foreseen = (np.bincount(entry, each)[entry] - each for each in (seen, expected))
    return ((shape + found) / (shape + foreseen)).astype(np.float32)


def _standing(learnt: _Learnt) -> np.ndarray:
    weights = learnt.weighing.weights
    # The partial variant's baseline is a cell without a phenotype, the plain one's only the average cell.
    variant = int(weights[1] > weights.sum() / 4)
    lean, variance = np.sum([fold.leanings[variant] for fold in learnt.held_out], axis=0)
    # Each pair of wells counts twice: once with either held out.
    return lean / np.sqrt(2 * variance + 1e-30)
