"""Each guide's share of a well's cells, which effects are measured against."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from screenroom.core.guides.model.pool import owners
from screenroom.core.guides.model.priors import TrustBounds


@dataclass(frozen=True)
class CellShares:
    """(wells, guides or genes) tables: of the listed reads, and of the cells as far as they are known."""

    listed: sparse.csr_array
    most: sparse.csr_array
    least: sparse.csr_array

    @property
    def expected(self) -> sparse.csr_array:
        return (self.most + self.least) / 2

    def of_wells(self, chosen: np.ndarray) -> "CellShares":
        return CellShares(self.listed[chosen], self.most[chosen], self.least[chosen])

    def summed(self, members: sparse.csr_array) -> "CellShares":
        """By the groups of `members`, (guides, groups)."""
        return CellShares(self.listed @ members, self.most @ members, self.least @ members)


def cell_shares(listed: sparse.csr_array, unlisted: np.ndarray, bounds: TrustBounds) -> CellShares:
    """From the `listed` guides' shares, which sum to 1 in a well, and each well's `unlisted` share."""
    well = owners(listed.indptr)
    most, least = (
        sparse.csr_array(
            (trust.of_shares(well, listed.data, unlisted)[0], listed.indices, listed.indptr), listed.shape
        )
        for trust in bounds
    )
    return CellShares(listed, most, least)
