"""Every sample's distinct sequences, strangest first, so that any threshold flags the first so many."""

import math
from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa

from screenroom.core.engine.parallel import in_threads, spread
from screenroom.core.engine.progress import progress
from screenroom.core.numerics.statistics import benjamini_hochberg
from screenroom.core.readers.repertoires.data import Sample
from screenroom.core.readers.repertoires.sequences import NUCLEOTIDES
from screenroom.core.repertoire.models.coding import stable_order, whole
from screenroom.core.repertoire.scale.clean import CleanScores
from screenroom.core.repertoire.scale.fit import DIFFERS, FOLLOWS, Fit, judge_fit
from screenroom.core.repertoire.scale.reference import Clones, Reference, lengths_of


@dataclass(frozen=True)
class Ranking:
    table: pd.DataFrame  # sample, sequence, count, length, score, p, q, log_pgen, likely_error
    of_row: tuple[np.ndarray, ...]  # for each sample, each input row's place in `table`; −1 if set aside
    samples: pd.DataFrame  # sample, rows, set_aside, sequences (distinct), likely_errors, count, and its Fit
    set_aside: dict[str, int]  # reason: rows
    rising_q: np.ndarray  # q without its blanks, to search in

    def by_row(self, column: str) -> np.ndarray:
        """A column's value for every input row of every sample; NaN for those set aside."""
        return np.append(self.table[column].to_numpy(), np.nan)[np.concatenate(self.of_row)]


@dataclass(frozen=True)
class Cut:
    """One threshold in all its forms."""

    threshold: float  # sequences strictly above it are flagged
    flagged: int
    fpr: float  # among the clean sequences, and so in samples that follow them


@dataclass(frozen=True)
class _Scored:
    costs: np.ndarray
    scores: np.ndarray
    fit: Fit


def rank_samples(
    samples: Sequence[Sample],
    reference: Reference,
    *,
    check_fit: bool,
    likely_errors: Sequence[np.ndarray] = (),
    learned_from: bool = False,
) -> Ranking:
    """`likely_errors` marks each sample's rows that its counts show to be errors, and so not its bulk.

    `learned_from` says that the reference was made of these very samples.
    """
    clones = in_threads(lambda sample: Clones.of([sample]), samples)
    sizes = np.array([len(each.counts) for each in clones])
    sequences, ends = pa.concat_arrays([each.sequences for each in clones]), np.cumsum(sizes)[:-1]
    error_rows = likely_errors or [np.zeros(len(each.counts), bool) for each in samples]
    errors = [
        np.bincount(each.of_row + 1, ~rows, len(each.counts) + 1)[1:] == 0
        for each, rows in zip(clones, error_rows, strict=True)
    ]
    unweighted = reference.graph.abundances is None
    own = np.ones(len(sequences)) if learned_from and unweighted else reference.own(sequences)
    pieces = zip((each.sequences for each in clones), np.split(own, ends), errors, strict=True)
    scored = spread(_score_sample, pieces, reference, check_fit, step="Scoring samples")
    progress("Ranking sequences")
    scores = np.concatenate([each.scores for each in scored])

    order = stable_order(-scores)
    p, names = reference.clean.p(scores[order]), [sample.name for sample in samples]
    rated = np.repeat([each.fit.verdict != DIFFERS for each in scored], sizes)[order]
    q = benjamini_hochberg(np.where(rated | ~rated.any(), p, np.nan))
    columns = {
        "sample": pd.Categorical(names, names).repeat(sizes)[order],
        "sequence": pd.array(sequences.take(order), "str"),
        "count": whole(np.concatenate([each.counts for each in clones]))[order],
        "length": lengths_of(sequences)[order],
        "score": scores[order],
        "p": p,
        "q": q if rated.any() else np.full(len(q), np.nan),
        "log_pgen": -np.concatenate([each.costs for each in scored])[order],
        "likely_error": np.concatenate(errors)[order],
    }
    places = np.empty(len(order), np.int32)
    places[order] = np.arange(len(order))
    of_row = tuple(
        np.append(own, np.int32(-1))[each.of_row]
        for own, each in zip(np.split(places, ends), clones, strict=True)
    )
    totals = {
        "sample": names,
        "rows": [len(rows) for rows in of_row],
        "set_aside": [int((rows < 0).sum()) for rows in of_row],
        "sequences": sizes,
        "likely_errors": [int(each.sum()) for each in errors],
        "count": whole(np.array([each.counts.sum() for each in clones])),
        "fit": [each.fit.verdict for each in scored],
        "shift": [each.fit.shift for each in scored],
        "unknown_ends": [each.fit.unknown_ends for each in scored],
    }
    reasons = sum((Counter(each.reasons.value_counts().to_dict()) for each in samples), Counter[str]())
    del reasons[""]
    rising_q = q if rated.all() else np.minimum.accumulate(np.nan_to_num(q, nan=np.inf)[::-1])[::-1].copy()
    return Ranking(pd.DataFrame(columns, copy=False), of_row, pd.DataFrame(totals), dict(reasons), rising_q)


def cut_at(ranking: Ranking, clean: CleanScores, by: str, value: float) -> Cut:
    """The cut at a given "score", "fpr" or "fdr"."""
    if by == "fdr":
        found = int(np.searchsorted(ranking.rising_q, value, "right"))
        threshold = clean.threshold(ranking.table["p"].iloc[found - 1]) if found else math.inf
    else:
        threshold = value if by == "score" else clean.threshold(value)
    return Cut(threshold, count_above(ranking.table, threshold), clean.rate(threshold))


def count_above(table: pd.DataFrame, threshold: float) -> int:
    return bisect_left(table["score"].to_numpy(), -threshold, key=lambda score: -score)


def _score_sample(
    piece: tuple[pa.Array, np.ndarray, np.ndarray], reference: Reference, check_fit: bool
) -> _Scored:
    sequences, own, likely_errors = piece
    costs, scores = reference.score(sequences, own)
    fit = Fit(FOLLOWS if len(costs) else "")
    if check_fit and len(costs):
        # Scores stay as they are on the published scale, and on that of the user's own clean set.
        own_scale = reference.calibration.source == "held-out" and not reference.calibration.clean_by_length
        real, residue = ~likely_errors, 3 if reference.graph.alphabet == NUCLEOTIDES else 1
        fit = judge_fit(
            sequences.filter(real), scores[real], reference.clean, residue=residue, may_correct=own_scale
        )
    return _Scored(costs, scores - fit.shift, fit)
