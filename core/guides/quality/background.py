"""Reads that are in no cell: background, and guides carried over into every well."""

import pandas as pd

from screenroom.core.guides.quality.findings import FAIL, OK, WARN, Check, Finding, grade
from screenroom.core.guides.screen.wells import WellShares

GUIDES_MEASURED = 12


def check_background(shares: WellShares, wells: pd.DataFrame, excluded: tuple[str, ...]) -> Check:
    """`measured` is the rows of `shares.by_guide` with the most background.

    Carry-over that the user has `excluded` by name is dealt with, and only warns.
    """
    guides = shares.by_guide.sort_values(["carry_over", "background"], ascending=False)
    findings = []
    for each in guides[guides["carry_over"]].to_dict("records"):
        name, empty = each["guide"], " and in empty ones" * (each["in_empty"] > 0.5)
        found = f"{name} has reads in {each['presence']:.0%} of library wells{empty}"
        action = (
            f"so its {each['background']:.0%} of the reads are left out as carry-over: if it is really in "
            "the cells, use “Keep guides” (--keep-guide)"
            if each["left_out"]
            else "as carry-over does: you have kept it, so calls to it may all be wrong"
        )
        findings.append(
            Finding(name, WARN if name in excluded else FAIL, f"{found}, {action}.", guides=(name,))
        )
    library = wells[~wells["control"] & (wells["cells"] > 0) & (wells["reads"] > 0)]
    stray = guides["background"][~guides["left_out"] & ~guides["carry_over"]].sum()
    verdict = grade(stray, warn=0.2, fail=0.6)
    sentence = f"{stray:.1%} of the reads are subtracted as background"
    if verdict != OK:
        findings.append(Finding("background", verdict, f"{sentence}: look for contamination in the PCR."))
    if (unlisted := library["unlisted"].median()) > 0.2:
        rare = (
            f"{unlisted:.0%} of the median well's cells may carry guides too rare to be listed, which lowers "
            "every probability: fewer guides to a well would give surer calls."
        )
        findings.append(Finding("rare guides", WARN, rare))
    measured = guides.head(GUIDES_MEASURED)
    if findings:
        return Check.of(findings, measured)
    return Check.passed(f"No guide is carried over, and {sentence}.", measured)
