"""How far to believe each source of evidence, judged with no true labels.

A source is asked to tell, from a held-out cell's looks, which of a few held-out wells the cell came from.
It can only do so by recognising guides, and it scores best by being exactly as sure as it should be.
"""

from dataclasses import dataclass, replace

import numpy as np

from screenroom.core.guides.model.pool import Pool

LINE_UP = 8  # wells
MOST_WEIGHT = 1.5
LUCK = 1.7  # standard errors of information that wells with nothing to say can reach


@dataclass(frozen=True)
class Densities:
    """A source's evidence for a cell under an entry: the sum over c of `exp(coefficients[c] @ terms)`."""

    terms: np.ndarray  # (cells, terms)
    coefficients: list[np.ndarray]  # each (entries, terms)


@dataclass(frozen=True)
class LineUp:
    """Some cells of a few wells, against the guides of all those wells."""

    logs: np.ndarray  # (sources, entries, cells) log evidence
    prior: np.ndarray  # (entries,) share of the line-up's cells
    entry_well: np.ndarray  # (entries,)
    cell_well: np.ndarray  # (cells,) in rising order

    def joined(self, other: "LineUp") -> "LineUp":
        """With the sources of the same line-up, drawn again for other models."""
        return replace(self, logs=np.concatenate([self.logs, other.logs]))


def line_ups(sources: list[Densities], pool: Pool, budget: int, rng: np.random.Generator) -> list[LineUp]:
    """About `budget` comparisons of a cell with a guide, for a pool whose cells are in order of well."""
    sizes, counts = pool.sizes, np.diff(pool.start)
    found: list[LineUp] = []
    if len(sizes) < 2:
        return found
    most = max(8, budget // (min(LINE_UP, len(sizes)) * len(pool.guide)))
    first, taken = np.cumsum(sizes) - sizes, np.minimum(sizes, most)
    for wells in np.array_split(rng.permutation(len(sizes)), -(-len(sizes) // LINE_UP)):
        cells = np.concatenate([first[w] + np.arange(taken[w]) * sizes[w] // taken[w] for w in wells])
        entries = np.concatenate([np.arange(pool.start[w], pool.start[w + 1]) for w in wells])
        logs = np.array(
            [
                np.logaddexp.reduce([part[entries] @ source.terms[cells].T for part in source.coefficients])
                for source in sources
            ]
        )
        entry_well, cell_well = (np.repeat(np.arange(len(wells)), each[wells]) for each in (counts, taken))
        prior = pool.share[entries] * taken[wells][entry_well] / len(cells)
        found.append(LineUp(logs - logs.max(axis=1, keepdims=True), prior, entry_well, cell_well))
    return found


def weigh(trials: list[LineUp], sources: int) -> tuple[np.ndarray, float, float]:
    """The sources' weights, and the information that they give in nats a cell, with its standard error."""
    if not trials:
        return np.zeros(sources), 0.0, 0.0
    contest = _Contest(trials)
    weights = np.full(sources, 0.8 / sources)
    gains, slopes, curvature = contest.score(weights)
    for _ in range(12):
        slope = slopes.sum(axis=1)
        free = ((weights > 0) | (slope > 0)) & ((weights < MOST_WEIGHT) | (slope < 0))
        step = np.zeros(sources)
        step[free] = np.linalg.solve((curvature + np.eye(sources))[np.ix_(free, free)], slope[free])
        if step @ slope < 0.1:
            break
        for length in (1, 0.4, 0.1, 0.02):
            tried = np.clip(weights + length * step, 0, MOST_WEIGHT)
            if (scored := contest.score(tried))[0].sum() > gains.sum():
                weights, (gains, slopes, curvature) = tried, scored
                break
        else:
            break
    # Wells, not cells, are the independent trials. A gain that they could show by luck is not believed.
    sizes = np.bincount(contest.well)
    information = gains.mean()
    error = np.sqrt(((np.bincount(contest.well, gains) - sizes * information) ** 2).sum()) / len(gains)
    belief = max(0.0, 1 - (LUCK * error / information) ** 3) if information > 0 else 0.0
    # A model that fits earns a weight of about 1. One that had to be toned down is of the wrong shape, and
    # errs more between a well's guides than between wells.
    return weights * belief * min(1, weights.sum()) ** 0.5, float(max(information, 0)), float(error)


class _Contest:
    """All line-ups as one ragged array, a row for each cell."""

    def __init__(self, trials: list[LineUp]) -> None:
        self.trials = trials
        offsets = np.cumsum([0] + [trial.cell_well[-1] + 1 for trial in trials])
        self.well = np.concatenate([t.cell_well + o for t, o in zip(trials, offsets, strict=False)])
        self.own = [(t.entry_well[:, None] == t.cell_well).astype(np.float32) for t in trials]

    def score(self, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each cell's gain in log probability of its own well, the gains' slopes, and their curvature."""
        gains, slopes = [], []
        for trial, own in zip(self.trials, self.own, strict=True):
            odds = np.einsum("s,sec->ec", weights.astype(np.float32), trial.logs)
            odds = np.exp(np.maximum(odds - odds.max(axis=0), -30)) * trial.prior[:, None].astype(np.float32)
            odds /= odds.sum(axis=0)
            right = (odds * own).sum(axis=0)
            gains.append(np.log(right / (trial.prior @ own)))
            slopes.append(np.einsum("sec,ec->sc", trial.logs, odds * (own / right - 1)))
        slope = np.hstack(slopes).astype(float)
        return np.concatenate(gains), slope, slope @ slope.T
