"""What every file becomes at the door: one vocabulary for each page."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd


@dataclass(frozen=True)
class Reading:
    """What was understood of the files, for the user to check."""

    roles: dict[str, str] = field(default_factory=dict)  # role, in words: the columns that play it
    set_aside: dict[str, int] = field(default_factory=dict)  # reason: rows
    notes: tuple[str, ...] = ()  # joins, and what was skipped or assumed
    warnings: tuple[str, ...] = ()  # those of the notes that tell of a loss or a doubt
    chosen: dict[str, tuple[str, ...]] = field(default_factory=dict)  # choice: what was used for it
    left_out: dict[str, str] = field(default_factory=dict)  # column of numbers: why it is not a feature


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


@dataclass(frozen=True)
class GeneTable:
    genes: pd.DataFrame  # `gene_id` (unique text), then every other column, as numbers or text
    features: tuple[str, ...]  # the measurements that build a map unless the user chooses others
    coordinates: tuple[str, ...] = ()  # the two columns of the table's own map, if it has one
    clusters: str = ""  # the column of the table's own clusters, if it has one
    reading: Reading = field(default_factory=Reading)


@dataclass(frozen=True)
class Sample:
    """The sequences of one file, or of one sample in it. All four fields have an entry per input row."""

    name: str
    rows: pd.DataFrame  # the input's own columns, as written; indexed by position in the file
    sequences: pd.Series  # Arrow-backed upper-case text, ready to score where there is no reason
    counts: np.ndarray  # 1 where the file gives none
    reasons: pd.Categorical  # why a row is set aside; "" for a row that can be scored


@dataclass(frozen=True)
class Repertoires:
    """Samples and their reference, already reconciled: same alphabet, chain and conserved ends."""

    queries: tuple[Sample, ...]
    alphabet: str  # "amino acids" or "nucleotides"
    reference: Sample | None = None  # None: the queries are screened against themselves
    clean: Sample | None = None  # sequences that the user knows to be clean, to calibrate on
    chain: str = ""  # an AIRR locus such as "TRB"; "" if unknown or mixed
    conserved_ends: bool = True  # whether sequences include the conserved first and last residue
    calibration: bytes | None = None  # the contents of a saved calibration
    reading: Reading = field(default_factory=Reading)
