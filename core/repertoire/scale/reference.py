"""A reference ready for screening: its model, its calibration, and the scores of clean sequences."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from screenroom.core.engine.parallel import in_threads
from screenroom.core.engine.progress import progress
from screenroom.core.errors import InputError
from screenroom.core.readers.repertoires.data import Sample
from screenroom.core.repertoire.models.calibration import ScaleCalibration, fit_calibration
from screenroom.core.repertoire.models.coding import as_text, encode
from screenroom.core.repertoire.models.graph import FlashBackGraph, Smoothing
from screenroom.core.repertoire.scale.clean import CleanScores
from screenroom.core.repertoire.scale.lineages import held_out_costs

FEWEST_REAL = 50  # with fewer clean sequences, quartiles come from simulation
PER_LENGTH = 150  # real sequences behind each length's quartiles
SIMULATIONS = 50_000


@dataclass(frozen=True)
class Clones:
    """Distinct sequences, each with the total count of its rows."""

    sequences: pa.Array
    counts: np.ndarray
    of_row: np.ndarray  # each input row's place in `sequences`; −1 if it was set aside

    @classmethod
    def of(cls, samples: Sequence[Sample]) -> Self:
        usable = np.concatenate([np.asarray(sample.reasons == "") for sample in samples])
        text = pa.concat_arrays([as_text(sample.sequences) for sample in samples])
        distinct = text.filter(usable).dictionary_encode()
        of_row = np.full(len(text), -1, np.int32)
        of_row[usable] = distinct.indices.to_numpy()
        counts = np.concatenate([sample.counts for sample in samples])[usable]
        return cls(distinct.dictionary, np.bincount(of_row[usable], counts).astype(float), of_row)


@dataclass(frozen=True)
class Reference:
    graph: FlashBackGraph
    counts: np.ndarray  # of the graph's sequences, which are distinct
    calibration: ScaleCalibration
    clean: CleanScores
    holds_out: bool  # whether a query that is in the reference is first taken out of it
    itself: bool  # the queries are their own reference
    seed: int

    def score(self, sequences: pa.Array, own: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each sequence's −log pgen and SCALE score, with its `own` weight out of the model."""
        costs = self.graph.costs(sequences, own)
        return costs, self.graph.scale(costs, lengths_of(sequences), self.calibration, (own > 0) * 1)

    def residue_costs(self, sequence: str) -> np.ndarray:
        text = as_text([sequence])
        return self.graph.model.residue_costs(encode(text, self.graph.letters)[0], self.own(text))

    def own(self, sequences: pa.Array) -> np.ndarray:
        """The weight to take out of the model for each sequence. Each call passes over the reference."""
        return _weights_in(self.graph, sequences) if self.holds_out else np.zeros(len(sequences))


def build_reference(
    samples: Sequence[Sample],
    alphabet: str,
    *,
    clean: Sample | None = None,
    calibration: ScaleCalibration | None = None,
    smoothing: Smoothing = "auto",
    seed: int = 0,
    itself: bool = False,
    holds_out: bool = False,
) -> Reference:
    """`itself` says that the samples are also the queries; `holds_out`, that they were when it was saved."""
    progress("Learning the reference")
    clones = Clones.of(samples)
    order = _canonical_order(clones.sequences)  # so that the order of the rows changes nothing
    sequences, counts = clones.sequences.take(order), clones.counts[order]
    # One expanded clone says no more about which other sequences can arise than a singleton does.
    abundances = counts if smoothing == 0 else None
    graph = FlashBackGraph(sequences, abundances=abundances, smoothing=smoothing, alphabet=alphabet)
    if calibration is not None:
        graph.check(calibration)

    progress("Scoring clean sequences")
    stored, lineages = calibration.clean_by_length if calibration else {}, None
    if clean is not None:
        known = Clones.of([clean]).sequences
        if not len(known):
            raise InputError(f"The clean set has no sequence of {alphabet} to calibrate on.")
        costs, lengths = graph.costs(known, _weights_in(graph, known)), lengths_of(known)
    elif stored:
        costs = np.concatenate(list(stored.values()))
        lengths = np.repeat(list(stored), [len(each) for each in stored.values()])
    else:
        (costs, lineages), lengths = held_out_costs(graph), lengths_of(sequences)

    # One sequence of each lineage, or a few lineages would set the quartiles of their own length.
    unrelated = np.arange(len(costs)) if lineages is None else np.unique(lineages, return_index=True)[1]
    if calibration is None and graph.smoothing and len(unrelated) >= FEWEST_REAL:
        calibration = fit_calibration(
            costs[unrelated],
            lengths[unrelated],
            min_count=min(PER_LENGTH, len(unrelated)),
            model=graph.fingerprint,
            source="held-out" if clean is None else "clean",
        )
    elif calibration is None:
        calibration = graph.calibrate_scale(n_sim=SIMULATIONS, seed=seed)
    if clean is not None:
        by_length = {length: costs[lengths == length].tolist() for length in np.unique(lengths).tolist()}
        calibration = replace(calibration, clean_by_length=by_length, model=graph.fingerprint)

    relatives = 0 if lineages is None else np.bincount(lineages)[lineages]
    scores = CleanScores.of(graph.scale(costs, lengths, calibration, relatives), lengths, lineages)
    # Against simulated quartiles, queries keep the published score. That can only lower the flag rate.
    holds_out = holds_out or itself or calibration.source != "simulated"
    return Reference(graph, counts, calibration, scores, holds_out, itself, seed)


def _canonical_order(sequences: pa.Array) -> np.ndarray:
    """By length, then alphabetically, which is far quicker than one sort of them all."""
    lengths = lengths_of(sequences)
    groups = [np.flatnonzero(lengths == length) for length in np.flatnonzero(np.bincount(lengths))]
    return np.concatenate(
        [np.zeros(0, int), *in_threads(lambda rows: rows[pc.sort_indices(sequences.take(rows))], groups)]
    )


def lengths_of(sequences: pa.Array) -> np.ndarray:
    return pc.binary_length(sequences).to_numpy().astype(np.int16)


def _weights_in(graph: FlashBackGraph, sequences: pa.Array) -> np.ndarray:
    """Each sequence's weight in the graph; 0 if it is not there."""
    known, weights = graph.sequences, graph.weights
    if len(sequences) < graph.size // 10:  # hashing is the slow part, so hash the shorter list first
        rows = np.flatnonzero(pc.is_in(known, sequences))
        known, weights = known.take(rows), weights[rows]
    return np.append(weights, 0)[pc.index_in(sequences, known).fill_null(-1).to_numpy()]
