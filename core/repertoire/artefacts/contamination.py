"""For each ordered pair of samples, the reads that strayed from one to the other."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from screenroom.core.engine.parallel import in_threads, spread
from screenroom.core.repertoire.artefacts.blanks import MOST_LOST, MOST_LOST_TO_BLANK, drawn_from_source
from screenroom.core.repertoire.artefacts.clones import (
    CloneSizes,
    CountedClones,
    Publicness,
    panel,
    size_class,
)
from screenroom.core.repertoire.artefacts.sharing import (
    Explained,
    SamplePairs,
    SharedClones,
    Sharing,
    as_public,
    explain_sharing,
)

FIRST_LOOK, ITERATIONS = 3, 25
WORTH_FITTING = 3.0  # nats gained at the first look over sharing only public clones
BEYOND_PUBLIC = 15.0  # nats by which a pair that is called related must beat that
KIN_SHARE = 0.2  # of the clones that are not public, from which a pair is related
FEWEST_KIN = 4  # clones that make it related, if they hold more reads than the strays do
TOO_MUCH, TOO_MUCH_BOTH_WAYS = 0.5, 0.1  # leaks that only one donor's samples show
MOST_GAINED = 2  # stray reads, as a multiple of all that their source has
IN_BLANK = 0.99  # the probability that a clone of a blank strayed from the sample that it is traced to
SHALLOW = 4  # times fewer reads
MOST_SPILT = 0.1  # of a shallow source's clones, in a leak before amplification
PATCHY = 0.7  # of the clones that as many single reads would bring, under which strays were amplified
LARGEST, ALIKE = 20, 0.15  # so many of a sample's clones, and the likeness from which it may be related
CLOSE = 0.03  # of the reads of both are shared, in a related pair that ties others together
SIGNIFICANT, CLEAR = 0.05, 0.003  # p-values
PIECE = 20_000  # shared clones fitted together


@dataclass(frozen=True)
class Contamination:
    """`pairs` has source and sample (as positions), share, p and related.

    `strays` has a row for each clone that may have strayed: sample, clone, source and probability.
    """

    pairs: pd.DataFrame
    strays: pd.DataFrame

    @classmethod
    def none(cls) -> Self:
        places = dict.fromkeys(("source", "sample"), np.zeros(0, int))
        pairs = pd.DataFrame(places).assign(share=0.0, p=1.0, related=False)
        return cls(pairs, pd.DataFrame(places).assign(clone=0, probability=0.0))


def fit_contamination(samples: Sequence[CountedClones], public: Publicness) -> Contamination:
    """Pairs that share no clone are left out."""
    sharing, sides, clones = _find_shared(samples, public)
    if not len(sharing):
        return Contamination.none()
    ends = np.cumsum(sharing.total(np.ones(len(sharing.shared.pair), int))) // PIECE
    groups = np.split(np.arange(len(sharing)), np.flatnonzero(np.diff(ends)) + 1)
    fitted = spread(_fit_pairs, (sharing.only(each)[0] for each in groups), step="Comparing samples")
    strayed, p, related = (np.concatenate(each, axis=-1) for each in zip(*fitted, strict=True))

    # A leak that fills a nearly empty sample looks like kinship, so there kinship is ruled out.
    drawn, blank_p = drawn_from_source(sharing, sides[::-1], np.array([len(each) for each in samples]))
    if len(chosen := np.flatnonzero((drawn & (p >= CLEAR**2)).any(axis=0))):
        filled, rows = sharing.only(chosen)
        leak = explain_sharing(filled, ITERATIONS, directions=drawn[:, chosen], kin=False)
        strayed[:, rows], related[chosen] = leak.strayed, False
        p[:, chosen] = np.where(drawn[:, chosen], _ratio_test(leak.log_likelihood - as_public(filled)), 1)
    if len(samples[0].letters) == 4:  # as amino acids, a real sample may find most of its clones in a cohort
        blank, pair = blank_p < CLEAR, sharing.shared.pair
        either = blank[0] | blank[1]
        strayed = np.where(either[pair], IN_BLANK * blank[:, pair] * (sharing.shared.weight > 0), strayed)
        p, related = np.where(either, blank_p, p), related & ~either

    found, reads = sharing.shared.found, np.array([each.counts.sum() for each in samples])[sides[::-1]]
    share = sharing.total(strayed * found) / reads
    # Tracing a clone to one sample hides it from the other pairs, so three of one donor can pass for leaks.
    likeness = _likeness(samples)[sides, sides[::-1]].max(axis=0)
    leaking = p.min(axis=0) < SIGNIFICANT
    related |= leaking & (likeness > np.maximum(ALIKE, 3 * share.max(axis=0)))
    stray_clones = sharing.total(strayed)
    for side, at in np.argwhere((SHALLOW * reads[::-1] < reads) & (p < SIGNIFICANT)):
        source = samples[sides[side, at]]
        related[at] |= _is_biopsy(source, stray_clones[side, at], share[side, at] * reads[side, at])
    donor = np.arange(len(samples))
    for first, second in sides[:, related & (sharing.total(found) > CLOSE * reads).all(axis=0)].T:
        donor[donor == donor[first]] = donor[second]
    related |= leaking & (donor[sides[0]] == donor[sides[1]])
    pairs = {
        "source": sides,
        "sample": sides[::-1],
        "share": share,
        "p": p,
        "related": np.stack([related, related]),
    }
    direction, row = np.nonzero(strayed > 1e-3)
    pair = sharing.shared.pair[row]
    strays = {
        "sample": sides[1 - direction, pair],
        "clone": clones[1 - direction, row],
        "source": sides[direction, pair],
        "probability": strayed[direction, row],
    }
    return Contamination(
        pd.DataFrame({name: each.ravel() for name, each in pairs.items()}), pd.DataFrame(strays)
    )


def _fit_pairs(every: Sharing) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each shared clone's probability of having strayed, each direction's p, and which pairs are related."""
    strayed, p, related = (
        np.zeros(every.shared.found.shape),
        np.ones((2, len(every))),
        np.zeros(len(every), bool),
    )
    gain = explain_sharing(every, FIRST_LOOK).log_likelihood - as_public(every)
    chosen = np.flatnonzero(gain > WORTH_FITTING)
    if not len(chosen):
        return strayed, p, related
    sharing, rows = every.only(chosen)
    full = explain_sharing(sharing, ITERATIONS)
    one_way = [
        explain_sharing(sharing, ITERATIONS, directions=each[:, None]) for each in ~np.eye(2, dtype=bool)
    ]
    no_kin = explain_sharing(sharing, ITERATIONS, kin=False)
    tests = _ratio_test(full.log_likelihood - np.array([each.log_likelihood for each in (*one_way, no_kin)]))
    one_donor = _one_donor(sharing, full, no_kin, tests)
    related[chosen] = one_donor & (full.log_likelihood - as_public(sharing) > BEYOND_PUBLIC)
    strayed[:, rows], p[:, chosen] = full.strayed, np.where(one_donor, 1, tests[:2])
    return strayed, p, related


