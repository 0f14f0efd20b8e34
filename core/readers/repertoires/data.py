"""What repertoire files become at the door."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from screenroom.core.readers.data import Reading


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
