"""Which clones of one sample are misread copies of larger ones.

A clone with larger neighbours has up to four explanations, each with an intensity: how many clones of its
sequence and count that cause is expected to leave in the sample.

- Misreading. The count is geometric about the sum, over its neighbours, of their counts times the rate of
  that edit. Unlike a Poisson count, this allows for sites that are misread more often than others.
- A PCR jackpot: one early error, amplified to at most what one molecule gives.
- Recombination: a real clone, likelier with its pgen, whatever the size of its neighbours.
- In B cells, hypermutation: a real relative, at a rate fitted for each size of parent.

Expectation-maximisation fits each cause's rate: the clones that it explains, over the chances it had.
"""

from dataclasses import dataclass, replace
from functools import cache
from typing import Self

import numpy as np

from screenroom.core.readers.repertoires.translation import GENETIC_CODE
from screenroom.core.repertoire.artefacts.clones import (
    CLASS_STARTS,
    CloneSizes,
    CountedClones,
    Publicness,
    panel,
    size_class,
)
from screenroom.core.repertoire.artefacts.neighbours import (
    DELETION,
    EDITS,
    INSERTION,
    SUBSTITUTION,
    TWO_SUBSTITUTIONS,
    Neighbours,
)
from screenroom.core.repertoire.models.coding import Coded

ITERATIONS = 12
STRETCHES = 6  # of a sequence, each with a rate of its own
EVEN = 5.0  # imagined errors that pull each stretch, and each kind of substitution, to the common rate
DECOYS = 1500
FIRST_RATE = 1e-4
TINY = 1e-300


@dataclass(frozen=True)
class Errors:
    """Arrays have an entry for each clone."""

    probability: np.ndarray
    parent: np.ndarray  # the neighbour that explains most of it; −1 without one
    edit: np.ndarray
    expected: np.ndarray  # its count, if it is an error
    rate: float  # substitutions per base

    @classmethod
    def none(cls, size: int) -> Self:
        return cls(np.zeros(size), np.full(size, -1, np.int32), np.zeros(size, np.int8), np.zeros(size), 0.0)


def roots(size: int, near: Neighbours) -> np.ndarray:
    """Which clones have no larger neighbour, and so are taken to be real."""
    return np.bincount(near.child, minlength=size) == 0


def fit_errors(clones: CountedClones, near: Neighbours, public: Publicness, *, lineages: bool) -> Errors:
    """Each clone's probability of being an error. With `lineages`, relatives may be hypermutated."""
    size, found = len(clones), Errors.none(len(clones))
    paired = np.union1d(near.child, near.parent[clones.counts[near.child] == clones.counts[near.parent]])
    publicness = np.zeros(size)
    publicness[paired] = public(clones.coded.take(paired))
    near = _break_ties(near, clones.counts, publicness)

    fit = _Fit(clones, near, public, publicness, lineages)
    for _ in range(ITERATIONS):
        fit.maximise(*fit.explain())
    shares, misread, jackpot, _, _ = fit.explain()

    # Of two neighbours of one size, either may be the error: pgen shares the blame.
    tied = clones.counts[near.child] == clones.counts[near.parent]
    theirs = np.where(tied, publicness[near.child] / (publicness[near.child] + publicness[near.parent]), 0)
    blame = shares * (misread + jackpot)[fit.of_pair]
    probability = np.bincount(near.child, blame * (1 - theirs), size)
    probability = np.maximum(probability, np.minimum(np.bincount(near.parent, blame * theirs, size), 0.499))
    by_share = np.argsort(shares, kind="stable")  # so that the best parent is written last
    found.parent[near.child[by_share]] = near.parent[by_share]
    found.edit[near.child[by_share]] = near.edit[by_share]
    found.expected[fit.children] = fit.expected
    return replace(found, probability=np.minimum(probability, 1), rate=fit.rate)


def _break_ties(near: Neighbours, counts: np.ndarray, publicness: np.ndarray) -> Neighbours:
    turn = (counts[near.child] == counts[near.parent]) & (publicness[near.child] > publicness[near.parent])
    return replace(
        near,
        child=np.where(turn, near.parent, near.child),
        parent=np.where(turn, near.child, near.parent),
        edit=np.where(turn & (near.edit >= DELETION), DELETION + INSERTION - near.edit, near.edit),
    )