def _one_donor(sharing: Sharing, full: Explained, no_kin: Explained, tests: np.ndarray) -> np.ndarray:
    """Which pairs share clones as no leak would. `tests` has the p of each direction, and of kinship."""
    found, reads = sharing.shared.found, sharing.pairs.reads
    private, stray_reads = full.kin + full.strayed.sum(axis=0), sharing.total(full.strayed * found)
    one_way = (tests[:2] < CLEAR**2) & (tests[1::-1] > CLEAR)
    has_direction = (one_way & (2 * stray_reads > sharing.total(private * found))).any(axis=0)
    # Among three samples of a donor, small clones pass for strays each way; the large ones do not.
    kin_clones, kin_reads = sharing.total(full.kin), sharing.total(full.kin * found).sum(axis=0)
    kin = (kin_clones >= FEWEST_KIN) & (kin_reads > stray_reads.sum(axis=0))
    kin = (kin | (kin_clones > KIN_SHARE * sharing.total(private))) & ((tests[2] < CLEAR) | ~has_direction)
    for leak in (full.leak, np.where(tests[2] > CLEAR, no_kin.leak, 0)):
        kin |= (leak.max(axis=0) > TOO_MUCH) | (leak.min(axis=0) > TOO_MUCH_BOTH_WAYS)
    # A shallow sample's clones all turn up in a deep one of its donor, as if they had strayed there.
    doubtful = (SHALLOW * reads < reads[::-1]) & (2 * stray_reads < sharing.total(found))
    return kin | (stray_reads > np.where(doubtful, MOST_LOST, MOST_GAINED) * reads).any(axis=0)


def _likeness(samples: Sequence[CountedClones]) -> np.ndarray:
    """(samples, samples): for the first one's largest clones, the median of the lower of their two
    frequencies over the higher. A leak gives its share, and one donor's samples come near to 1.
    """
    tops = [each.fingerprints[:LARGEST] for each in samples]
    wanted = pd.Index(np.unique(np.concatenate(tops)))
    frequencies = np.zeros((len(samples), len(wanted) + 1))  # other clones land on the spare last place
    for row, each in zip(frequencies, samples, strict=True):
        row[wanted.get_indexer(each.fingerprints)] = each.counts / each.counts.sum()
    likeness = []
    for at, top in enumerate(tops):
        ratios = (found := frequencies[:, wanted.get_indexer(top)]) / found[at]
        likeness.append(np.median(np.minimum(ratios, 1 / np.maximum(ratios, 1)), axis=1))
    return np.array(likeness)


def _is_biopsy(source: CountedClones, stray_clones: float, stray_reads: float) -> bool:
    """Whether a shallow source's clones in a deep sample are too patchy to be stray reads, and too many to
    be stray molecules. So are a small biopsy's in its donor's blood.
    """
    as_reads = -np.expm1(-stray_reads * source.counts / source.counts.sum()).sum()
    return MOST_SPILT * len(source) < stray_clones < PATCHY * as_reads


