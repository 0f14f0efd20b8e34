"""Do cells look as their wells' reads say, and what do their looks add to the reads?"""

import numpy as np
import pandas as pd

from screenroom.core.guides.model.fit import DOUBTFUL
from screenroom.core.guides.quality.findings import FAIL, OK, SCREEN, WARN, Check, Finding, first_few, grade
from screenroom.core.guides.screen.plates import MISFIT
from screenroom.core.plural import counted

CORRECTIONS = {  # reading choice: what it does, and the words on its button
    "turn_plate": ("turned by 180°", "Turn {plate}"),
    "mirror_plate": ("mirrored left to right", "Mirror {plate}"),
    "flip_plate": ("flipped top to bottom", "Flip {plate}"),
    "swap_plates": ("swapped with {partner}'s", "Swap {plate} and {partner}"),
}


def check_fit(wells: pd.DataFrame, plates: pd.DataFrame, own_reads: pd.Series) -> Check:
    """Plates and wells whose cells do not fit their reads. `measured` is `plates`."""
    findings = []
    for plate, row in plates[plates["verdict"] == MISFIT].iterrows():
        sentence = f"{plate}'s cells do not fit its reads, so it gets no calls and leaves the guide table"
        cure = ""
        if row["correction"]:
            how, cure = (words.format(plate=plate, **row) for words in CORRECTIONS[row["correction"]])
            flag = f"--{row['correction'].replace('_', '-')}"
            option = " ".join(f"{flag} {name}" for name in (plate, row["partner"]) if name)
            sentence += f", but they fit with the reads {how}: correct that ({option})."
        else:
            sentence += ": no turn, mirror or swap helps, so check its barcodes and plate map."
        names = tuple(wells.index[wells["plate"] == plate])
        findings.append(Finding(str(plate), FAIL, sentence, wells=names, cure=cure))
    chance = own_reads[~wells["misfit"]].dropna().sort_values()
    doubtful = chance.index[chance < DOUBTFUL]
    if (verdict := grade(len(doubtful) / max(len(chance), 1), warn=0.01, fail=0.25)) != OK:
        sentence = (
            f"In {counted(len(doubtful), 'well')} ({first_few(doubtful.tolist(), 2)}) the cells do not look "
            "as the reads say, so their probabilities are lowered: check for mixed-up wells or barcodes."
        )
        findings.append(Finding(SCREEN, verdict, sentence, wells=tuple(doubtful)))
    if findings:
        return Check.of(findings, plates)
    fitting = int((plates["verdict"] == "fits").sum())
    if not fitting and chance.empty:
        return Check.skipped("Neither looks nor scores follow the guides closely enough to tell.")
    sentence = f"Cells fit their own reads on {fitting:,} of {counted(len(plates), 'plate')}"
    if fitting < len(plates):
        sentence += " (the rest cannot be tested)"
    if len(chance):
        sentence += f", and in {len(chance) - len(doubtful):,} of {counted(len(chance), 'well')}"
    return Check.passed(f"{sentence}.", plates)


def check_morphology(
    with_looks: pd.DataFrame, reads_alone: pd.DataFrame, decision: float, whose: str
) -> Check:
    """Calls gained at the threshold `decision`, from two `precision_curve` tables.

    `measured` is both, told apart by `looks`. The verdict is the same at every threshold.
    """
    measured = pd.concat([with_looks.assign(looks=True), reads_alone.assign(looks=False)])
    most_gained = (with_looks["called"] - reads_alone["called"]).max()
    if not most_gained > 0.02 * reads_alone["called"].max():
        sentence = (
            f"Looks add next to no calls{whose}, so the calls rest on the reads: "
            "judge guides by the guide table, which needs no calls."
        )
        return Check.of([Finding(SCREEN, WARN, sentence)], measured)
    step = np.abs(with_looks["decision"] - decision).argmin()
    now, before = (int(curve["called"].iloc[step]) for curve in (with_looks, reads_alone))
    precision, without = (curve["precision"].iloc[step] for curve in (with_looks, reads_alone))
    rates = f", and expected precision from {without:.0%} to {precision:.0%}" if now and before else ""
    sentence = (
        f"At this threshold, looks take the calls{whose} from {before:,} on reads alone to {now:,}{rates}."
    )
    return Check.passed(sentence, measured)
