"""Do positive and negative control wells score apart?

Z′ is from Zhang, Chung and Oldenburg (1999), and SSMD from Zhang (2007).
"""

import numpy as np
import pandas as pd

from screenroom.core.guides.hits.nontargeting import is_non_targeting
from screenroom.core.guides.quality.findings import FAIL, SCREEN, WARN, Check, Finding
from screenroom.core.guides.screen.controls import control_groups, describe_wells, marked_wells
from screenroom.core.guides.screen.wells import WellShares
from screenroom.core.guides.settings import Controls

NEGATIVE, POSITIVE = "negative", "positive"
FEWEST_WELLS = 3  # of each role, for a standard deviation
LEAST_SSMD = 2
PURE = 0.8  # a well with this share of one guide is that guide's control


def control_roles(wells: pd.DataFrame, shares: WellShares, chosen: Controls) -> pd.Series:
    """Each well's role, or "". A role that was not given goes to one kind of control well.

    The negative is the non-targeting kind, or else the one that scores most like the library. The positive
    is the kind that scores furthest from it.
    """
    roles = pd.Series("", wells.index)
    for role, marks in ((NEGATIVE, chosen.negative), (POSITIVE, chosen.positive)):
        roles[marked_wells(wells, marks)] = role
    kinds = _kinds(wells, shares)[wells["control"] & (roles == "") & wells["score"].notna()]
    scores = wells["score"].groupby(kinds).agg(["median", "size"]).query("size >= @FEWEST_WELLS")["median"]
    if not chosen.negative and len(scores):
        inert = scores.index[is_non_targeting(scores.index)]
        if inert.empty:
            inert = (scores - wells["score"][~wells["control"]].median()).abs().sort_values().index[:1]
        roles[kinds.index[kinds.isin(inert)]] = NEGATIVE
        scores = scores.drop(inert)
    if not chosen.positive and len(scores):
        furthest = (scores - wells["score"][roles == NEGATIVE].median()).abs().sort_values().index[-1]
        roles[kinds.index[kinds == furthest]] = POSITIVE
    return roles


def check_separation(wells: pd.DataFrame, roles: pd.Series, chosen: Controls) -> Check:
    """Z′ and SSMD of wells' mean scores, plate by plate. `measured` is the wells, with these and `role`."""
    used = wells.assign(role=roles)[(roles != "") & (wells["scored"] >= chosen.min_cells)]
    plates = separation(used)
    if plates.empty:
        return Check.skipped(
            f"No plate has {FEWEST_WELLS} scored wells of both a negative and a positive control: "
            "name them under “Control wells”."
        )
    measured = used.join(plates, on="plate")
    negative, positive = (describe_wells(wells, (roles == role).to_numpy()) for role in (NEGATIVE, POSITIVE))
    which = f"Negative ({negative}) and positive ({positive}) controls"
    if not chosen.positive and plates["ssmd"].max() < LEAST_SSMD:
        sentence = (
            f"No control stands out (SSMD {plates['ssmd'].max():.1f} at best): if there is a positive one, "
            "name it under “Control wells” and check the score."
        )
        return Check.of([Finding(SCREEN, WARN, sentence)], measured)
    findings = [
        Finding(
            str(plate),
            FAIL if ssmd < LEAST_SSMD else WARN,
            f"Controls {'do not separate' if ssmd < LEAST_SSMD else 'overlap'} on {plate} "
            f"(Z′ {z_prime:.2f}, SSMD {ssmd:.1f}): check its staining and layout before believing its wells.",
            wells=tuple(wells.index[wells["plate"] == plate]),
        )
        for plate, z_prime, ssmd in plates[~(plates["z_prime"] > 0)].itertuples()
    ]
    if findings:
        return Check.of(findings, measured)
    worst = plates.min()
    return Check.passed(
        f"{which} separate on every plate that has both, with Z′ of at least {worst['z_prime']:.2f} "
        f"and SSMD of at least {worst['ssmd']:.3g}.",
        measured,
    )


def separation(wells: pd.DataFrame) -> pd.DataFrame:
    """`z_prime` and `ssmd` of each `plate` that has enough of each `role`, from its wells' `score`.

    SSMD is negative on a plate whose controls are the other way round from most.
    """
    negative, positive = (
        wells[wells["role"] == role].groupby("plate", observed=True)["score"].agg(["mean", "std", "size"])
        for role in (NEGATIVE, POSITIVE)
    )
    plates = negative.join(positive.add_suffix("_positive"), how="inner")
    plates = plates[plates[["size", "size_positive"]].min(axis=1) >= FEWEST_WELLS]
    gap = plates["mean_positive"] - plates["mean"]
    gap = (gap * np.sign(gap.median() if len(gap) else 1)).replace(0, np.finfo(float).eps)
    ssmd = gap / np.hypot(plates["std"], plates["std_positive"]).clip(lower=1e-3 * gap.abs().max())
    z_prime = 1 - 3 * (plates["std"] + plates["std_positive"]) / gap.abs()
    return pd.DataFrame({"z_prime": z_prime.where(gap > 0, -z_prime.abs()), "ssmd": ssmd})


def _kinds(wells: pd.DataFrame, shares: WellShares) -> pd.Series:
    """For control wells: the guide that fills each, or its row or column if that holds mixtures."""
    pure, control = pd.Series(None, wells.index, object), wells["control"].to_numpy()
    well, guide = (shares.matrix >= PURE).nonzero()
    pure.iloc[well] = shares.guides[guide]
    kinds = pure.fillna("other")
    for name, mask in control_groups(wells).items():
        if control[mask].mean() > 0.5:
            filled = pure[mask].value_counts() / mask.sum()
            if filled.max() >= PURE:
                kinds[mask & pure.isna()] = filled.idxmax()
            elif filled.sum() < PURE:
                kinds[mask] = name
    return kinds