def _ratio_test(gain: np.ndarray) -> np.ndarray:
    """The p of a gain in log-likelihood. A direction has three parameters: two rates and a stray's size."""
    return chdtrc(3, 2 * np.maximum(gain, 0))


def _find_shared(
    samples: Sequence[CountedClones], public: Publicness
) -> tuple[Sharing, np.ndarray, np.ndarray]:
    """The model's input; the two samples of each pair; and each shared clone's place in the two."""
    sizes = np.array([len(each) for each in samples])
    starts, owner = np.cumsum(sizes) - sizes, np.repeat(np.arange(len(samples)), sizes)
    counts = np.concatenate([each.counts for each in samples])
    reads = np.bincount(owner, counts)
    entries, may_be_source = _link(
        np.concatenate([each.fingerprints for each in samples]), counts, reads[owner]
    )
    codes = owner[entries[0]] * len(samples) + owner[entries[1]]
    order = np.argsort(codes, kind="stable")
    entries, (distinct, pair) = entries[:, order], np.unique(codes[order], return_inverse=True)
    sides, classes = np.stack(np.divmod(distinct, len(samples))), size_class(counts)
    scored = np.zeros(len(counts), bool)
    scored[np.where(may_be_source[entries[0]], entries[0], entries[1])] = True

    def describe(at: int) -> tuple[np.ndarray, np.ndarray, float, float]:
        sample, own = samples[at], slice(starts[at], starts[at] + sizes[at])
        publicness, rows = np.zeros(len(sample)), np.flatnonzero(scored[own])
        publicness[rows] = public(sample.coded.take(rows))
        # The clones that are shared hold much of the sum, so only the rest of it is estimated.
        rest = np.flatnonzero(may_be_source[own] & ~scored[own])
        some, weights = panel(len(rest))
        total = publicness.sum() + weights @ public(sample.coded.take(rest[some]))
        real = CloneSizes(sample.counts)
        return publicness, real.chance(sample.counts), total, real.per_molecule

    described = list(zip(*in_threads(describe, range(len(samples))), strict=True))
    (publicness, chance), (totals, per_molecule) = (
        map(np.concatenate, described[:2]),
        map(np.array, described[2:]),
    )
    cells, shape = owner * (classes.max() + 1) + classes, (len(samples), classes.max() + 1)
    # However few reads a clone has, it was a whole molecule.
    amounts = np.maximum(counts, per_molecule[owner])
    clones, class_reads = (
        np.bincount(cells, may_be_source * each, np.prod(shape)).reshape(shape) for each in (1, amounts)
    )
    large = np.arange(shape[1]) > size_class(2 * per_molecule)[:, None]
    depth = reads[sides[::-1]] / reads[sides]
    shared = SharedClones(
        pair=pair,
        publicness=publicness[entries].max(axis=0),
        found=counts[entries[::-1]],
        at_parity=amounts[entries] * depth[:, pair],
        large=large[owner[entries], classes[entries]],
        weight=may_be_source[entries]
        * (sizes[sides] / sizes[sides].mean(axis=0))[:, pair]
        / chance[entries[::-1]],
    )
    pairs = SamplePairs(
        publicness=totals[sides].mean(axis=0),
        per_molecule=per_molecule[sides[::-1]],
        reads=reads[sides],
        clones=clones[sides].transpose(0, 2, 1),
        at_parity=(class_reads / np.maximum(clones, 1))[sides].transpose(0, 2, 1) * depth[:, None],
        large=large[sides].transpose(0, 2, 1),
    )
    return Sharing(shared, pairs), sides, entries - starts[owner[entries]]


def _link(fingerprints: np.ndarray, counts: np.ndarray, reads: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """(2, links) entries of one clone in two samples, in order; and which entries may be a source.

    A clone in three samples or more is traced only to those where it is most numerous or most frequent.
    Two samples that it strayed into are then not taken for kin, and the work grows only with the entries.
    """
    clone = pd.factorize(fingerprints)[0]
    holders = np.bincount(clone)[clone]
    entries = np.flatnonzero(holders > 1)
    clone = pd.factorize(clone[entries])[0]

    def leader(measure: np.ndarray) -> np.ndarray:
        return pd.Series(measure, entries).groupby(clone).idxmax().to_numpy(np.intp)[clone]

    by_count = leader(counts[entries])
    could_give = reads[entries] > MOST_LOST_TO_BLANK * reads[by_count]  # in a blank, every clone is frequent
    by_frequency = leader(could_give * counts[entries] / reads[entries])
    may_be_source = holders <= 2
    may_be_source[by_count] = may_be_source[by_frequency] = True
    others = entries != by_count
    again = others & (entries != by_frequency) & (by_frequency != by_count)
    links = [np.stack([by_count, entries])[:, others], np.stack([by_frequency, entries])[:, again]]
    return np.sort(np.concatenate(links, axis=1), axis=0), may_be_source
