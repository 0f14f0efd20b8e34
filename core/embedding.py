"""Flat pictures of many measurements: PCA at once, UMAP when there is time."""

import warnings

import numpy as np

from screenroom.core.progress import progress

PCA_SAMPLE = 50_000
FEWEST_FOR_UMAP = 10
MANY_POINTS = 200_000
EPOCHS_FOR_MANY = 80


def pca_layout(points: np.ndarray, *, dimensions: int = 2) -> np.ndarray:
    """(points, dimensions) float32: the leading principal components of finite, already scaled points."""
    sample = points[:: max(1, len(points) // PCA_SAMPLE)].astype(np.float64)
    centre = sample.mean(axis=0)
    sample -= centre
    axes = np.linalg.eigh(sample.T @ sample)[1][:, ::-1][:, :dimensions]
    # An eigenvector's sign is arbitrary, and would otherwise mirror the picture between machines.
    axes = axes * np.sign(axes[np.abs(axes).argmax(axis=0), np.arange(axes.shape[1])])
    layout = np.zeros((len(points), dimensions), np.float32)
    layout[:, : axes.shape[1]] = points @ axes.astype(np.float32) - centre @ axes
    return layout


def umap_layout(
    points: np.ndarray,
    *,
    nearest: tuple[np.ndarray, np.ndarray] | None = None,
    neighbours: int = 15,
    min_dist: float = 0.1,
    dimensions: int = 2,
    seed: int = 0,
) -> np.ndarray:
    """(points, dimensions) float32: the UMAP of finite, already scaled points. Call it only in a stage.

    `nearest` is the (indices, distances) of each point's nearest others, closest first, if they have been
    found already; it replaces `neighbours`. The same input and seed give the same layout.
    """
    if len(points) < FEWEST_FOR_UMAP:
        return pca_layout(points, dimensions=dimensions)
    progress("Loading UMAP")
    from umap import UMAP

    known: tuple[np.ndarray | None, np.ndarray | None] = (None, None)
    if nearest is not None:
        indices, distances = nearest
        neighbours = indices.shape[1]
        # UMAP counts each point as its own first neighbour.
        known = (
            np.column_stack([np.arange(len(points)), indices]).astype(np.int32),
            np.pad(distances, ((0, 0), (1, 0))).astype(np.float32),
        )
    progress("Laying out the UMAP")
    model = UMAP(
        n_neighbors=min(neighbours + 1, len(points)),
        n_components=dimensions,
        min_dist=min_dist,
        n_epochs=EPOCHS_FOR_MANY if len(points) > MANY_POINTS else None,
        precomputed_knn=known,
        compatibility_layout=False,
        random_state=seed,
    )
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", message="precomputed_knn|n_jobs value")
        return model.fit_transform(np.ascontiguousarray(points, np.float32))
