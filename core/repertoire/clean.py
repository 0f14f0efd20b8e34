"""The scores of clean sequences that the model has not seen, from which every rate and p-value comes."""

import math
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class CleanScores:
    """A new clean sequence is equally likely to take any rank among these, so the rates are exact."""

    scores: np.ndarray  # ascending
    lengths: np.ndarray

    def __len__(self) -> int:
        return len(self.scores)

    @property
    def lowest_rate(self) -> float:
        return 1 / (len(self) + 1)

    def p(self, scores: np.ndarray) -> np.ndarray:
        at_least = len(self) - np.searchsorted(self.scores, scores, "left")
        return np.where(np.isnan(scores), np.nan, (at_least + 1) / (len(self) + 1))

    def above(self, threshold: float) -> int:
        return len(self) - int(np.searchsorted(self.scores, threshold, "right"))

    def threshold(self, rate: float) -> float:
        """The score above which p is at most `rate`. Infinite if too few sequences support that rate."""
        rank = min(math.floor(rate * (len(self) + 1) + 1e-7), len(self))
        return float(self.scores[-rank]) if rank else math.inf

    def rate(self, threshold: float) -> float:
        """The share of clean sequences expected to score strictly above `threshold`."""
        return (self.above(threshold) + 1) / (len(self) + 1) if threshold < math.inf else 0.0


def rate_interval(hits: np.ndarray | float, trials: np.ndarray | int) -> tuple[np.ndarray, np.ndarray]:
    """Wilson's 95% interval for a share."""
    z2 = 1.96**2
    reach = np.sqrt(z2 * (hits * (trials - hits) / np.maximum(trials, 1) + z2 / 4))
    return np.maximum((hits + z2 / 2 - reach) / (trials + z2), 0), (hits + z2 / 2 + reach) / (trials + z2)
