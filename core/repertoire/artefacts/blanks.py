"""Which samples are blank or nearly empty wells, filled by the reads of far deeper ones.

Their clones are about as frequent as in the source, as one donor's are. But they are a draw from the
source's own reads: its small clones turn up as readily as its large ones, read for read, and those scatter
only by chance. A second sample of a donor seldom meets the first one's small clones again, and a second
tissue has the large ones out of proportion.
"""

from collections.abc import Callable

import numpy as np
from scipy.special import bdtrc

from screenroom.core.repertoire.artefacts.sharing import TINY, Sharing

MOST_LOST, MOST_LOST_TO_BLANK = 0.02, 0.05  # of the source's reads
EVEN = 2.0  # the factor within which small and large clones must turn up alike
MOST_SCATTER = 0.3  # squared coefficient of variation, beyond chance
FEWEST, FEWEST_IN_BLANK = 50, 3  # of the source's small clones that must turn up
AMPLIFIED = 2.0  # the mean count of those, from which they did not stray as single reads
BLANK = 0.8  # of a sample's clones are in deeper ones; the rest may be errors, or missing from their files
MOST_PUBLIC = 0.2  # of a real sample's clones, as bases


def drawn_from_source(
    sharing: Sharing, receivers: np.ndarray, sizes: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """For each direction of each pair: whether what the receiver shares is a small draw from the source's
    reads; and, if the receiver is a blank when all its sources are taken together, the p of that, or else 1.

    `receivers` (2, pairs) are places in `sizes`, the samples' numbers of clones.
    """
    found = sharing.shared.found * (sharing.shared.weight > 0)
    lost = sharing.total(found) / sharing.pairs.reads
    shallow = lost <= MOST_LOST_TO_BLANK

    def by_receiver(values: np.ndarray) -> np.ndarray:
        return np.bincount(receivers.ravel(), (values * shallow).ravel())[receivers]

    size = sizes[receivers]
    elsewhere = np.minimum(by_receiver(sharing.total((found > 0) * 1)), size).astype(int)
    empty = elsewhere >= BLANK * size
    drawn = _small_clones_drawn(sharing, found, np.asarray) >= np.where(empty, FEWEST_IN_BLANK, FEWEST)
    blank = empty & (_small_clones_drawn(sharing, found, by_receiver) >= FEWEST_IN_BLANK)
    # Clones that were amplified in a well that has clones of its own are likelier a small biopsy's.
    small = found * ~sharing.shared.large
    as_reads = sharing.total(small) < AMPLIFIED * sharing.total((small > 0) * 1)
    drawn &= np.where(empty, shallow, as_reads & (lost <= MOST_LOST))
    drawn &= sharing.pairs.reads > sharing.pairs.reads[::-1]
    return drawn, np.where(shallow & blank, bdtrc(elsewhere - 1, size, MOST_PUBLIC), 1)


def _small_clones_drawn(
    sharing: Sharing, found: np.ndarray, pooled: Callable[[np.ndarray], np.ndarray]
) -> np.ndarray:
    """How many of the source's small clones turn up; 0 if the `pooled` counts are not those of a draw."""
    shared, pairs = sharing.shared, sharing.pairs
    small, large = found * ~shared.large, found * shared.large
    offered = pairs.clones * pairs.at_parity
    rate = sharing.total(found) / (offered.sum(axis=1) + TINY)

    def seen(values: np.ndarray) -> np.ndarray:
        return pooled(sharing.total(values))

    def expected(values: np.ndarray) -> np.ndarray:
        return pooled(rate * (offered * values).sum(axis=1))

    lump = (seen(small**2) + 1) / (seen(small) + 1)  # a count's variance over its mean
    in_small, in_large = seen(small) + lump, seen(large) + lump
    uneven = np.log(in_small / (expected(~pairs.large) + lump) * (expected(pairs.large) + lump) / in_large)
    even = np.abs(uneven) < np.log(EVEN) + np.sqrt(lump / in_small + lump / in_large)

    squares = expected(rate[:, None] * pairs.at_parity * pairs.large) + 1e-9
    residual = seen(large * (large - 2 * rate[:, shared.pair] * shared.at_parity)) + squares
    beyond_chance = residual - lump * (expected(pairs.large) + 3 * np.sqrt(2 * squares + lump * in_large))
    return seen((small > 0) * 1) * (even & (beyond_chance < MOST_SCATTER * squares))