class _Fit:
    def __init__(
        self,
        clones: CountedClones,
        near: Neighbours,
        public: Publicness,
        publicness: np.ndarray,
        lineages: bool,
    ) -> None:
        coded, counts, letters = clones.coded, clones.counts, len(clones.letters)
        self.lineages, self.edit, self.parent_counts = lineages, near.edit, counts[near.parent]
        self.children, self.of_pair = np.unique(near.child, return_inverse=True)
        self.counts, real = counts[self.children], np.flatnonzero(roots(len(clones), near))
        sizes = CloneSizes(counts[real])

        # A site is a letter, what it is misread as, and a stretch. Indels use none.
        self.prior = _substitution_prior(clones.letters)
        lengths = coded.lengths[near.child]
        self.sites = [
            (coded.codes[coded.offsets[near.parent] + at].astype(np.intp) * letters
             + coded.codes[coded.offsets[near.child] + at]) * STRETCHES + at * STRETCHES // lengths
            for at in (near.first, near.last)
        ]  # fmt: skip
        self.single, self.double = (np.flatnonzero(near.edit == each) for each in range(DELETION))
        rows, self.panel_weights = panel(len(clones))
        self.panel_counts, self.panel_letters = counts[rows], _letters_by_stretch(coded.take(rows), letters)
        self.panel_lengths = coded.lengths[rows]

        nearest = np.full(len(self.children), len(EDITS))
        np.minimum.at(nearest, self.of_pair, near.edit)
        self.nearest, self.size_chance = nearest, sizes.chance(self.counts)
        rows, weights = panel(len(real))
        room = weights * sizes.below(counts[real[rows]])  # a neighbour is a child only if it is smaller
        around = _publicness_around(coded.take(real[rows]), room, public, letters, np.unique(near.edit))
        self.recombined = publicness[self.children] / around[nearest] * self.size_chance
        self.jackpot_sizes = _jackpot_sizes(self.counts, sizes.per_molecule)

        self.rate, self.indel_rates, self.clumping = FIRST_RATE, np.full(2, FIRST_RATE / 10), 1.0
        self.spectrum, self.profile = self.prior, np.ones(STRETCHES)
        self.jackpots, self.most_rate = 0.0 if lineages else 0.05, 0.2
        self.real_neighbours = np.bincount(nearest, minlength=len(EDITS)) / 2 + 1
        self.family = np.zeros(len(self.children), np.intp)
        self.mutants = self.mutant_chance = np.zeros(1)
        if lineages:
            self._allow_lineages(clones, near, real)

    def _allow_lineages(self, clones: CountedClones, near: Neighbours, real: np.ndarray) -> None:
        """Selection keeps hypermutation off the conserved ends, so changes there measure the error rate."""
        lengths, bases = clones.coded.lengths[near.child], len(clones.letters) == 4
        # Of each conserved codon, the first two bases: a change in either changes the residue.
        ends = np.isin(near.first, (0, 1) if bases else 0) | np.isin(
            lengths - near.first, (2, 3) if bases else 1
        )
        hits = ends & (near.edit == SUBSTITUTION) & (self.counts[self.of_pair] <= 1 + self.parent_counts / 50)
        hits &= np.isin(near.parent, real)
        chances = clones.counts[real].sum() * (4 if bases else 2 * self.prior.sum(axis=1).mean())
        self.rate = self.most_rate = self.counts[self.of_pair][hits].sum() / chances
        largest = np.zeros(len(self.children))
        np.maximum.at(largest, self.of_pair, self.parent_counts * (near.edit == self.nearest[self.of_pair]))
        self.family = size_class(largest) * len(EDITS) + self.nearest
        length, others = clones.coded.lengths.mean(), len(clones.letters) - 1
        sites = np.array([length * others, (length * others) ** 2 / 2, np.inf, np.inf])
        parents = np.bincount(size_class(clones.counts), minlength=len(CLASS_STARTS))
        self.mutant_chance = self.size_chance / np.outer(parents, sites).ravel()[self.family]
        self.mutants = np.bincount(self.family) / 2

    def explain(self) -> tuple[np.ndarray, ...]:
        """Each pair's share of its child's expected count; then each cause's probability for each child."""
        site_rates = (self.rate * self.spectrum[:, :, None] * self.profile).ravel()
        rates = np.array([0, 0, *self.indel_rates / (1, len(self.prior))])[self.edit]
        rates[self.single] = site_rates[self.sites[0][self.single]]
        first, last = (site_rates[each[self.double]] for each in self.sites)
        rates[self.double] = self.clumping * first * last
        parts = self.parent_counts * rates + TINY
        expected = self.expected = np.bincount(self.of_pair, parts)
        causes = np.stack(
            [
                np.exp(-self.counts * np.log1p(1 / expected)) / (1 + expected),
                self.jackpots * expected / (1 + self.jackpots * expected) * self.jackpot_sizes,
                self.real_neighbours[self.nearest] * self.recombined + TINY,
                self.mutants[self.family] * self.mutant_chance,
            ]
        )
        return parts / expected[self.of_pair], *causes / causes.sum(axis=0)

    def maximise(
        self,
        shares: np.ndarray,
        misread: np.ndarray,
        jackpot: np.ndarray,
        real: np.ndarray,
        mutant: np.ndarray,
    ) -> None:
        self.real_neighbours = np.bincount(self.nearest, real, len(EDITS)) + 1
        self.mutants = np.bincount(self.family, mutant)
        # A geometric count tells less the larger its mean: Σ (count − mean) / (1 + mean) = 0 at the optimum.
        per_read, letters = self.rate * self.prior[self.prior > 0].mean(), len(self.prior)
        errors = shares * (misread * self.counts)[self.of_pair]
        reads = self.panel_weights * self.panel_counts
        told = reads / (1 + self.panel_counts * per_read)
        seen = np.bincount(
            self.sites[0][self.single],
            errors[self.single] / (1 + self.parent_counts[self.single] * per_read),
            self.prior.size * STRETCHES,
        ).reshape(letters, letters, STRETCHES)
        chances = (told @ self.panel_letters).reshape(letters, 1, STRETCHES) * self.prior[:, :, None]
        self.rate = min(seen.sum() / chances.sum(), self.most_rate)
        if not self.lineages:  # whose hot spots would pass for the sequencer's
            even = self.rate * chances
            factors = (seen.sum(axis=2) + EVEN) / ((even * self.profile).sum(axis=2) + EVEN)
            self.spectrum = self.prior * factors
            self.profile = (seen.sum(axis=(0, 1)) + EVEN) / (
                (even * factors[:, :, None]).sum(axis=(0, 1)) + EVEN
            )
            sites = seen.sum() + TINY
            self.jackpots = (jackpot.sum() + 0.05) / (sites + 1)
        by_edit = np.bincount(self.edit, errors, len(EDITS))
        self.indel_rates = by_edit[DELETION:] / (reads @ self.panel_lengths)
        if not self.lineages:
            self.clumping = (by_edit[TWO_SUBSTITUTIONS] + 1) / (
                reads @ (self.rate * self.panel_lengths) ** 2 / 2 + 1
            )


