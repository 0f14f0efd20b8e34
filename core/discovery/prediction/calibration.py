"""From a model's confidence to the chance that its call is right."""

import numpy as np
from scipy.special import expit, logit

FEWEST_UNMEASURED = 20
SUREST = 0.99


def calibrated(raw: np.ndarray, right: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Each call's probability. The first `len(right)` calls were of hidden labels, and teach the rest.

    The curve is logistic under a ceiling: labels are noisy, so the surest calls stop getting better, and
    a plain logistic curve would overstate exactly those that people go on to test.
    """
    from scipy.optimize import minimize

    confidence = logit(np.clip(raw, 1e-3, 1 - 1e-3))
    evidence = np.column_stack([np.ones(len(raw)), confidence, _unlike_labelled(points, len(right))])
    hidden = evidence[: len(right)]
    # Platt's targets keep a run of right calls from promising certainty.
    hits, misses = right.sum(), (~right).sum()
    target = np.where(right, (hits + 1) / (hits + 2), 1 / (misses + 2))

    def chance(fitted: np.ndarray, rows: np.ndarray) -> np.ndarray:
        return fitted[0] * expit(rows @ fitted[1:])

    def negative_log_likelihood(fitted: np.ndarray) -> float:
        p = np.clip(chance(fitted, hidden), 1e-12, 1 - 1e-12)
        return (fitted[2:] ** 2).sum() / 4 - target @ np.log(p) - (1 - target) @ np.log1p(-p)

    bounds = [(0.5, SUREST), (None, None), (0, None), (None, None)]
    fitted = minimize(negative_log_likelihood, [0.9, 0, 1, 0], bounds=bounds, tol=1e-12).x
    # The curve says nothing of genes that are surer, or less like the labelled ones, than any hidden label.
    return chance(fitted, np.clip(evidence, hidden.min(axis=0), hidden.max(axis=0)))


def _unlike_labelled(points: np.ndarray, labelled: int) -> np.ndarray:
    """Log odds of being unmeasured. They count, as labelled genes are often the easy ones."""
    from sklearn.linear_model import LogisticRegression

    if len(points) - labelled < FEWEST_UNMEASURED:
        return np.zeros(len(points))
    unmeasured = np.arange(len(points)) >= labelled
    odds = LogisticRegression(C=0.01, max_iter=200).fit(points, unmeasured).decision_function(points)
    return odds - odds[:labelled].mean()
