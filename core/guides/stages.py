"""The slow steps from a screen to its evidence, as tasks that name just the settings they depend on."""

from typing import Any

import numpy as np
import pandas as pd

from screenroom.core import guides
from screenroom.core.engine.run import Run
from screenroom.core.engine.tasks import Task, task
from screenroom.core.guides.calls.evidence import Evidence, reads_only
from screenroom.core.guides.hits.effects import Effects, guide_effects
from screenroom.core.guides.hits.profiles import gene_profiles
from screenroom.core.guides.model.pool import Pool, make_pool
from screenroom.core.guides.screen.controls import find_controls, marked_wells
from screenroom.core.guides.screen.wells import WellShares, shares_from_reads, summarise_wells, well_codes
from screenroom.core.guides.settings import (
    METHODS,
    Anchors,
    Controls,
    Graph,
    Method,
    Reads,
    Rounds,
    ScoreAnchors,
    Seed,
    Significance,
)
from screenroom.core.numerics.neighbours import Neighbours, find_neighbours
from screenroom.core.readers.data import Screen


def shares(run: Run) -> Task[WellShares]:
    return task("Turning reads into shares", shares_from_reads, run.data, run.settings(Reads).min_share)


def wells(run: Run) -> Task[pd.DataFrame]:
    """`summarise_wells`' table, and whether each well is a `control`."""
    return task("Summarising wells", _wells, run.data, shares(run), run.settings(Controls))


def effects(run: Run) -> Task[Effects]:
    least = run.settings(Controls).min_cells
    return task("Testing guides", _effects, run.data, shares(run), wells(run), least, seed(run))


def profiles(run: Run) -> Task[pd.DataFrame]:
    fdr = run.settings(Significance).fdr
    return task("Profiling genes", gene_profiles, run.data, shares(run), effects(run), fdr)


def pool(run: Run) -> Task[Pool]:
    return task("Listing each cell's possible guides", _pool, run.data, shares(run))


def points(run: Run, method: str = "") -> Task[np.ndarray]:
    """The cells as `method` sees them. Here and below, no method means the chosen one."""
    return scaled(run, _chosen(run, method) != "assign", run.settings(Method).score_as_feature)


def scaled(run: Run, published: bool, with_score: bool) -> Task[np.ndarray]:
    label = f"Scaling features{' for sudoku' * published}{' with the score' * with_score}"
    return task(label, _points, run.data, published, with_score)


def nearest(run: Run, method: str = "") -> Task[Neighbours]:
    label = "Finding neighbours" + _purpose(run, method)
    return task(label, find_neighbours, points(run, method), run.settings(Graph).neighbours, seed=seed(run))


def graph(run: Run, method: str = "") -> Task[Any]:
    label = "Building the graph" + _purpose(run, method)
    return task(label, guides.weigh_edges, nearest(run, method), mutual=run.settings(Graph).mutual)


def fit(run: Run) -> Task[Any]:
    return task("Learning phenotypes", guides.fit_guides, points(run, "assign"), pool(run), seed=seed(run))


def evidence(run: Run, method: str = "") -> Task[Evidence]:
    label, alpha = "Propagating evidence" + _purpose(run, method), run.settings(Graph).alpha
    match _chosen(run, method):
        case "assign":
            inputs = fit(run), pool(run), graph(run, method)
            return task(label, guides.propagate_fit, *inputs, alpha=alpha, **vars(run.settings(Anchors)))
        case "published":
            anchors = vars(run.settings(ScoreAnchors))
            return task(label, _published, run.data, pool(run), graph(run, method), alpha=alpha, **anchors)
        case _:
            return _in_rounds(run, label, _sequential)


def baseline(run: Run) -> Task[Evidence]:
    return task("Calling from reads alone", reads_only, pool(run))


def shuffled_information(run: Run) -> Task[np.ndarray]:
    inputs = points(run, "assign"), pool(run)
    return task("Shuffling wells", guides.shuffled_information, *inputs, seed=seed(run))


def distinguishable(run: Run) -> Task[pd.DataFrame]:
    return task("Telling guides apart", guides.distinguishable_guides, fit(run), pool(run))


def order_sensitivity(run: Run) -> Task[pd.DataFrame]:
    return _in_rounds(run, "Trying other orders", _order_sensitivity)


def seed(run: Run) -> int:
    return run.settings(Seed).seed


def _chosen(run: Run, method: str) -> str:
    return method or run.settings(Method).method


def _purpose(run: Run, method: str) -> str:
    """A stage replaces the last of its label, so methods that are only being compared need their own."""
    return "" if _chosen(run, method) == run.settings(Method).method else f" to compare: {METHODS[method]}"


def _in_rounds(run: Run, label: str, function: Any) -> Task[Any]:
    options = vars(run.settings(Graph)) | vars(run.settings(ScoreAnchors)) | vars(run.settings(Rounds))
    inputs = run.data, points(run, "sequential"), pool(run), effects(run)
    return task(label, function, *inputs, seed=seed(run), **options)


def _wells(screen: Screen, shares: WellShares, chosen: Controls) -> pd.DataFrame:
    control = marked_wells(screen.layout, chosen.controls)
    if chosen.find_controls:
        control |= find_controls(screen.layout, shares)
    return summarise_wells(screen, shares).assign(control=control)


def _effects(screen: Screen, shares: WellShares, wells: pd.DataFrame, min_cells: int, seed: int) -> Effects:
    controls = wells["control"].to_numpy()
    return guide_effects(wells, shares, screen.genes, left_out=controls, min_cells=min_cells, seed=seed)


def _pool(screen: Screen, shares: WellShares) -> Pool:
    return make_pool(screen.wells, shares.pairs())


def _points(screen: Screen, published: bool, with_score: bool) -> np.ndarray:
    plates = pd.factorize(screen.layout["plate"])[0][well_codes(screen)]
    scores = screen.scores if with_score else None
    return guides.cell_points(screen.features, scores, plates=plates, published=published)


def _published(screen: Screen, pool: Pool, graph: Any, **options: Any) -> Evidence:
    return guides.published_evidence(graph, screen.scores, pool, **options)


def _sequential(screen: Screen, points: np.ndarray, pool: Pool, effects: Effects, **options: Any) -> Evidence:
    return guides.sequential_evidence(points, screen.scores, pool, effects.ranking(), **options)


def _order_sensitivity(
    screen: Screen, points: np.ndarray, pool: Pool, effects: Effects, **options: Any
) -> pd.DataFrame:
    return guides.order_sensitivity(points, screen.scores, pool, effects.ranking(), **options)
