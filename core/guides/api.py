"""The default method: calibrated probabilities, and its surest cells spread over the graph as anchors."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse

from screenroom.core.guides.calls.evidence import (
    DECISION,
    Calls,
    Evidence,
    cell_table,
    decide,
    full_report,
    gather_evidence,
    guide_labels,
    leaders,
)
from screenroom.core.guides.model.fit import Fit, fit_guides
from screenroom.core.guides.model.pool import Fractions, Pool, make_pool, owners
from screenroom.core.guides.propagation.graph import (
    cell_points,
    check_cells,
    describe_graph,
    mass_at,
    share_of,
    weigh_edges,
)
from screenroom.core.numerics.neighbours import find_neighbours

ANCHOR_PROBABILITY = 0.8
_TOLERANCE = 5e-3


@dataclass(frozen=True)
class Assignment:
    """Arrays are (cells,), and describe each cell's leading guide."""

    guides: np.ndarray  # the call, or ABSTAIN
    probability: np.ndarray
    affirm: np.ndarray
    eliminate: np.ndarray
    reach: np.ndarray
    quadrant: pd.Categorical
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
    decision: float = DECISION,
    reach_floor: float = 0.0,
    neighbours: int = 15,
    mutual: bool = True,
    alpha: float = 0.9,
    anchor_probability: float = ANCHOR_PROBABILITY,
    use_score_as_feature: bool = False,
    seed: int = 0,
) -> Assignment:
    """Call each cell's guide where its probability reaches `decision`.

    `features` is (cells, features) with NaN gaps; `scores`, `wells` and `plates` are (cells,). Scores play
    no part unless they are made a feature. The graph's settings change the quadrants, not the probabilities.
    """
    pool = make_pool(wells, fractions)
    check_cells(len(pool.well), features=features, scores=scores)
    features = np.empty((len(pool.well), 0)) if features is None else features
    circular = use_score_as_feature and scores is not None
    points = cell_points(features, scores if circular else None, plates=plates)
    fit = fit_guides(points, pool, seed=seed)
    found = find_neighbours(points, neighbours, seed=seed)
    graph = weigh_edges(found, mutual=mutual)
    evidence = propagate_fit(fit, pool, graph, alpha=alpha, anchor_probability=anchor_probability)
    calls = decide(evidence, decision=decision, reach_floor=reach_floor)
    table = cell_table(evidence, calls)
    return Assignment(
        guides=guide_labels(calls.guide, evidence.names),
        probability=evidence.probability,
        affirm=evidence.affirm,
        eliminate=evidence.eliminate,
        reach=evidence.reach,
        quadrant=table["quadrant"].array,
        reason=table["reason"].array,
        report={**full_report(evidence, calls, decision, reach_floor, circular), "recall": found.recall},
        evidence=evidence,
        calls=calls,
    )


def propagate_fit(
    fit: Fit,
    pool: Pool,
    graph: sparse.csr_matrix,
    *,
    alpha: float = 0.9,
    anchor_probability: float = ANCHOR_PROBABILITY,
) -> Evidence:
    """Spread the cells of at least `anchor_probability` over the graph.

    A cell's mass counts its own well's guides only. Guides that it cannot carry are no competition, and
    in a large library they would otherwise drown those that it can.
    """
    count = len(pool.well)
    start, entry = pool.candidates()
    cell, candidate = owners(start), pool.guide[entry]
    cells, best = leaders(start, fit.posterior)
    sure = fit.posterior[best] >= anchor_probability
    cells, guides = cells[sure], candidate[best[sure]]
    anchor = np.full(count, -1)
    anchor[cells] = guides
    ones = np.ones(len(cells), np.float32)
    seeds = sparse.csc_array((ones, (cells, guides)), shape=(count, len(pool.guides)))
    mass = mass_at(graph, seeds, cell, candidate, alpha=alpha, tolerance=_TOLERANCE)
    total = np.bincount(cell, mass, count).astype(np.float32)
    warnings = list(fit.warnings)
    if not len(cells):
        warnings.append(
            f"No cell reaches the anchors' probability of {anchor_probability:g}, so all are unsupported."
        )
    report = {
        **describe_graph(graph),
        "anchors": dict(zip(pool.guides, np.diff(seeds.indptr).tolist(), strict=True)),
        "information": fit.information,
        "weights": fit.weights,
        "warnings": warnings,
    }
    affirm = share_of(mass, total[cell])
    # Against the mean: where few guides have anchors, the median cell gets next to nothing.
    reach = total / total.mean() if total.any() else total
    return gather_evidence(pool, fit.posterior, affirm, reach, anchor, report=report)
