"""Guide calls from Python, by the same stages as the page and the command."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from screenroom.core.engine.run import Run
from screenroom.core.engine.settings import describe
from screenroom.core.engine.tasks import task
from screenroom.core.errors import InputError
from screenroom.core.guides import stages
from screenroom.core.guides.calls import calling
from screenroom.core.guides.calls.evidence import Calls, Evidence, cell_table, full_report, guide_labels
from screenroom.core.guides.model.pool import Fractions, as_share_table, encode
from screenroom.core.guides.propagation.graph import check_cells
from screenroom.core.guides.settings import GROUPS, Cuts, Method, Threshold
from screenroom.core.numerics.neighbours import as_table
from screenroom.core.readers import Screen
from screenroom.core.readers.screens.wells import parse_well


@dataclass(frozen=True)
class Assignment:
    """Arrays are (cells,), and describe each cell's leading guide."""

    guides: np.ndarray  # the call, or ABSTAIN
    probability: np.ndarray
    none: np.ndarray  # the chance that the cell carries none of its well's listed guides
    affirm: np.ndarray
    eliminate: np.ndarray
    reach: np.ndarray
    quadrant: pd.Categorical  # missing without morphology
    reason: pd.Categorical  # why the cell abstains; "" if it is called
    report: dict[str, Any]
    evidence: Evidence  # for other thresholds, other guides and a cell's candidates
    calls: Calls


def assign(
    features: ArrayLike | None,
    scores: ArrayLike | None,
    wells: Any,
    fractions: Fractions | pd.DataFrame,
    *,
    plates: ArrayLike | None = None,
    use_score_as_feature: bool = Method.score_as_feature,
    **settings: Any,
) -> Assignment:
    """Call each cell's guide, with a probability that holds.

    Parameters
    ----------
    features
        (cells, features), with NaN for gaps. None if the screen has no morphology.
    scores
        (cells,), or None. They help to judge the reads, and are no evidence about a cell's guide.
    wells
        (cells,) labels. Names such as "plate1_B03" or "plate1_r2_c3" also give the plate and the position.
    fractions
        `{well: {guide: share}}`, or a table of well, guide and share. Shares may be reads or percentages.
        Give all the reads, those of wells without cells too: background is estimated from them.
    plates
        (cells,) labels, where the wells' names lack them.
    use_score_as_feature
        Circular for any later test of the score.
    **settings
        Any option of `screenroom assign` that is not about reading files, such as `decision=0.55`,
        `unguided=0.2`, `exclude_guide=["g1"]` or `seed=0`.

    Returns
    -------
    Assignment
    """
    screen = _screen_of(features, scores, wells, fractions, plates)
    return assign_screen(screen, **{"score_as_feature": use_score_as_feature} | settings)


def assign_screen(screen: Screen, **settings: Any) -> Assignment:
    """`assign` for a screen that `read_screen` or `simulate_screen` has made, with the same `settings`."""
    if unknown := settings.keys() - {each.name for group in GROUPS for each in describe(group)}:
        raise TypeError(f"There is no setting named {', '.join(sorted(unknown))}.")
    run = Run(task("Taking the screen", lambda: screen), settings)
    evidence, calls = run.result(stages.evidence(run)), calling.calls(run)
    table, floor = (
        cell_table(evidence, calls, **vars(run.settings(Cuts))),
        run.settings(Threshold).reach_floor,
    )
    report = full_report(evidence, calls, calling.decision(run), floor, run.settings(Method).score_as_feature)
    by_guide, fits = run.result(stages.shares(run)).by_guide, run.result(stages.plates(run))
    report |= {
        "left_out": by_guide["guide"][by_guide["left_out"]].tolist(),
        "plates": fits["verdict"].to_dict(),
    }
    if run.settings(Method).method != "sequential":
        # Only the published method's search can be approximate.
        published = run.settings(Method).method == "published"
        report["recall"] = run.result(stages.nearest(run)).recall if published else 1.0
    return Assignment(
        guides=guide_labels(calls.guide, evidence.names),
        probability=evidence.probability,
        none=evidence.none,
        affirm=evidence.affirm,
        eliminate=evidence.eliminate,
        reach=evidence.reach,
        quadrant=table["quadrant"].array,
        reason=table["reason"].array,
        report=report,
        evidence=evidence,
        calls=calls,
    )


def _screen_of(
    features: ArrayLike | None,
    scores: ArrayLike | None,
    wells: Any,
    fractions: Fractions | pd.DataFrame,
    plates: ArrayLike | None,
) -> Screen:
    well, names = encode(wells)
    if not len(well):
        raise InputError("There are no cells.")
    table = np.empty((len(well), 0), np.float32) if features is None else as_table(features)
    check_cells(len(well), features=table, scores=scores, plates=plates)
    places = [parse_well(name) for name in names]
    layout = pd.DataFrame(
        [(place.plate, *place.position) for place in places], names, ["plate", "row", "column"]
    )
    if plates is not None:
        layout["plate"] = np.asarray(plates)[np.unique(well, return_index=True)[1]].astype(str)
    reads = as_share_table(fractions).rename(columns={"share": "count"})
    has_cells = reads["well"].isin(names)
    return Screen(
        cells=pd.DataFrame(index=pd.RangeIndex(len(well))),
        identifiers=(),
        features=table,
        feature_names=tuple(map(str, range(table.shape[1]))),
        scores=np.full(len(well), np.nan) if scores is None else np.asarray(scores, float).ravel(),
        wells=pd.Categorical.from_codes(well, names),
        layout=layout,
        reads=reads[has_cells],
        genes={},
        empty_reads=reads[~has_cells],
    )
