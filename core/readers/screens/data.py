"""A pooled screen, in the one vocabulary that every format becomes."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from screenroom.core.images.sources import Drawn, Pictures
from screenroom.core.readers.data import Reading


@dataclass(frozen=True)
class Screen:
    cells: pd.DataFrame  # a row per cell: identifiers and the other columns that are not features
    identifiers: tuple[str, ...]  # the columns of `cells` that together name a cell
    features: np.ndarray  # (cells, features) float32 with NaN gaps; no columns without morphology
    feature_names: tuple[str, ...]
    scores: np.ndarray  # (cells,) float, NaN where there is none
    wells: pd.Categorical  # (cells,) each cell's well, from the index of `layout`
    layout: pd.DataFrame  # indexed by well: plate (text), row, column (from 1; 0 if the name gives none)
    reads: pd.DataFrame  # well, guide, count: a row per pair, before small shares are dropped
    genes: dict[str, str]  # guide: gene
    truth: pd.Categorical | None = None  # (cells,) true guides, where the table has them
    reading: Reading = field(default_factory=Reading)
    empty_reads: pd.DataFrame | None = None  # as `reads`, for wells with no cells on plates that have some
    descriptions: dict[str, str] = field(default_factory=dict)  # of guides and genes, from a library
    pictures: Pictures | Drawn | None = None
