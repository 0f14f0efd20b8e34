"""Is there enough of everything: reads and cells in each well, and wells for each guide?"""

import numpy as np
import pandas as pd

from screenroom.core.guides.quality.findings import FAIL, OK, SCREEN, Check, Finding, first_few, grade
from screenroom.core.guides.screen.wells import WellShares
from screenroom.core.plural import counted
from screenroom.core.readers import Screen

FEWEST_READS = 500  # a guide at 2% of them has 10 reads
FEWEST_WELLS = 3
LIMITS = {"warn": 0.1, "fail": 0.5}  # of the wells, or the guides, that fall short


def check_depth(screen: Screen, wells: pd.DataFrame, min_cells: int) -> Check:
    """Reads and cells in the wells that have cells. `measured` is those rows of `wells`."""
    wells = wells[wells["cells"] > 0]
    by_plate = wells.groupby("plate", observed=True, sort=False)["reads"].transform("sum")
    findings = [
        Finding(
            str(plate),
            FAIL,
            f"{plate} has {counted(unread['cells'].sum(), 'cell')} and no reads: open its count file, "
            "or check the plates' names.",
        )
        for plate, unread in wells[by_plate == 0].groupby("plate", observed=True, sort=False)
    ]
    read = wells[by_plate > 0]
    are_counts = bool((screen.reads["count"] % 1 == 0).all())  # shares and percentages tell no depth
    shallow = read["reads"] < FEWEST_READS if are_counts else read["reads"] == 0
    lack = f"under {FEWEST_READS} reads" if are_counts else "no reads"
    for subject, short, trouble in (
        ("reads", shallow, f"{lack}, too few to tell their guides: sequence them more deeply"),
        (
            "cells",
            read["cells"] < min_cells,
            f"under {min_cells} cells, so the guide table leaves them out: image more fields",
        ),
    ):
        if (verdict := grade(short.mean(), **LIMITS)) != OK:
            sentence = f"{short.sum():,} of {counted(len(read), 'well')} have {trouble}."
            findings.append(Finding(subject, verdict, sentence))
    if findings:
        return Check.of(findings, wells)
    depth = f" and {read['reads'].median():,.0f} reads" if are_counts else ""
    return Check.passed(
        f"The median well has {read['cells'].median():,.0f} cells{depth}, which is enough.", wells
    )


def check_replication(screen: Screen, shares: WellShares, wells: pd.DataFrame, min_cells: int) -> Check:
    """Library wells for each guide but the controls' own and those left out. `measured` has `wells`."""
    control, held = wells["control"].to_numpy(), shares.matrix > 0
    counts = pd.Series(held[~control & (wells["cells"] >= min_cells).to_numpy()].sum(axis=0), shares.guides)
    of_controls = shares.guides[(held[control].sum(axis=0) >= FEWEST_WELLS) & (counts < FEWEST_WELLS)]
    left_out = shares.by_guide["guide"][shares.by_guide["left_out"]]
    library = shares.guides.union(pd.Index(list(screen.genes), dtype=str)).difference(
        [*of_controls, *left_out]
    )
    counts = counts.reindex(library, fill_value=0)
    if counts.empty:
        return Check.skipped("No guide is in a library well.")
    rare, measured = counts.index[counts < FEWEST_WELLS].tolist(), counts.to_frame("wells")
    typical = f"the median guide is in {np.median(counts):,.0f}"
    if not rare:
        return Check.passed(f"Every guide is in {FEWEST_WELLS} or more wells; {typical}.", measured)
    verdict = grade(len(rare) / len(counts), **LIMITS)
    sentence = (
        f"{len(rare):,} of {counted(len(counts), 'guide')} ({first_few(rare, 2)}) had under {FEWEST_WELLS} "
        f"wells, too few to test, and {typical}: read their results as unknown, not as no effect."
    )
    return Check.of([Finding(SCREEN, verdict, sentence, guides=tuple(rare))], measured)
