"""What a well's reads alone say of its cells, given how far they are trusted."""

from dataclasses import dataclass, replace

import numpy as np

from screenroom.core.guides.model.pool import Pool


@dataclass(frozen=True)
class Trust:
    """The defaults are for when the data cannot tell, and claim less."""

    unguided: float = 0.0  # share of all cells that have no guide
    # Shares are raised to this. It is the part of their logs' variance that is real: 0.9 allows for
    # amplification that is uneven by about a quarter.
    power: float = 0.9
    unlisted: float = 1.0  # the part of the reads under the cut that is in cells

    def priors(self, pool: Pool) -> tuple[np.ndarray, np.ndarray]:
        """(entries,) chance of each listed guide, and (wells, 2) of an unlisted guide and of no guide."""
        well, rare = pool.entry_well, self.unlisted * pool.unlisted
        rare = (1 - self.unguided) * rare / (rare + 1 - pool.unlisted)
        evened = pool.share**self.power
        listed = evened / np.bincount(well, evened)[well] * (1 - self.unguided - rare)[well]
        return listed, np.column_stack([rare, np.full(len(rare), self.unguided)])

    def of_candidates(self, pool: Pool) -> np.ndarray:
        """The listed guides' chances, laid out as `pool.candidates()`."""
        return self.priors(pool)[0].astype(np.float32)[pool.candidates()[1]]


def with_unguided(pool: Pool, share: float) -> Pool:
    """With "no guide" as one more guide, the last of every well, so that models learn its look too."""
    if not share:
        return pool
    ends = pool.start[1:]
    return replace(
        pool,
        guides=(*pool.guides, ""),
        start=pool.start + np.arange(len(pool.start)),
        guide=np.insert(pool.guide, ends, len(pool.guides)),
        share=np.insert(pool.share * (1 - share), ends, share),
    )
