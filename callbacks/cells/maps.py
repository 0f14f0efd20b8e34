"""Where each cell is drawn: the stages that lay out the PCA and the UMAP."""

import numpy as np

from screenroom.components.cells.sampling import CellMap, cell_map
from screenroom.core.engine.run import Run
from screenroom.core.engine.tasks import Task, task
from screenroom.core.guides import stages
from screenroom.core.guides.settings import NEIGHBOURS
from screenroom.core.numerics.embedding import pca_layout, umap_layout
from screenroom.core.numerics.neighbours import Neighbours, find_neighbours

PCA, UMAP = "PCA", "UMAP"


def map_task(run: Run, plane: str) -> Task[CellMap]:
    """One map serves every method and graph setting, so that they can be compared on it."""
    points, seed = stages.scaled(run, published=False, with_score=False), stages.seed(run)
    if plane == PCA:
        return task("Laying out the PCA", _pca_map, points)
    # With default settings this is the very search that the graph is built from.
    nearest = task("Finding neighbours for the map", find_neighbours, points, NEIGHBOURS, seed=seed)
    return task("Laying out the UMAP", _umap_map, points, nearest, seed, background=True)


def map_frame(run: Run, plane: str) -> str:
    """Names a map's coordinates, for the lassos drawn on it."""
    return f"{UMAP} {stages.seed(run)}" if plane == UMAP else plane


def current_map(run: Run) -> CellMap:
    """The UMAP if it is ready, and the PCA until then."""
    return run.if_ready(map_task(run, UMAP)) or run.result(map_task(run, PCA))


def _pca_map(points: np.ndarray) -> CellMap:
    return cell_map(PCA, pca_layout(points))


def _umap_map(points: np.ndarray, nearest: Neighbours, seed: int) -> CellMap:
    return cell_map(UMAP, umap_layout(points, nearest=nearest, seed=seed))
