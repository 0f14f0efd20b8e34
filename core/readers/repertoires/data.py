"""What repertoire files become at the door."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from screenroom.core.readers.data import Reading


@dataclass(frozen=True)
class Sample:
    """The sequences of one file, or of one sample in it. Every column and array has an entry per row."""

    name: str
    rows: pd.DataFrame  # the input's own columns, as written; indexed by position in the file
    sequences: pd.Series  # Arrow-backed upper-case text, ready to score where there is no reason
    counts: np.ndarray  # 1 where the file gives none
    reasons: pd.Categorical  # why a row is set aside; "" for a row that can be scored
    bases: pd.Series | None = None  # the junctions as nucleotides, if the file has them
    amounts: dict[str, np.ndarray] = field(default_factory=dict)  # columns of counts, the one in use first
    shares: dict[str, np.ndarray] = field(default_factory=dict)  # columns of frequencies
    donor: str = ""
    b_cells: bool = False

    @property
    def counted(self) -> np.ndarray:
        """Which rows have a count of their own."""
        given = next(iter(self.amounts.values()), None)
        return np.zeros(len(self.counts), bool) if given is None else ~np.isnan(given)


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
    saved_model: bytes | None = None  # what a reference that Screenroom saved records of its model
    reading: Reading = field(default_factory=Reading)
