"""What the count models say of each row of the input, and the input as it is after cleaning."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
import pyarrow as pa

from screenroom.core.readers.repertoires.data import Sample
from screenroom.core.repertoire.artefacts.cleaning import Artefacts, Cleaning, largest_rows, stray_chances
from screenroom.core.repertoire.artefacts.samples import SampleErrors
from screenroom.core.repertoire.models.coding import whole

WORTH_NAMING = 0.01  # the probability from which a row that is not called still gets its parent or source


@dataclass(frozen=True)
class Verdicts:
    """One sample's clones under one threshold."""

    judged: SampleErrors
    cause: pd.Categorical  # NaN for a clone that is kept
    into: np.ndarray  # the clone that ends up with its reads; −1 if they are removed
    strayed: np.ndarray
    source: pd.Categorical

    @classmethod
    def of(cls, at: int, judged: SampleErrors, artefacts: Artefacts, cleaning: Cleaning) -> Self:
        suspects, size = artefacts.suspects, len(judged.clones)
        own = np.flatnonzero(cleaning.sample == at)
        clones, causes = (
            each.to_numpy()[cleaning.called[own]] for each in (suspects["clone"], suspects["cause"].cat.codes)
        )
        cause, into = np.full(size, -1), np.arange(size)
        cause[clones], into[clones] = causes, cleaning.into[own]
        strayed, source = stray_chances(size, artefacts.strays[artefacts.strays["sample"] == at])
        return cls(
            judged,
            pd.Categorical.from_codes(cause, dtype=suspects["cause"].dtype),
            into,
            strayed if artefacts.samples["compared"][at] else np.full(size, np.nan, np.float32),
            pd.Categorical.from_codes(
                np.where(strayed >= WORTH_NAMING, source, -1), dtype=suspects["source"].dtype
            ),
        )

    @property
    def parent(self) -> np.ndarray:
        """The clone that each was merged into, or else may be a misreading of; or −1."""
        errors, merged = self.judged.errors, (self.cause.codes >= 0) & (self.into >= 0)
        return np.select([merged, errors.probability >= WORTH_NAMING], [self.into, errors.parent], -1)


def artefact_columns(verdicts: Verdicts) -> pd.DataFrame:
    clones = verdicts.judged.clones
    parents = clones.by_row(verdicts.parent, -1)
    return pd.DataFrame(
        {
            "error_probability": verdicts.judged.by_row().round(4),
            "parent": pd.array(clones.sequences.take(pa.array(parents, mask=parents < 0)), "str"),
            "contaminant_probability": clones.by_row(verdicts.strayed, np.nan).round(4),
            "source": verdicts.source.take(clones.of_row, allow_fill=True),
            "artefact": verdicts.cause.take(clones.of_row, allow_fill=True),
        }
    )


def cleaned_rows(sample: Sample, verdicts: Verdicts) -> pd.DataFrame:
    """The rows that are kept. Counts take in those of their errors; frequencies also keep their total."""
    clones = verdicts.judged.clones
    gone, into = clones.by_row(verdicts.cause.codes >= 0, False), clones.by_row(verdicts.into, -1)
    if not gone.any():
        return sample.rows
    moved = np.flatnonzero(gone & (into >= 0))
    takers, changed = largest_rows(sample, verdicts.judged)[into[moved]], {}
    for column, values in (sample.amounts | sample.shares).items():
        gained = np.bincount(takers, np.nan_to_num(values[moved]), len(values))
        after = np.where(gained > 0, np.nan_to_num(values) + gained, values)[~gone]
        if column in sample.shares and np.nansum(after) > 0:
            after *= np.nansum(values) / np.nansum(after)
        changed[column] = whole(after)
    return sample.rows[~gone].assign(**changed)
