"""Why two samples hold the same clones: a mixture model, fitted to many pairs of samples at once.

A shared clone has five explanations. It is public, and both donors made it, with a chance that grows with
its pgen. It strayed from either sample to the other, where its count is geometric about a small share of
what its frequency would give. Or the samples are kin, and either one's clone is in the other at about the
same frequency. Each explanation pays for the clones that it predicts and that are not shared, which is
what tells the direction: every large clone of a source turns up in the sample that it contaminates.

Small clones may be shared at a lower rate than large ones, as a count of one overstates a frequency.
Arrays lead with the direction: in direction d, side d of a pair is the source.
"""

from dataclasses import dataclass, fields
from typing import Self

import numpy as np

TINY = 1e-300
BOTH_WAYS = np.ones((2, 1), bool)


@dataclass(frozen=True)
class SharedClones:
    pair: np.ndarray  # (shared,) ascending
    publicness: np.ndarray
    found: np.ndarray  # (2, shared) the count in the receiving sample
    at_parity: np.ndarray  # (2, shared) the count there, were it as frequent as in the source
    large: np.ndarray  # (2, shared) whether it is a large clone of the source
    weight: (
        np.ndarray
    )  # (2, shared) the source's relative size, over the chance of that count in a real clone


@dataclass(frozen=True)
class SamplePairs:
    """The clones that each pair could have shared, by size class."""

    publicness: np.ndarray  # (pairs,) summed over them
    per_molecule: np.ndarray  # (2, pairs) the receiving sample's
    reads: np.ndarray  # (2, pairs) the source's
    clones: np.ndarray  # (2, classes, pairs) in the source
    at_parity: np.ndarray  # (2, classes, pairs)
    large: np.ndarray  # (2, classes, pairs)


@dataclass(frozen=True)
class Sharing:
    shared: SharedClones
    pairs: SamplePairs

    def __len__(self) -> int:
        return len(self.pairs.publicness)

    def only(self, pairs: np.ndarray) -> tuple[Self, np.ndarray]:
        """These pairs, in ascending order; and which of the shared clones are theirs."""
        places = np.full(len(self), -1)
        places[pairs] = np.arange(len(pairs))
        rows = np.flatnonzero(places[self.shared.pair] >= 0)
        shared = {each.name: getattr(self.shared, each.name)[..., rows] for each in fields(self.shared)}
        kept = (getattr(self.pairs, each.name)[..., pairs] for each in fields(self.pairs))
        return type(self)(SharedClones(**shared | {"pair": places[shared["pair"]]}), SamplePairs(*kept)), rows

    def total(self, values: np.ndarray) -> np.ndarray:
        """Sums over each pair's shared clones, along the last axis."""
        return np.add.reduceat(values, np.searchsorted(self.shared.pair, np.arange(len(self))), axis=-1)


@dataclass(frozen=True)
class Explained:
    log_likelihood: np.ndarray  # (pairs,)
    strayed: np.ndarray  # (2, shared) probabilities
    kin: np.ndarray  # (shared,)
    leak: np.ndarray  # (2, pairs) large clones' frequency in the receiver, over that in the source


def as_public(sharing: Sharing) -> np.ndarray:
    """Each pair's log-likelihood if all that it shares is public."""
    number = sharing.total(np.ones(len(sharing.shared.pair)))
    return sharing.total(np.log(sharing.shared.publicness)) + number * (
        np.log(number / sharing.pairs.publicness) - 1
    )


def explain_sharing(
    sharing: Sharing, iterations: int, *, directions: np.ndarray = BOTH_WAYS, kin: bool = True
) -> Explained:
    """Expectation-maximisation, with straying in these `directions` only, and with or without kinship."""
    shared, pairs, size = sharing.shared, sharing.pairs, len(sharing)
    # Rates are flat arrays, indexed by direction, small or large, and pair. Kinship has no direction.
    side = np.arange(2)[:, None]
    seen_at = (2 * side + shared.large) * size + shared.pair
    possible_at = (2 * side[:, None] + pairs.large) * size + np.arange(size)
    kin_seen_at, kin_possible_at = seen_at % (2 * size), possible_at % (2 * size)

    def summed(at: np.ndarray, values: np.ndarray, length: int) -> np.ndarray:
        return np.bincount(at.ravel(), values.ravel(), length * size)

    number = sharing.total(np.ones(len(shared.pair)))
    start = number / 4 / ((pairs.clones * pairs.at_parity).sum(axis=1) + TINY)
    leak = np.repeat(np.minimum(start, 0.1) * directions, 2, axis=0).ravel()
    kinship, public = (
        np.tile(kin * number / 4 / pairs.clones.sum(axis=(0, 1)), 2),
        number / 2 / pairs.publicness,
    )
    lump = (1.1 + pairs.per_molecule) / 2  # the count that one stray gives: more than 1 if it was amplified

    molecule = pairs.per_molecule[:, shared.pair]
    as_kin = shared.weight * _geometric(shared.found, shared.at_parity + molecule)
    as_kin *= shared.at_parity / (shared.at_parity + molecule)
    detectable = pairs.at_parity / (pairs.at_parity + pairs.per_molecule[:, None])
    for iteration in range(iterations + 1):
        expected, lumps = leak[seen_at] * shared.at_parity, lump[:, shared.pair]
        mean, odds = expected + lumps, expected / lumps
        strayed = shared.weight * odds * _geometric(shared.found, mean)
        related = kinship[kin_seen_at] * (1 + odds) * as_kin
        common = public[shared.pair] * shared.publicness
        total = common + strayed.sum(axis=0) + related.sum(axis=0) + TINY
        strayed, related = strayed / total, related / total
        stray_odds = leak[possible_at] * pairs.at_parity / lump[:, None]
        kin_odds = kinship[kin_possible_at] * detectable
        if iteration == iterations:
            break
        pull = 1 + expected * (shared.found - mean) / (mean * (mean - 1))
        chances = summed(possible_at, pairs.clones * stray_odds / (1 + stray_odds), 4)
        leak = _rates(summed(seen_at, strayed * np.maximum(pull, 0), 4), chances / (leak + TINY), size)
        chances = summed(kin_possible_at, pairs.clones * kin_odds / (1 + kin_odds), 2)
        kinship = _rates(summed(kin_seen_at, related, 2), chances / (kinship + TINY), size)
        public = sharing.total(common / total) / pairs.publicness
        told = strayed / mean**2
        lump = sharing.total(told * (shared.found - expected)) / (sharing.total(told) + TINY)
        lump = np.clip(lump, 1.01, 2 * pairs.per_molecule)
    unshared = (pairs.clones * (np.log1p(stray_odds) + np.log1p(kin_odds))).sum(axis=(0, 1))
    likelihood = sharing.total(np.log(total)) - unshared - public * pairs.publicness
    return Explained(likelihood, strayed, related.sum(axis=0), leak.reshape(2, 2, size)[:, 1])


def _rates(events: np.ndarray, chances: np.ndarray, pairs: int) -> np.ndarray:
    """The rates of small and large clones, or their joint rate where the small would have the higher."""
    events, chances = events.reshape(-1, 2, pairs), chances.reshape(-1, 2, pairs) + TINY
    own, joint = events / chances, events.sum(axis=1, keepdims=True) / chances.sum(axis=1, keepdims=True)
    return np.where(own[:, :1] > own[:, 1:], joint, own).ravel()


def _geometric(counts: np.ndarray, mean: np.ndarray) -> np.ndarray:
    """The chance of each count, from 1."""
    return np.exp((counts - 1) * np.log(np.maximum(1 - 1 / mean, 1e-12))) / mean
