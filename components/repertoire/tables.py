"""The page's tables and headline numbers."""

import math
from typing import Any

import pandas as pd

from screenroom.components.shared.tables import Table
from screenroom.components.shared.widgets import stat, stats
from screenroom.core.repertoire.scale.ranking import Cut, Ranking
from screenroom.core.repertoire.scale.reference import Reference
from screenroom.core.repertoire.wording import percent, rate_range

HELP = {
    "score": "How unlikely the sequence is for its length: 0 is typical, higher is stranger.",
    "p": "The share of clean sequences that score at least as high.",
    "q": "The share of flags expected to be false, if this sequence and all stranger ones are flagged.",
    "count": "Reads, templates or cells, as the file gives them; otherwise rows.",
    "flag_rate": "The share of the sample's distinct sequences that are flagged.",
    "flagged_share_of_count": "The share of the sample's reads, templates or cells that are flagged.",
    "stands_out": "Its flag rate is clearly more than twice the false-positive rate.",
}
FORMATS = {"score": ".2f", "p": ".2g", "q": ".2g"}


def headline(
    ranking: Ranking, reference: Reference, cut: Cut, screened: int, flagged: int, sample: str
) -> Any:
    totals = ranking.samples[ranking.samples["sample"] == sample] if sample else ranking.samples
    aside, false = totals["set_aside"].sum(), min(cut.fpr * screened, flagged)
    where = f"in {sample}" if sample else f"in {len(totals)} samples" if len(totals) > 1 else "distinct"
    possible = cut.threshold < math.inf
    return stats(
        stat(f"{screened:,}", "Sequences", where + (f"; {aside:,} rows set aside" if aside else "")),
        stat(f"{flagged:,}", "Flagged", f"{percent(flagged / max(screened, 1))} of sequences"),
        stat(
            f"{false:,.0f}", "Expected false", f"up to {percent(false / flagged)} of flags" if flagged else ""
        ),
        stat(
            percent(cut.fpr) if possible else "–",
            "False-positive rate",
            f"95% interval {rate_range(reference, cut)}" if possible else "",
        ),
        stat(f"{cut.threshold:.2f}" if possible else "–", "Threshold", "SCALE score"),
    )


def sequence_table(rows: pd.DataFrame, columns: list[str], empty: str) -> Table:
    return Table(
        rows,
        select="sequence",
        key="sequence",
        shown=["sequence", *columns],
        headers={name: name.capitalize() for name in rows.columns if len(name) > 1},
        help=HELP,
        formats=FORMATS,
        mono=["sequence"],
        empty=empty,
    )


def sample_table(rates: pd.DataFrame) -> Table:
    counts = ("sequences", "flagged", "expected_false", "set_aside")
    headers = {
        "sample": "Sample",
        "sequences": "Sequences",
        "flagged": "Flagged",
        "flag_rate": "Flag rate",
        "stands_out": "Stands out",
        "expected_false": "Expected false",
        "flagged_share_of_count": "Share of count",
        "set_aside": "Rows set aside",
    }
    return Table(
        rates,
        select="sample",
        key="sample",
        shown=list(headers),
        headers=headers,
        help=HELP,
        formats={
            "flag_rate": ".1%",
            "flagged_share_of_count": ".1%",
        }
        | dict.fromkeys(counts, ",.0f"),
    )
