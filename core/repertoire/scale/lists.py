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
    CONSERVED_START,
    NO_SEQUENCE,
    has_conserved_ends,
    reasons_for,
    sampled,
    tidy,
    with_reason,
    without_ends,
)
from screenroom.core.readers.repertoires.vendors import HEADERS
from screenroom.core.readers.tables.names import key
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
    """FASTA, or sequences apart on lines or by commas. Each is judged alone, against the reference."""
    if text.lstrip().startswith(">"):
        words = ["".join(record.split()) for record in re.split(r"^\s*>.*$", text, flags=re.MULTILINE)]
    else:
        words = [word for line in text.splitlines() for word in _sequences_on(line)]
    sample = as_sample("pasted", list(filter(None, words)), alphabet)
    given = as_text(sample.sequences)
    whole = np.asarray(pc.match_substring_regex(given, CONSERVED_START[alphabet]))
    if has_conserved_ends(reference, alphabet):
        trimmed = ~whole & _start_like(given, without_ends(sampled(reference), alphabet), alphabet)
        return _set_aside(sample, trimmed, "lacks the conserved first and last residue: add them")
    return _trimmed(sample, alphabet, whole & _start_like(without_ends(given, alphabet), reference, alphabet))


def _sequences_on(line: str) -> list[str]:
    """A line's words, without the counts and gene names beside a sequence; none if it is a header."""
    words = re.findall(r"[^\s,;\"']+", line)
    if any(key(word) in HEADERS for word in (*words, *re.split(r"[\t,;]", line))):
        return []
    lettered = [word for word in words if not re.search(r"\d", word)]
    return lettered or [word for word in words if re.search(r"[^\d.]", word)]


def _is_trimmed_like(short: pa.Array, whole: pa.Array, alphabet: str) -> bool:
    """Whether `short` starts as `whole` does after its cysteine. Mere junk also lacks the cysteine."""
    if has_conserved_ends(short, alphabet) or not has_conserved_ends(whole, alphabet):
        return False
    alike = _start_like(sampled(short), without_ends(sampled(whole), alphabet), alphabet)
    return 2 * alike.sum() > len(alike)


def _start_like(sequences: pa.Array, others: pa.Array, alphabet: str) -> np.ndarray:
    """Which sequences begin as more than one in a hundred of the others do."""
    width = 2 if alphabet == AMINO_ACIDS else 5
    starts, known = (
        pd.Series(pc.utf8_slice_codeunits(each, 0, width), dtype="str")
        for each in (sequences, sampled(others))
    )
    shares = known.value_counts(normalize=True)
    return starts.isin(shares.index[shares > 0.01]).to_numpy()


def _trimmed(sample: Sample, alphabet: str, where: np.ndarray | bool = True) -> Sample:
    text = as_text(sample.sequences)
    cut = pc.if_else(np.asarray(sample.reasons == "") & where, without_ends(text, alphabet), text)
    return _set_aside(replace(sample, sequences=pd.Series(cut, dtype="str")), pc.equal(cut, ""), NO_SEQUENCE)


def _set_aside(sample: Sample, where: Iterable[bool], reason: str) -> Sample:
    return replace(sample, reasons=with_reason(sample.reasons, np.asarray(where, bool), reason))
