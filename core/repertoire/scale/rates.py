"""Flag rates by sample and by length. Each counts only the flagged head of a ranked table."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from screenroom.core.repertoire.models.coding import LONGEST
from screenroom.core.repertoire.scale.clean import CleanScores, rate_interval
from screenroom.core.repertoire.scale.fit import DIFFERS
from screenroom.core.repertoire.scale.ranking import Cut, Ranking, count_above

STANDS_OUT = 2  # times the false-positive rate, which a sample's whole interval must exceed
FEWEST_IN_GROUP = 100
MOST_GROUPS = 16


def by_sample(ranking: Ranking, cut: Cut) -> pd.DataFrame:
    totals, head = ranking.samples, ranking.table.iloc[: cut.flagged]
    codes = head["sample"].cat.codes.to_numpy()
    flagged = np.bincount(codes, minlength=len(totals))
    rates = _rates(flagged, totals["sequences"].to_numpy())
    flagged_count = np.bincount(codes, head["count"].to_numpy(), len(totals))
    # Errors that the counts explain are in every sample, and are no reason for one to stand out.
    others = np.bincount(codes, ~head["likely_error"].to_numpy(), len(totals))
    lowest = rate_interval(others, (totals["sequences"] - totals["likely_errors"]).to_numpy())[0]
    stands_out = pd.Series((lowest > STANDS_OUT * cut.fpr) & (others > 0), dtype="boolean")
    return totals.drop(columns=["likely_errors", "fit", "shift", "unknown_ends"]).assign(
        **rates,
        expected_false=np.minimum(cut.fpr * totals["sequences"], flagged).where(totals["fit"] != DIFFERS),
        flagged_share_of_count=flagged_count / totals["count"].where(totals["count"] > 0),
        stands_out=stands_out.where(totals["sequences"] > 0),
        fit=totals["fit"],
        shift=totals["shift"],
        unknown_ends=totals["unknown_ends"],
    )


@dataclass(frozen=True)
class Flags:
    """The flags of some samples. The last two figures cover those of them that have a rate."""

    screened: int
    flagged: int
    without_rate: tuple[str, ...]
    has_rate: bool
    expected_false: float  # if every sequence were clean, and so an upper estimate
    fdr: float

    @classmethod
    def of(cls, rates: pd.DataFrame) -> Self:
        differs = rates["fit"] == DIFFERS
        false, rated = rates["expected_false"].sum(), rates.loc[~differs, ["sequences", "flagged"]].sum()
        return cls(
            int(rates["sequences"].sum()),
            int(rates["flagged"].sum()),
            tuple(rates.loc[differs, "sample"]),
            bool(rated["sequences"] or not differs.any()),
            float(false),
            float(false / max(rated["flagged"], 1)),
        )


def length_groups(table: pd.DataFrame, clean: CleanScores) -> pd.DataFrame:
    """Runs of lengths with enough clean sequences for a rate: label, start, and the totals of both kinds."""
    known, asked = _tally(clean.lengths), _tally(table["length"].to_numpy())
    enough = max(FEWEST_IN_GROUP, len(clean) // 200)
    width = -(-np.count_nonzero(known >= enough) // MOST_GROUPS)
    starts, held = [0], 0
    for length in np.flatnonzero(known).tolist():
        if held >= enough and length - starts[-1] >= width and known[length:].sum() >= enough:
            starts.append(length)
            held = 0
        held += known[length]
    ends = [start - 1 for start in starts[1:]]
    labels = [f"{a}–{b}" if b > a else str(a) for a, b in zip(starts[1:], ends[1:], strict=False)]
    return pd.DataFrame(
        {
            "length": [f"≤{ends[0]}", *labels, f"≥{starts[-1]}"] if ends else ["all"],
            "start": starts,
            "clean": np.add.reduceat(known, starts),
            "query": np.add.reduceat(asked, starts),
        }
    )


def by_length(
    groups: pd.DataFrame, table: pd.DataFrame, clean: CleanScores, threshold: float
) -> pd.DataFrame:
    flagged = {
        "clean": clean.lengths[len(clean) - clean.above(threshold) :],
        "query": table["length"].to_numpy()[: count_above(table, threshold)],
    }
    parts = []
    for kind, lengths in flagged.items():
        totals, hits = groups[kind].to_numpy(), np.add.reduceat(_tally(lengths), groups["start"].to_numpy())
        parts.append(
            pd.DataFrame(
                {"kind": kind, "length": groups["length"], "sequences": totals} | _rates(hits, totals)
            )
        )
    return pd.concat(parts, ignore_index=True)


def _tally(lengths: np.ndarray) -> np.ndarray:
    return np.bincount(lengths, minlength=LONGEST + 1)


def _rates(flagged: np.ndarray, totals: np.ndarray) -> dict[str, np.ndarray]:
    low, high = rate_interval(flagged, totals)
    return {
        "flagged": flagged,
        "flag_rate": flagged / np.where(totals, totals, np.nan),
        "low": low,
        "high": high,
    }
