"""Chosen columns as points: one finite, evenly scaled row of numbers for each gene."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from screenroom.core.discovery.analyses.layers import Layer, read_layer
from screenroom.core.errors import InputError
from screenroom.core.numerics.neighbours import DIMENSIONS, prepare

MOST_INPUT_CATEGORIES = 200


def points_of(nodes: pd.DataFrame, inputs: Sequence[str], dimensions: int = DIMENSIONS) -> np.ndarray:
    """(genes, at most `dimensions`) float32. A category counts as one yes-or-no column for each value."""
    blocks = [_numbers(read_layer(nodes, name)) for name in inputs]
    return prepare(np.hstack([np.empty((len(nodes), 0), np.float32), *blocks]), dimensions=dimensions)


def _numbers(layer: Layer) -> np.ndarray:
    if not layer.is_category:
        return layer.values[:, None].astype(np.float32)
    if len(layer.categories) > MOST_INPUT_CATEGORIES:
        raise InputError(
            f"{layer.name} cannot build a map: it is text with {len(layer.categories):,} different values, "
            f"and the limit is {MOST_INPUT_CATEGORIES}."
        )
    block = (layer.values[:, None] == np.arange(len(layer.categories))).astype(np.float32)
    block[~layer.known] = np.nan
    return block
