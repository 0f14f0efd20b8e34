"""The two slow steps, from samples as they were read: their errors, then the reads that strayed."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa

from screenroom.core.engine.parallel import in_threads, spread
from screenroom.core.readers.repertoires.data import Sample
from screenroom.core.readers.repertoires.sequences import LETTERS, NUCLEOTIDES, has_conserved_ends
from screenroom.core.repertoire.artefacts.clones import TRAINING, CountedClones, Publicness
from screenroom.core.repertoire.artefacts.contamination import Contamination, fit_contamination
from screenroom.core.repertoire.artefacts.errors import Errors, fit_errors, roots
from screenroom.core.repertoire.artefacts.neighbours import Neighbours, find_neighbours, without_siblings
from screenroom.core.repertoire.models.coding import as_text

LIKELY = 0.5
NO_COUNTS, ALL_ONE = "no counts", "every count is the same"
NO_ENDS = "B cells without their conserved ends, on which errors are told from hypermutation"


@dataclass(frozen=True)
class SampleErrors:
    """One sample's clones, as bases if it has them, and what is known of their errors."""

    name: str
    alphabet: str
    clones: CountedClones
    reads: np.ndarray  # each clone's, as the file gives them
    errors: Errors  # probabilities are NaN where they cannot be judged
    unjudged: str  # why none can be; or ""
    lineages: bool

    @property
    def likely(self) -> np.ndarray:
        return self.errors.probability >= LIKELY

    def by_row(self) -> np.ndarray:
        return self.clones.by_row(self.errors.probability, np.nan)


def find_errors(samples: Sequence[Sample], alphabet: str) -> tuple[SampleErrors, ...]:
    """Each sample's errors. `alphabet` is that of the sequences, which serve where there are no bases."""
    alphabets = [alphabet if each.bases is None else NUCLEOTIDES for each in samples]
    pieces = (
        (_text(each, own), each.counts, each.counted, own, each.b_cells)
        for each, own in zip(samples, alphabets, strict=True)
    )
    found = spread(_neighbours, pieces, step="Finding near neighbours")
    models = {
        own: _learn([(clones, roots(len(clones), near)) for clones, near, why in found if not why], own)
        for own in {own for own, (_, _, why) in zip(alphabets, found, strict=True) if not why}
    }
    fits = (
        (clones, near, own, sample.b_cells)
        for sample, own, (clones, near, _) in zip(samples, alphabets, found, strict=True)
    )
    judged = []
    for sample, own, (clones, _, why), errors in zip(
        samples, alphabets, found, spread(_fit, fits, models, step="Fitting error rates"), strict=True
    ):
        blank = clones.of_row[~sample.counted]
        errors.probability[slice(None) if why else blank[blank >= 0]] = np.nan
        reads = np.bincount(clones.of_row + 1, sample.counts, len(clones) + 1)[1:]
        reads = clones.counts if np.array_equal(reads, clones.counts) else reads  # to keep only one copy
        judged.append(SampleErrors(sample.name, own, clones, reads, errors, why, sample.b_cells))
    return tuple(judged)


def find_strays(samples: Sequence[Sample], alphabet: str, judged: Sequence[SampleErrors]) -> Contamination:
    """Contamination among the samples that have counts: by bases where both have them.

    Likely errors take no part, as a clone that two donors share is misread in the same ways in both.
    """
    counted = [at for at, each in enumerate(judged) if comparable(each)]
    with_bases = [at for at in counted if judged[at].alphabet == NUCLEOTIDES]
    found = [_compare(samples, judged, with_bases, NUCLEOTIDES)]
    if with_bases != counted:
        rest = _compare(samples, judged, counted, alphabet)
        tables = (rest.pairs, rest.strays)
        found.append(
            Contamination(*(t[~t[["source", "sample"]].isin(with_bases).all(axis=1)] for t in tables))
        )
    return Contamination(pd.concat(each.pairs for each in found), pd.concat(each.strays for each in found))


def comparable(sample: SampleErrors) -> bool:
    return sample.unjudged != NO_COUNTS and len(sample.clones) > 0


def clones_in(sample: Sample, judged: SampleErrors, alphabet: str) -> CountedClones:
    """The sample's clones in this alphabet, which may not be the one that its errors were judged in."""
    if alphabet == judged.alphabet:
        return judged.clones
    return CountedClones.of(as_text(sample.sequences), sample.counts, LETTERS[alphabet])


def _text(sample: Sample, alphabet: str) -> pa.Array:
    return as_text(sample.bases if sample.bases is not None and alphabet == NUCLEOTIDES else sample.sequences)


def _neighbours(
    piece: tuple[pa.Array, np.ndarray, np.ndarray, str, bool],
) -> tuple[CountedClones, Neighbours, str]:
    text, counts, counted, alphabet, b_cells = piece
    clones, why = CountedClones.of(text, counts * counted.any(), LETTERS[alphabet]), ""
    if not counted.any():
        why = NO_COUNTS
    elif not len(clones) or clones.counts[0] == clones.counts[-1]:
        why = ALL_ONE
    elif b_cells and not has_conserved_ends(text, alphabet):
        why = NO_ENDS
    searched = clones.coded[slice(0, 0 if why else len(clones))]
    # Real neighbours two residues apart are too many to tell errors from; large clones have the step between.
    near = find_neighbours(searched, steps=2 if alphabet == NUCLEOTIDES else 1)
    return clones, without_siblings(near, clones.counts), why


def _fit(piece: tuple[CountedClones, Neighbours, str, bool], models: dict[str, Publicness]) -> Errors:
    clones, near, alphabet, lineages = piece
    if not len(near.child):
        return Errors.none(len(clones))
    return fit_errors(clones, near, models[alphabet], lineages=lineages)


def _learn(samples: Sequence[tuple[CountedClones, np.ndarray]], alphabet: str) -> Publicness:
    """A model of the samples' clones in this alphabet, from an even spread of those that a mask marks."""
    chosen = [
        (clones, np.flatnonzero(real)) for clones, real in samples if clones.letters == LETTERS[alphabet]
    ]
    step = sum(len(rows) for _, rows in chosen) // TRAINING + 1
    return Publicness([clones.coded.take(rows[::step]) for clones, rows in chosen], LETTERS[alphabet])


def _compare(
    samples: Sequence[Sample], judged: Sequence[SampleErrors], chosen: list[int], alphabet: str
) -> Contamination:
    """The result names samples by their place in `samples`, and clones by theirs in `judged`."""
    if len(chosen) < 2:
        return Contamination.none()

    def real_clones(at: int) -> CountedClones:
        clones, real = clones_in(samples[at], judged[at], alphabet), ~(judged[at].by_row() >= LIKELY)
        return clones.only(np.bincount(clones.of_row + 1, real, len(clones) + 1)[1:] > 0)

    compared = in_threads(real_clones, chosen)
    found = fit_contamination(compared, _learn([(each, np.ones(len(each))) for each in compared], alphabet))
    strays = [found.strays[:0]]
    for place, own in found.strays.groupby("sample"):
        ours, theirs = judged[chosen[place]].clones.of_row, compared[place].of_row
        rows = np.isin(theirs, own["clone"]) & (ours >= 0)
        same = pd.DataFrame({"clone": theirs[rows], "judged": ours[rows]}).drop_duplicates()
        strays.append(own.merge(same).drop(columns="clone").rename(columns={"judged": "clone"}))
    places = np.array(chosen)
    return Contamination(
        *(
            table.assign(source=places[table["source"]], sample=places[table["sample"]])
            for table in (found.pairs, pd.concat(strays))
        )
    )
