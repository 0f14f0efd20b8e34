"""From lists of sequences to flags, in one call."""

import math
import warnings
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa

from screenroom.core.errors import InputError
from screenroom.core.readers.data import Sample
from screenroom.core.repertoire.calibration import ScaleCalibration
from screenroom.core.repertoire.coding import LETTERS, as_text, encode, guess_alphabet, tidy
from screenroom.core.repertoire.graph import FlashBackGraph, Smoothing, as_counts
from screenroom.core.repertoire.ranking import cut_at, rank_samples
from screenroom.core.repertoire.reference import Reference, build_reference
from screenroom.core.repertoire.settings import Threshold


@dataclass(frozen=True)
class Screening:
    """Arrays have an entry for each query sequence, in order. One that has a reason has NaN and no flag."""

    scores: np.ndarray
    p: np.ndarray
    q: np.ndarray
    flagged: np.ndarray
    log_pgen: np.ndarray
    reasons: pd.Categorical
    threshold: float
    fpr: float  # of this threshold: the nearest to the one asked for that is not above it
    supported_fpr: float  # the lowest rate that so many clean sequences can support
    expected_false: float  # among the distinct flagged sequences
    calibration: ScaleCalibration


def screen_repertoire(
    reference: Iterable[str] | FlashBackGraph | None,
    query: Iterable[str] | None = None,
    *,
    fpr: float = 0.02,
    fdr: float | None = None,
    score: float | None = None,
    seed: int = 0,
    abundances: Iterable[float] | None = None,
    clean: Iterable[str] | None = None,
    calibration: ScaleCalibration | None = None,
    smoothing: Smoothing = "auto",
) -> Screening:
    """Flag query sequences that are unlike the reference, at a false-positive rate that holds.

    With one list and no other, it is screened against itself. `fdr` or `score` replaces `fpr` as the
    threshold. `clean` sequences replace the held-out reference as what the rate is measured on.
    `abundances` are the reference's, and matter only to the published model, `smoothing=0`.
    """
    by, value = Threshold(fpr=fpr, fdr=fdr, score=score).chosen
    if isinstance(reference, FlashBackGraph):
        smoothing = reference.smoothing if smoothing == "auto" and not reference.smoothing else smoothing
        reference, abundances = reference.sequences, reference.abundances
    given = [as_text(each) for each in (reference, query) if each is not None]
    if not given:
        raise InputError("There are no sequences to screen.")
    alphabet = guess_alphabet(given[0])
    known = as_sample("reference", given[0], alphabet, abundances)
    asked = as_sample("query", given[1], alphabet) if len(given) > 1 else known
    model = build_reference(
        [known],
        alphabet,
        clean=None if clean is None else as_sample("clean set", as_text(clean), alphabet),
        calibration=calibration,
        smoothing=smoothing,
        seed=seed,
        itself=asked is known,
    )
    ranking = rank_samples([asked], model)
    cut = cut_at(ranking.table, model.clean, by, value)
    if by == "fpr" and cut.threshold == math.inf:
        warnings.warn(too_small(model, value), stacklevel=2)
    scores = ranking.by_row("score")
    return Screening(
        scores=scores,
        p=ranking.by_row("p"),
        q=ranking.by_row("q"),
        flagged=scores > cut.threshold,
        log_pgen=ranking.by_row("log_pgen"),
        reasons=asked.reasons,
        threshold=cut.threshold,
        fpr=cut.fpr,
        supported_fpr=model.clean.lowest_rate,
        expected_false=cut.expected_false,
        calibration=model.calibration,
    )


def too_small(reference: Reference, fpr: float) -> str:
    what = "clean set" if reference.calibration.clean_by_length else "reference"
    lowest = reference.clean.lowest_rate
    digit = 10.0 ** (math.floor(math.log10(lowest)) - 1)
    return (
        f"The {what} is too small for a false-positive rate of {percent(fpr)}, so nothing is flagged: its "
        f"{len(reference.clean):,} distinct sequences support {percent(math.ceil(lowest / digit - 1e-9) * digit)} "
        f"or more. Raise the rate, or use at least {math.ceil(1 / fpr) - 1:,} sequences."
    )


def percent(share: float) -> str:
    """A share to two significant digits, or to the nearest per cent."""
    return np.format_float_positional(100 * share, 2 + (share >= 0.995), fractional=False, trim="-") + "%"


def as_sample(name: str, text: pa.Array, alphabet: str, counts: Iterable[float] | None = None) -> Sample:
    valid = encode(text, LETTERS[alphabet])[1]
    text = tidy(text)
    reasons = pd.Categorical.from_codes((~valid).astype(int), ["", "not valid"])
    amounts = np.ones(len(text)) if counts is None else as_counts(counts, len(text))
    return Sample(name, pd.DataFrame(index=range(len(text))), pd.Series(text, dtype="str"), amounts, reasons)
