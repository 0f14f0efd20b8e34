"""Sequences that come as a Python list or as pasted text, brought into line with a reference."""

import re
from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from screenroom.core.readers.repertoires.data import Sample
from screenroom.core.readers.repertoires.sequences import (
    AMINO_ACIDS,
    has_conserved_ends,
    reasons_for,
    sampled,
    tidy,
    without_ends,
)
from screenroom.core.repertoire.models.coding import as_text
from screenroom.core.repertoire.models.graph import as_counts

DNA = "^[ACGT]{18,}$"  # also spells a protein, but no real one


def as_sample(
    name: str, sequences: Iterable[str], alphabet: str, counts: Iterable[float] | None = None
) -> Sample:
    text = tidy(as_text(sequences))
    amounts = np.ones(len(text)) if counts is None else as_counts(counts, len(text))
    rows = pd.DataFrame(index=range(len(text)))
    sample = Sample(name, rows, pd.Series(text, dtype="str"), amounts, reasons_for(text, alphabet))
    if alphabet == AMINO_ACIDS:
        sample = _set_aside(sample, pc.match_substring_regex(text, DNA), "nucleotides, not amino acids")
    return _set_aside(sample, amounts == 0, "count of zero")


def with_the_same_ends(samples: list[Sample], alphabet: str) -> list[Sample]:
    """If some samples lack the conserved first and last residue, take them off the others."""
    texts = [as_text(each.sequences) for each in samples]
    return [
        _trimmed(sample, alphabet)
        if any(_is_trimmed_like(other, text, alphabet) for other in texts)
        else sample
        for sample, text in zip(samples, texts, strict=True)
    ]


def pasted_sample(text: str, reference: pa.Array, alphabet: str) -> Sample:
    """FASTA, or sequences apart on lines or by commas, with any counts beside them ignored."""
    if text.lstrip().startswith(">"):
        words = ["".join(record.split()) for record in re.split(r"^\s*>.*$", text, flags=re.MULTILINE)]
    else:
        words = re.split(r"[\s,;\"']+", text)
    sample = as_sample("pasted", [word for word in words if re.search(r"[^\d.]", word)], alphabet)
    given = as_text(sample.sequences)
    if _is_trimmed_like(reference, given, alphabet):
        return _trimmed(sample, alphabet)
    if _is_trimmed_like(given, reference, alphabet):
        whole = np.array([has_conserved_ends(pa.array([each]), alphabet) for each in sample.sequences])
        return _set_aside(sample, ~whole, "lacks the conserved first and last residue: add them")
    return sample


def _is_trimmed_like(short: pa.Array, whole: pa.Array, alphabet: str) -> bool:
    """Whether `short` starts as `whole` does after its cysteine. Mere junk also lacks the cysteine."""
    if has_conserved_ends(short, alphabet) or not has_conserved_ends(whole, alphabet):
        return False
    width = 2 if alphabet == AMINO_ACIDS else 5
    starts, known = (
        pd.Series(pc.utf8_slice_codeunits(each, 0, width), dtype="str")
        for each in (sampled(short), without_ends(sampled(whole), alphabet))
    )
    shares = known.value_counts(normalize=True)
    return starts.isin(shares.index[shares > 0.01]).mean() > 0.5


def _trimmed(sample: Sample, alphabet: str) -> Sample:
    text = as_text(sample.sequences)
    cut = pc.if_else(np.asarray(sample.reasons == ""), without_ends(text, alphabet), text)
    return _set_aside(
        replace(sample, sequences=pd.Series(cut, dtype="str")), pc.equal(cut, ""), "no sequence"
    )


def _set_aside(sample: Sample, where: Iterable[bool], reason: str) -> Sample:
    reasons = sample.reasons.set_categories(list(dict.fromkeys([*sample.reasons.categories, reason]))).copy()
    reasons[np.asarray(where, bool) & (reasons == "")] = reason
    return replace(sample, reasons=reasons)
