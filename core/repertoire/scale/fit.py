"""Whether a sample's ordinary sequences follow the reference, without which no stated rate holds.

A reference from another protocol, or a shallow one, moves the scores of clean sequences. The sample's own
bulk shows by how much, as in Efron's empirical null. But a tail that is still heavy after that correction
may be either the protocol's or real anomalies, and nothing in the sample tells which.
"""

import numpy as np

from screenroom.core.repertoire.scale.clean import CleanScores

FOLLOWS, CORRECTED, DIFFERS = "follows", "corrected", "differs"
FEWEST_TO_JUDGE, FEWEST_TO_CORRECT = 20, 300
BULK, TAIL = np.array([0.5, 0.25]), np.array([0.1, 0.02])  # shares of the clean sequences, from the top
BULK_MARGIN = 0.03  # of the sample, beyond two standard errors: what another donor of one protocol gives
TAIL_MARGIN = 1.5  # times the clean share
MOST_SHIFT = 0.75  # interquartile ranges; another species is off by over one


def judge_fit(scores: np.ndarray, clean: CleanScores, *, may_correct: bool) -> tuple[str, float]:
    """How a sample with these scores fits, and the shift to subtract from them."""
    if len(scores) < FEWEST_TO_JUDGE:
        return FOLLOWS, 0.0

    def excess(shares: np.ndarray, shift: float) -> tuple[np.ndarray, np.ndarray]:
        seen = np.array([(scores > clean.threshold(share) + shift).mean() for share in shares])
        return seen - shares, np.sqrt(shares * (1 - shares) * (1 / len(scores) + clean.together / len(clean)))

    def tail_fits(shift: float) -> bool:
        # No allowance for chance: the flags are at least as many as the false ones, so this bounds the rate.
        return bool((excess(TAIL, shift)[0] <= (TAIL_MARGIN - 1) * TAIL).all())

    more, error = excess(BULK, 0)
    if (more <= BULK_MARGIN + 2 * error).all() or (tail_fits(0) and clean.lowest_rate <= TAIL[0]):
        return FOLLOWS, 0.0
    shift = float(np.median(scores) - np.median(clean.scores))
    if may_correct and len(scores) >= FEWEST_TO_CORRECT and 0 < shift <= MOST_SHIFT and tail_fits(shift):
        return CORRECTED, shift
    return DIFFERS, 0.0
