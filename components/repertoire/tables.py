"""The page's tables and headline numbers."""

import math
from collections.abc import Sequence
from typing import Any

import pandas as pd
from dash import html

from screenroom.components.shared.tables import Table
from screenroom.components.shared.widgets import notice, stat, stats
from screenroom.core.plural import counted
from screenroom.core.repertoire.artefacts.wording import called_and_precision
from screenroom.core.repertoire.scale.ranking import Cut
from screenroom.core.repertoire.scale.rates import Flags
from screenroom.core.repertoire.scale.reference import Reference
from screenroom.core.repertoire.wording import percent, rate_basis

HELP = {
    "score": "How unlikely the sequence is for its length: 0 is typical, higher is stranger.",
    "p": "The share of clean sequences that score at least as high.",
    "q": "The share of flags expected to be false, if this sequence and all stranger ones are flagged.",
    "count": "Reads, templates or cells, as the file gives them; otherwise rows.",
    "flag_rate": "The share of the sample's distinct sequences that are flagged.",
    "flagged_share_of_count": "The share of the sample's reads, templates or cells that are flagged.",
    "stands_out": "Its flag rate is more than twice the false-positive rate, leaving out likely errors.",
    "fit": "Whether its ordinary sequences follow the reference. If they differ, no rate is stated.",
    "likely_error": "Its count, beside a larger neighbour's, shows it to be a sequencing error.",
}
FORMATS = {"score": ".2f", "p": ".2g", "q": ".2g"}


def headline(
    rates: pd.DataFrame, reference: Reference, cut: Cut, cleaned: pd.DataFrame, several: bool
) -> Any:
    """`rates` and `cleaned` have a row for each sample in view."""
    flags, aside = Flags.of(rates), int(rates["set_aside"].sum())
    where = (
        f"in {len(rates)} samples"
        if len(rates) > 1
        else f"in {rates['sample'].iloc[0]}"
        if several
        else "distinct"
    )
    possible = cut.threshold < math.inf
    rated = possible and flags.has_rate
    above = f", SCALE above {cut.threshold:.2f}" * possible
    share = f"up to {percent(flags.fdr)} of flags" + " with a rate" * bool(flags.without_rate)
    unknown = "the reference does not fit" * (not flags.has_rate)

    def artefacts(kind: str, why_not: str) -> Any:
        number, precision = called_and_precision(cleaned, kind)
        return (
            stat("–", kind.capitalize(), why_not)
            if number is None
            else stat(f"{number:,}", kind.capitalize(), precision)
        )

    return stats(
        stat(
            f"{flags.screened:,}", "Sequences", where + f"; {counted(aside, 'row')} set aside" * bool(aside)
        ),
        stat(f"{flags.flagged:,}", "Flagged", percent(flags.flagged / max(flags.screened, 1)) + above),
        stat(
            f"{flags.expected_false:,.0f}" if flags.has_rate else "–",
            "Expected false",
            unknown or share * bool(flags.flagged),
        ),
        stat(
            percent(cut.fpr) if rated else "–",
            "False-positive rate",
            rate_basis(rates, reference, cut) if rated else unknown,
        ),
        artefacts("errors", "cannot be judged"),
        artefacts("contaminants", "needs two samples with counts"),
    )


def cautions(found: Sequence[str]) -> Any:
    """Several show their first sentences and unfold, which leaves room on screen for the data."""
    lines = [
        html.Details([html.Summary(first + "."), rest]) if rest and len(found) > 1 else html.Div(each)
        for each in found
        for first, _, rest in [each.partition(". ")]
    ]
    return notice(*lines, tone="warn") if found else None


def sequence_table(rows: pd.DataFrame, select: str, columns: list[str], empty: str) -> Table:
    return Table(
        rows,
        select=select,
        key="sequence",
        shown=["sequence", *columns],
        headers={name: name.replace("_", " ").capitalize() for name in rows.columns if len(name) > 1},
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
        "fit": "Fit to reference",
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
