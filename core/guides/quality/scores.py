"""What is in wells' scores besides the hits: plate position, plates that disagree, and outliers."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from screenroom.core.guides.hits.regression import MOST_INCLUDED, membership
from screenroom.core.guides.quality.findings import FAIL, OK, SCREEN, WARN, Check, Finding, first_few, grade
from screenroom.core.guides.screen.wells import WellShares, ratio, well_codes
from screenroom.core.plural import counted
from screenroom.core.readers import Screen

BY_CHANCE = 0.001  # how often a clean screen may draw each warning
FEWEST_WELLS = 30
CLIP = 4  # standard errors, beyond which a well counts for no more in a fit
SHARE_ERROR = 0.3  # of a share of reads, relative to the share of cells
CLEAR_EFFECT = 3  # standard errors
TOO_FEW = f"It takes {FEWEST_WELLS} library wells with scores."


@dataclass(frozen=True)
class WellModel:
    """Library wells' scores as plate, plus hits, plus position.

    `wells` gains `explained` (by the hits), `position`, `expected`, `noise` (the standard error of an
    ordinary well of its size), `spread` (its own cells' standard deviation), `clipped` and `tested`.
    """

    wells: pd.DataFrame
    hits: sparse.csr_array  # (wells, hits) shares


def fit_wells(
    screen: Screen,
    shares: WellShares,
    wells: pd.DataFrame,
    hits: list[str],
    tested: np.ndarray,
    min_cells: int,
) -> WellModel | None:
    """Fitted to the `tested` wells, and applied to the library's others too. None if there are too few."""
    scored = np.isfinite(screen.scores)
    codes = well_codes(screen)[scored]
    squares = np.bincount(codes, (screen.scores[scored] - wells["score"].to_numpy()[codes]) ** 2, len(wells))
    usable = (~wells["control"] & (wells["scored"] >= min_cells) & (wells["reads"] > 0)).to_numpy()
    spread = np.sqrt(ratio(squares, wells["scored"].to_numpy() - 1))
    wells = wells.assign(tested=tested, spread=spread, outer=_is_outer(wells))[usable]
    if wells["tested"].sum() < FEWEST_WELLS or not wells["score"][wells["tested"]].std() > 1e-12:
        return None
    held = shares.matrix[usable][:, shares.guides.get_indexer(hits[:MOST_INCLUDED])]
    plates, places = _indicators(wells["plate"]), sparse.hstack(list(_positions(wells).values()))
    design, score = sparse.hstack([held, places, plates], format="csr"), wells["score"].to_numpy(float)
    sampling = squares[usable].sum() / max((wells["scored"] - 1).sum(), 1) / wells["scored"].to_numpy()
    fitted = wells["tested"].to_numpy()
    variance, clipped = sampling + score.var(), score
    for _ in range(3):
        terms, rank = _least_squares(design, clipped, fitted / variance)
        residual = score - design @ terms
        if rank > 0.8 * fitted.sum():
            return None
        inflated = residual[fitted] ** 2 / (1 - rank / fitted.sum())
        variance = sampling + _between_wells(inflated, sampling[fitted], score.var())
        clipped = score - residual + np.clip(residual, -CLIP * variance**0.5, CLIP * variance**0.5)
    effects, offsets = terms[: held.shape[1]], terms[held.shape[1] : -plates.shape[1]]
    columns = {"explained": held @ effects, "position": places @ offsets, "expected": score - residual}
    return WellModel(wells.assign(**columns, noise=variance**0.5, clipped=clipped), held)


def check_position(model: WellModel | None) -> Check:
    """F tests of edge, then rows, then columns. `measured` is the mean `offset` at each row and column."""
    from scipy.stats import f

    if model is None:
        return Check.skipped(TOO_FEW)
    tested = model.wells["tested"].to_numpy()
    wells = model.wells[tested]
    if not (wells["row"] > 0).all():
        return Check.skipped("The wells' names give no rows and columns.")
    score, weights = wells["clipped"].to_numpy(), wells["noise"].to_numpy() ** -2
    positions, design = _positions(wells), sparse.hstack([model.hits[tested], _indicators(wells["plate"])])
    fits = []
    for added in (design[:, :0], *positions.values()):
        design = sparse.hstack([design, added], format="csr")
        terms, rank = _least_squares(design, score, weights)
        fits.append((weights @ (score - design @ terms) ** 2, len(wells) - rank))
    left, freedom = np.array(fits).T
    noise, gained, spent = max(left[-1] / freedom[-1], 1e-12), -np.diff(left), -np.diff(freedom)
    p = f.sf(ratio(gained, spent) / noise, spent, freedom[-1])

    offset = wells["clipped"] - wells["expected"] + wells["position"]
    offset -= offset.groupby(wells["plate"], observed=True).transform("mean")
    measured = offset.groupby([wells["row"], wells["column"]]).mean().rename("offset").reset_index()
    findings = []
    for name, chance, part in zip(positions, p, (gained - spent * noise) / max(left[0], 1e-12), strict=True):
        if chance < BY_CHANCE and (verdict := grade(part, warn=0.02, fail=0.5)) != OK:
            advice = ", but do not compare those wells' cells with others" * (verdict == FAIL)
            sentence = (
                f"{_describe_position(name, wells, offset)}, which is {part:.0%} of the variation between "
                f"wells: the guide table allows for it{advice}."
            )
            findings.append(Finding(name, verdict, sentence))
    if findings:
        return Check.of(findings, measured)
    return Check.passed("Scores hardly depend on a well's row, its column or being at the edge.", measured)


def check_agreement(model: WellModel | None) -> Check:
    """How strongly each plate shows what the other plates say of the hits; 1 is as strongly.

    `measured` has each plate's `strength` and its standard `error`.
    """
    if model is None:
        return Check.skipped(TOO_FEW)
    wells = model.wells
    if wells["plate"].nunique() < 2:
        return Check.skipped("There is one plate.")
    # Sums of squares within each plate, so that any plate can be taken out of the fit by subtraction.
    sums = {}
    for plate, rows in wells.groupby("plate", observed=True, sort=False).indices.items():
        part = wells.iloc[rows]
        values = np.column_stack([model.hits[rows].toarray(), part["score"] - part["position"]])
        noise = np.hypot(part["noise"], SHARE_ERROR * part["explained"]).to_numpy()
        values = (values - np.average(values, axis=0, weights=noise**-2)) / noise[:, None]
        sums[plate] = values.T @ values
    tested = wells.groupby("plate", observed=True)["tested"].any()
    total, measured = sum(sums[plate] for plate in sums if tested[plate]), {}
    for plate, own in sums.items():
        others = total - own * tested[plate]
        covariance = np.linalg.pinv(others[:-1, :-1], rtol=1e-9, hermitian=True)
        effect = covariance @ others[:-1, -1]
        effect *= effect**2 > CLEAR_EFFECT**2 * covariance.diagonal()
        direction = own[:-1, :-1] @ effect
        if (signal := direction @ effect) > 1:
            error = np.sqrt(signal + direction @ covariance @ direction) / signal
            measured[plate] = (own[:-1, -1] @ effect / signal, error)
    if not measured:
        return Check.skipped("No hit is clear enough on some plates to be looked for on another.")
    plates = pd.DataFrame.from_dict(measured, orient="index", columns=["strength", "error"])
    at_most = plates["strength"] + CLEAR_EFFECT * plates["error"]
    findings = [
        Finding(
            str(plate),
            FAIL if at_most[plate] < 0.5 else WARN,
            f"On {plate} the hits show at {max(strength, 0):.0%} of their strength on the other plates: "
            "check that its reads, staining and timing match theirs.",
            wells=tuple(wells.index[wells["plate"] == plate]),
        )
        for plate, strength in plates["strength"][at_most < 0.8].items()
    ]
    if findings:
        return Check.of(findings, plates)
    low, high = max(plates["strength"].min(), 0), plates["strength"].max()
    sentence = f"No plate clearly differs: the hits show at {low:.0%} to {high:.0%} of their usual strength."
    return Check.passed(sentence, plates)


def check_outliers(model: WellModel | None) -> Check:
    """Wells further from their `expected` score than any should be. `measured` marks each `outlier`."""
    from scipy.stats import t

    if model is None:
        return Check.skipped(TOO_FEW)
    # Wells that list no guide are not tested, but are judged, if their plate is.
    wells = model.wells[model.wells.groupby("plate", observed=True)["tested"].transform("any")]
    noise = np.fmax(wells["noise"], wells["spread"] / np.sqrt(wells["scored"]))
    distance = (wells["score"] - wells["expected"]).abs() / np.hypot(noise, SHARE_ERROR * wells["explained"])
    outlier = distance > t.isf(BY_CHANCE / 2 / len(wells), len(wells) // 3)  # a median's degrees of freedom
    measured = wells[["score", "expected", "cells"]].assign(outlier=outlier)
    if not outlier.any():
        return Check.passed("No well scores far from what its plate, position and guides explain.", measured)
    names = distance[outlier].sort_values(ascending=False).index.tolist()
    sentence = (
        f"The hits do not explain the score of {counted(len(names), 'well')} ({first_few(names, 2)}): "
        "look there for debris, poor focus or a guide too rare to test."
    )
    verdict = grade(outlier.mean(), warn=0, fail=0.1)
    return Check.of([Finding(SCREEN, verdict, sentence, wells=tuple(names))], measured)


def _is_outer(layout: pd.DataFrame) -> np.ndarray:
    places = layout[["row", "column"]]
    return ((places == 1) | (places == places.max())).any(axis=1).to_numpy()


def _positions(wells: pd.DataFrame) -> dict[str, sparse.csr_array]:
    """Each plate has an edge of its own, as one may dry out alone."""
    edge = sparse.csr_array(_indicators(wells["plate"]) * wells["outer"].to_numpy()[:, None])
    return {"edge": edge, "rows": _indicators(wells["row"]), "columns": _indicators(wells["column"])}


def _describe_position(name: str, wells: pd.DataFrame, offset: pd.Series) -> str:
    if name == "edge":
        outer, inner = (
            offset[side].groupby(wells["plate"]).mean() for side in (wells["outer"], ~wells["outer"])
        )
        gaps = (outer - inner).dropna()
        plate, gap, which = gaps.abs().idxmax(), gaps.mean(), "Outer wells"
        if abs(gaps[plate]) > 2 * abs(gap):
            gap, which = gaps[plate], f"On {plate}, outer wells"
        return f"{which} score {abs(gap):.2g} {'higher' if gap > 0 else 'lower'} than inner ones"
    line = name.removesuffix("s")
    means = offset.groupby(wells[line]).mean()
    return f"{line.title()} {means.idxmax()} scores {np.ptp(means):.2g} higher than {line} {means.idxmin()}"


def _indicators(groups: pd.Series) -> sparse.csr_array:
    return membership(pd.factorize(groups)[0])


def _least_squares(
    design: sparse.csr_array, values: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, int]:
    """The weighted fit's terms, and how many of them are independent."""
    weighted = design.T * weights
    terms, _, rank, _ = np.linalg.lstsq((weighted @ design).toarray(), weighted @ values, rcond=1e-10)
    return terms, int(rank)


def _between_wells(squares: np.ndarray, sampling: np.ndarray, total: float) -> float:
    """The variance that, with each well's `sampling` variance, gives the median residual a normal size."""
    from scipy.stats import chi2

    return max(float(np.median(squares / chi2.median(1) - sampling)), 1e-6 * total)
