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
        return self.of_shares(pool.entry_well, pool.share, pool.unlisted)

    def of_shares(
        self, well: np.ndarray, share: np.ndarray, unlisted: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """`priors`, from each entry's `well` and listed `share`, and each well's `unlisted` share."""
        evened = ((1 - unlisted)[well] * share) ** self.power
        # Noise also pushes common guides under the cut, so those reads are evened out as one more guide.
        rare = self.unlisted * unlisted**self.power
        scale = (1 - self.unguided) / np.maximum(np.bincount(well, evened, len(rare)) + rare, 1e-300)
        listed, rare = evened * scale[well], rare * scale
        return listed, np.column_stack([rare, np.full(len(rare), self.unguided)])

    def of_candidates(self, pool: Pool) -> np.ndarray:
        """The listed guides' chances, laid out as `pool.candidates()`."""
        return self.priors(pool)[0].astype(np.float32)[pool.candidates()[1]]


TrustBounds = tuple[Trust, Trust]  # the most and the least trust in the listed shares that the data allow
UNKNOWN_TRUST = Trust(power=1, unlisted=0), Trust(power=1, unlisted=1)


def as_expected(pool: Pool, trust: Trust) -> Pool:
    """The pool that models learn from: with evened shares, and "no guide" as the last guide of every well."""
    evened, share = pool.share**trust.power, trust.unguided
    pool = replace(pool, share=evened / np.bincount(pool.entry_well, evened)[pool.entry_well])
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