@cache
def _substitution_prior(letters: str) -> np.ndarray:
    """How often each letter is misread as each other, at a rate of 1 a base."""
    if len(letters) == 4:
        return (1 - np.eye(4)) / 3
    ways = np.zeros((len(letters), len(letters)))
    for codon, residue in GENETIC_CODE.items():
        for other, misread in GENETIC_CODE.items():
            if "*" not in (residue, misread) and sum(a != b for a, b in zip(codon, other, strict=True)) == 1:
                codons = list(GENETIC_CODE.values()).count(residue)
                ways[letters.index(residue), letters.index(misread)] += 1 / 3 / codons
    return (ways + 0.001) * (1 - np.eye(len(letters)))  # two bases of a codon are seldom misread at once


def _letters_by_stretch(coded: Coded, letters: int) -> np.ndarray:
    """(sequences, letters × stretches): how many of each letter lie in each stretch."""
    row = np.repeat(np.arange(len(coded)), coded.lengths)
    stretch = (np.arange(len(row)) - coded.offsets[row]) * STRETCHES // coded.lengths[row]
    cells = (row * letters + coded.codes) * STRETCHES + stretch
    return (
        np.bincount(cells, minlength=len(coded) * letters * STRETCHES).reshape(len(coded), -1).astype(float)
    )


def _jackpot_sizes(counts: np.ndarray, per_molecule: float) -> np.ndarray:
    """The chance of each count: Luria and Delbrück's inverse square, cut off about one molecule's yield."""

    def weight(sizes: np.ndarray) -> np.ndarray:
        return (sizes > 1) * np.exp(-sizes / (2 * per_molecule)) / sizes**2

    return weight(counts) / weight(np.arange(1.0, 1000)).sum()


def _publicness_around(
    parents: Coded, weights: np.ndarray, public: Publicness, letters: int, edits: np.ndarray
) -> np.ndarray:
    """For each edit, the weighted sum of publicness over all the parents' possible neighbours.

    It is estimated from decoys: random edits, mostly of the public parents that dominate the sum.
    """
    rng, own = np.random.default_rng(0), public(parents)
    mass = weights * own
    chosen = rng.choice(len(parents), DECOYS, p=mass / mass.sum())
    drawn, totals = parents.take(chosen), np.ones(len(EDITS))
    lengths = drawn.lengths
    for edit in edits:
        at, again = drawn.offsets[:-1] + rng.integers(lengths, size=(2, DECOYS))
        codes, offsets, sites = drawn.codes.copy(), drawn.offsets, lengths * (letters - 1.0)
        if edit == DELETION:
            long = lengths > 1
            codes, offsets, sites = np.delete(codes, at[long]), offsets - np.r_[0, np.cumsum(long)], lengths
        elif edit == INSERTION:
            codes = np.insert(codes, at, rng.integers(letters, size=DECOYS))
            offsets, sites = offsets + np.arange(DECOYS + 1), lengths * letters
        else:
            for place in (at, again)[: edit + 1]:
                codes[place] = (drawn.codes[place] + rng.integers(1, letters, DECOYS)) % letters
            sites = sites ** (edit + 1) / (edit + 1)
        totals[edit] = mass.sum() * (sites * public(Coded(codes, offsets)) / own[chosen]).mean()
    return totals
