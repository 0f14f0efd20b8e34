"""Pairs of sequences that one or two misread letters turn into each other, found in linear time."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd

from screenroom.core.repertoire.models.coding import LONGEST, Coded

SUBSTITUTION, TWO_SUBSTITUTIONS, DELETION, INSERTION = range(4)
EDITS = ("substitution", "two substitutions", "deletion", "insertion")
STRIPES = 6  # positions are dealt into stripes; sequences two letters apart differ in two at most
RIVALS = 4  # of the sequences that agree in the other stripes, so many of the largest are tried as parents
BLOCK = 32_768
SIEVE_BITS = 24

_WEIGHTS = np.random.default_rng(0).integers(2**64, size=LONGEST + 1, dtype=np.uint64)


@dataclass(frozen=True)
class Neighbours:
    """Arrays have an entry for each way in which a parent can be misread as a child."""

    child: np.ndarray
    parent: np.ndarray  # comes before its child in the list that was searched
    edit: np.ndarray  # what turns the parent into the child: an index into EDITS
    first: np.ndarray  # for substitutions, the first and last position at which they differ
    last: np.ndarray


def find_neighbours(coded: Coded, *, steps: int) -> Neighbours:
    """Pairs within `steps` substitutions or one indel, among distinct sequences listed largest first."""
    groups, found = coded.by_length(), [np.empty((5, 0), np.int32)]
    for length, (rows, letters) in groups.items():
        for child, parent, *where in _substitutions(letters, steps):
            found.append(np.stack([rows[child], rows[parent], *where], dtype=np.int32))
        if length - 1 not in groups:
            continue
        shorter_rows, shorter = groups[length - 1]
        for long, short in _deletions(letters, shorter):
            long, short = rows[long], shorter_rows[short]
            edit, nowhere = np.where(long < short, DELETION, INSERTION), np.zeros(len(long), int)
            pairs = [np.maximum(long, short), np.minimum(long, short), edit, nowhere, nowhere]
            found.append(np.stack(pairs, dtype=np.int32))
    return Neighbours(*np.concatenate(found, axis=1))


def hashes(letters: np.ndarray, positions: slice = slice(None)) -> np.ndarray:
    """For each row of a matrix, a random linear hash of these positions."""
    return np.einsum("ij,j->i", letters[:, positions], _WEIGHTS[: letters.shape[1]][positions])


def _substitutions(letters: np.ndarray, steps: int) -> Iterator[tuple[np.ndarray, ...]]:
    """Child, parent, edit, and first and last difference, among the rows of a matrix."""
    size, length = letters.shape
    if size < 2:
        return
    stripes = [hashes(letters, slice(at, None, STRIPES)) for at in range(STRIPES)]
    whole, bits = sum(stripes), np.uint64(size.bit_length())
    row, low = np.arange(size, dtype=np.uint64), (np.uint64(1) << bits) - np.uint64(1)
    candidates = []
    for ignored in combinations(stripes, steps):
        # With the row in the low bits, a plain sort groups equal hashes and keeps the largest first.
        keys = np.sort((whole - sum(ignored)) & ~low | row)
        later = np.flatnonzero((keys[1:] ^ keys[:-1]) <= low) + 1
        leader = np.maximum.accumulate(np.where(np.diff(later, prepend=-1) > 1, later - 1, 0))
        for _ in range(RIVALS):
            candidates.append((keys[later] & low) << bits | keys[leader] & low)
            more = later > leader + 1
            later, leader = later[more], leader[more] + 1
    pairs = np.sort(np.concatenate(candidates))
    pairs = pairs[np.diff(pairs, prepend=np.uint64(0)) > 0]
    for start in range(0, len(pairs), BLOCK):
        child, parent = (each.astype(np.intp) for each in np.divmod(pairs[start : start + BLOCK], low + 1))
        differs = letters[child] != letters[parent]
        apart = differs.sum(axis=1, dtype=np.uint16)
        near = apart <= steps
        differs = differs[near]
        last = length - 1 - differs[:, ::-1].argmax(axis=1)
        yield child[near], parent[near], apart[near] - 1, differs.argmax(axis=1), last


def _deletions(longer: np.ndarray, shorter: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Rows of `longer` and `shorter`, once for each position whose loss makes the one the other."""
    length, shift = shorter.shape[1], np.uint64(64 - SIEVE_BITS)
    wanted = hashes(shorter)
    known, sieve = pd.Index(wanted), np.zeros(1 << SIEVE_BITS, bool)
    sieve[wanted >> shift] = True
    for start in range(0, len(longer), BLOCK):
        block = longer[start : start + BLOCK]
        without, columns = hashes(block[:, 1:]), np.ascontiguousarray(block.T)
        for at in range(length + 1):
            if at:  # the gap moves on by one, which changes one letter
                without += (columns[at - 1].astype(np.uint64) - columns[at]) * _WEIGHTS[at - 1]
            passed = np.flatnonzero(sieve[(without >> shift).view(np.int64)])
            if len(passed):
                matches = known.get_indexer_for(without[passed])
                yield start + passed[matches >= 0], matches[matches >= 0]
