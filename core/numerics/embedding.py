"""Flat pictures of many measurements: PCA at once, UMAP when there is time."""

import warnings

import numpy as np

from screenroom.core.engine.progress import progress
from screenroom.core.numerics.neighbours import (
    Neighbours,
    find_neighbours,
    one_blas_thread,
    principal_components,
)

FEWEST_FOR_UMAP = 10
MANY_POINTS = 200_000
EPOCHS_FOR_MANY = 80


def pca_layout(points: np.ndarray, *, dimensions: int = 2) -> np.ndarray:
    """(points, dimensions) float32: the leading principal components of finite, already scaled points."""
    layout = np.zeros((len(points), dimensions), np.float32)
    if points.size:
        components = principal_components(points - points.mean(axis=0), dimensions)
        layout[:, : components.shape[1]] = components
    return layout


def umap_layout(
    points: np.ndarray,
    *,
    nearest: Neighbours | None = None,
    neighbours: int = 15,
    min_dist: float = 0.1,
    dimensions: int = 2,
    seed: int = 0,
) -> np.ndarray:
    """(points, dimensions) float32: the UMAP of finite, already scaled points. Call it only in a stage.

    `nearest` is a search that has been made already, and replaces `neighbours`. The same input and seed
    give the same layout.
    """
    if len(points) < FEWEST_FOR_UMAP or not points.shape[1]:
        return pca_layout(points, dimensions=dimensions)
    nearest = nearest or find_neighbours(points, neighbours, seed=seed)
    progress("Loading UMAP")
    from umap import UMAP

    progress("Laying out the UMAP")
    model = UMAP(
        n_neighbors=nearest.indices.shape[1],
        n_components=dimensions,
        min_dist=min_dist,
        n_epochs=EPOCHS_FOR_MANY if len(points) > MANY_POINTS else None,
        precomputed_knn=(nearest.indices.copy(), nearest.distances.copy()),  # UMAP edits them
        compatibility_layout=False,
        random_state=seed,
    )
    # The starting layout, and so the whole map, would otherwise depend on how many threads BLAS has.
    with warnings.catch_warnings(), one_blas_thread():
        warnings.filterwarnings("ignore", message="precomputed_knn|n_jobs value")
        return model.fit_transform(np.ascontiguousarray(points, np.float32))
