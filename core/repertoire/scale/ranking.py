"""Every sample's distinct sequences, strangest first, so that any threshold flags the first so many."""

import math
from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa

from screenroom.core.engine.parallel import spread
from screenroom.core.engine.progress import progress
from screenroom.core.numerics.statistics import benjamini_hochberg
from screenroom.core.readers.repertoires.data import Sample
from screenroom.core.repertoire.scale.clean import CleanScores
from screenroom.core.repertoire.scale.reference import Clones, Reference, lengths_of


@dataclass(frozen=True)
class Ranking:
    table: pd.DataFrame  # sample, sequence, count, length, score, p, q, log_pgen
    of_row: tuple[np.ndarray, ...]  # for each sample, each input row's place in `table`; −1 if set aside
    samples: pd.DataFrame  # sample, rows, set_aside, sequences (distinct), count
    set_aside: dict[str, int]  # reason: rows

    def by_row(self, column: str) -> np.ndarray:
        """A column's value for every input row of every sample; NaN for those set aside."""
        return np.append(self.table[column].to_numpy(), np.nan)[np.concatenate(self.of_row)]


@dataclass(frozen=True)
class Cut:
    """One threshold in all its forms."""

    threshold: float  # sequences strictly above it are flagged
    flagged: int
    fpr: float
    expected_false: float  # if every sequence were clean, and so an upper estimate

    @property
    def fdr(self) -> float:
        return self.expected_false / self.flagged if self.flagged else 0.0


def rank_samples(samples: Sequence[Sample], reference: Reference) -> Ranking:
    # Only what scoring needs travels to a cluster.
    bare = [Sample(each.name, pd.DataFrame(), each.sequences, each.counts, each.reasons) for each in samples]
    scored = spread(_score_sample, bare, reference, step="Scoring samples")
    progress("Ranking sequences")
    sizes = np.array([len(costs) for _, costs in scored])
    sequences = pa.concat_arrays([clones.sequences for clones, _ in scored])
    costs, lengths = np.concatenate([costs for _, costs in scored]), lengths_of(sequences)
    scores = reference.calibration.score(costs, lengths)

    order = np.argsort(-scores, kind="stable")
    p = reference.clean.p(scores[order])
    names = [sample.name for sample in samples]
    columns = {
        "sample": pd.Categorical(names, names).repeat(sizes)[order],
        "sequence": pd.array(sequences.take(order), "str"),
        "count": _whole(np.concatenate([clones.counts for clones, _ in scored]))[order],
        "length": lengths[order],
        "score": scores[order],
        "p": p,
        "q": benjamini_hochberg(p),
        "log_pgen": -costs[order],
    }
    places = np.empty(len(order), np.int32)
    places[order] = np.arange(len(order))
    of_row = tuple(
        np.append(own, np.int32(-1))[clones.of_row]
        for own, (clones, _) in zip(np.split(places, np.cumsum(sizes)[:-1]), scored, strict=True)
    )
    totals = {
        "sample": names,
        "rows": [len(rows) for rows in of_row],
        "set_aside": [int((rows < 0).sum()) for rows in of_row],
        "sequences": sizes,
        "count": _whole(np.array([clones.counts.sum() for clones, _ in scored])),
    }
    reasons = sum((Counter(each.reasons.value_counts().to_dict()) for each in samples), Counter[str]())
    del reasons[""]
    return Ranking(pd.DataFrame(columns, copy=False), of_row, pd.DataFrame(totals), dict(reasons))


def cut_at(table: pd.DataFrame, clean: CleanScores, by: str, value: float) -> Cut:
    """The cut of a ranked table at a given "score", "fpr" or "fdr"."""
    if by == "fdr":
        found = int(np.searchsorted(table["q"].to_numpy(), value, "right"))
        threshold = clean.threshold(table["p"].iloc[found - 1]) if found else math.inf
    else:
        threshold = value if by == "score" else clean.threshold(value)
    flagged, fpr = count_above(table, threshold), clean.rate(threshold)
    return Cut(threshold, flagged, fpr, min(fpr * len(table), flagged))


def count_above(table: pd.DataFrame, threshold: float) -> int:
    return bisect_left(table["score"].to_numpy(), -threshold, key=lambda score: -score)


def _score_sample(sample: Sample, reference: Reference) -> tuple[Clones, np.ndarray]:
    clones = Clones.of([sample])
    return clones, reference.costs(clones.sequences)


def _whole(counts: np.ndarray) -> np.ndarray:
    return counts.astype(np.int64) if (counts == np.floor(counts)).all() else counts
