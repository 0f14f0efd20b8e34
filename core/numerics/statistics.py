"""Statistics that the three analyses share."""

import numpy as np
from numpy.typing import ArrayLike


def benjamini_hochberg(p: ArrayLike, *, tests: int | None = None) -> np.ndarray:
    """q-values. NaN is no test. `tests` is the size of the family, if its other members have p = 1."""
    values = np.asarray(p, dtype=float)
    tested = np.flatnonzero(~np.isnan(values))
    order = tested[np.argsort(values[tested])]
    scaled = values[order] * max(tests or 0, len(order)) / np.arange(1, len(order) + 1)
    q = np.full(values.shape, np.nan)
    q[order] = np.minimum(np.minimum.accumulate(scaled[::-1])[::-1], 1)
    return q
