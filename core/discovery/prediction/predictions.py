"""A prediction for each unmeasured gene, as sure as cross-validation says that it may be."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field
from importlib import import_module
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtr
from threadpoolctl import threadpool_limits

from screenroom.core.discovery.analyses.layers import Layer, gene_ids
from screenroom.core.discovery.maps.points import points_of
from screenroom.core.discovery.prediction.calibration import calibrated
from screenroom.core.engine.parallel import spread

FOLDS = 5
TREES = 100
FEWEST_LABELS = 20
MOST_LABELS = 15_000  # a random sample of more: the trees would grow past a laptop's memory
MOST_CATEGORIES = 60  # rarer ones are pooled, and never predicted
MOST_DIMENSIONS = 200
INTERVAL = 0.9

COLUMNS = ("gene_id", "layer", "category", "probability", "runner_up", "estimate", "low", "high")


@dataclass(frozen=True)
class Predictions:
    """One layer. `recovered` holds what was predicted for each labelled gene while its label was hidden."""

    layer: str
    unmeasured: pd.DataFrame = field(default_factory=lambda: pd.DataFrame(columns=list(COLUMNS)))
    recovered: pd.DataFrame = field(
        default_factory=lambda: pd.DataFrame(columns=[*COLUMNS, "truth", "right"])
    )
    baseline: float = np.nan  # how often the best guess that ignores the gene is right
    why_none: str = ""


def predict(nodes: pd.DataFrame, layer: Layer, inputs: Sequence[str]) -> Predictions:
    """Predict `layer` from `inputs`, which must not be circular with it."""
    points = points_of(nodes, inputs, MOST_DIMENSIONS)
    labelled = np.random.default_rng(0).permutation(np.flatnonzero(layer.known))[:MOST_LABELS]
    truth = layer.values[labelled]
    if not points.shape[1]:
        return Predictions(layer.name, why_none=f"No feature is independent of {layer.name}. Add others.")
    if len(labelled) < FEWEST_LABELS:
        reason = f"{layer.name} has {len(labelled)} labelled genes, and predicting it takes {FEWEST_LABELS}."
        return Predictions(layer.name, why_none=reason)
    if len(truth) - np.unique(truth, return_counts=True)[1].max() < FOLDS:
        reason = f"Nearly every labelled gene has the same {layer.name}, so there is nothing to tell apart."
        return Predictions(layer.name, why_none=reason)
    if layer.is_category and layer.totals.max() < FOLDS:
        return Predictions(
            layer.name, why_none=f"No category of {layer.name} has {FOLDS} genes to learn from."
        )

    genes = np.concatenate([labelled, np.flatnonzero(layer.unmeasured)])
    with _one_blas_thread(), warnings.catch_warnings():
        warnings.filterwarnings("ignore", message="lbfgs failed to converge|The number of unique classes")
        calls, baseline = (_categories if layer.is_category else _quantities)(points[genes], truth, layer)
        calls["probability"] = calibrated(
            calls.pop("raw").to_numpy(float), calls["right"].to_numpy()[: len(labelled)], points[genes]
        )
    calls = calls.assign(gene_id=gene_ids(nodes)[genes], layer=layer.name, truth=layer.shown()[genes])
    calls = calls.reindex(columns=[*COLUMNS, "truth", "right"])
    recovered, unmeasured = (
        part.sort_values("probability", ascending=False, kind="stable", ignore_index=True)
        for part in (calls[: len(labelled)], calls.loc[len(labelled) :, list(COLUMNS)])
    )
    return Predictions(layer.name, unmeasured, recovered, baseline)


def _one_blas_thread() -> Any:
    """The folds already fill the cores; with BLAS threads on top they take eight times as long."""
    import_module("sklearn.linear_model")  # only libraries that are loaded can be limited
    return threadpool_limits(1, user_api="blas")


def _categories(points: np.ndarray, truth: np.ndarray, layer: Layer) -> tuple[pd.DataFrame, float]:
    common = np.argsort(-np.bincount(truth, minlength=len(layer.categories)), kind="stable")[:MOST_CATEGORIES]
    recode = np.full(len(layer.categories), len(common))
    recode[common] = np.arange(len(common))
    codes = recode[truth]
    shares = _cross_fitted(_classify, points, codes)[:, :, : len(common)]
    best, second = np.argsort(-np.nanmean(shares, axis=0), axis=1, kind="stable")[:, :2].T
    names = np.array(layer.categories, object)[common]
    raw = np.nanmean(shares[:, np.arange(len(points)), best], axis=0)
    calls = pd.DataFrame({"category": names[best], "runner_up": names[second], "raw": raw})
    return calls.assign(right=_padded(best[: len(codes)] == codes, len(points))), np.mean(codes == 0)


def _quantities(points: np.ndarray, truth: np.ndarray, layer: Layer) -> tuple[pd.DataFrame, float]:
    """An estimate with a conformal interval, and a call of the upper or the lower quarter."""
    estimate, doubt = np.nanmean(_cross_fitted(_regress, points, truth), axis=0).T
    doubt += doubt.mean() / 2 + 1e-9 * layer.deviation
    errors = np.sort((truth - estimate[: len(truth)]) / doubt[: len(truth)])
    outside = max(int((len(errors) + 1) * (1 - INTERVAL) / 2) - 1, 0)
    low, high = (
        np.clip(estimate + doubt * errors[i], truth.min(), truth.max()) for i in (outside, -1 - outside)
    )

    distinct = np.unique(truth)
    lower, upper = np.quantile(truth, [0.25, 0.75], method="nearest")
    lower, upper = min(lower, distinct[-2]), max(upper, distinct[1])
    if lower == upper:
        upper = distinct[np.searchsorted(distinct, upper) + 1]
    scale = doubt * errors.std() + 1e-9 * layer.deviation
    below, above = ndtr((lower - estimate) / scale), ndtr((estimate - upper) / scale)
    is_high = above > below
    calls = pd.DataFrame({"estimate": estimate, "low": low, "high": high, "raw": np.maximum(above, below)})
    calls["category"] = np.where(is_high, f"high (at least {upper:.3g})", f"low (at most {lower:.3g})")
    right = np.where(is_high[: len(truth)], truth >= upper, truth <= lower)
    baseline = max(np.mean(truth >= upper), np.mean(truth <= lower))
    return calls.assign(right=_padded(right, len(points)), runner_up=""), baseline


def _padded(right: np.ndarray, genes: int) -> np.ndarray:
    return np.pad(right, (0, genes - len(right)))


def _cross_fitted(model: Any, points: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """(folds, genes, outputs), NaN where a fold learned from the gene. Labelled genes come first."""
    # Dealt out in order of their labels, so that every fold has its share of each.
    folds = np.full(len(points), -1)
    folds[np.argsort(truth, kind="stable")] = np.arange(len(truth)) % FOLDS
    return np.array(
        spread(_fold, range(FOLDS), model, points, truth, folds, step="Hiding and recovering labels")
    )


def _fold(fold: int, model: Any, points: np.ndarray, truth: np.ndarray, folds: np.ndarray) -> np.ndarray:
    asked = (folds == fold) | (folds < 0)
    answers = model(points[~asked], truth, ~asked[: len(truth)], points[asked], fold)
    outputs = np.full((len(points), answers.shape[1]), np.nan, np.float32 if model is _classify else float)
    outputs[asked] = answers
    return outputs


def _leaf(genes: int) -> int:
    return max(2, genes // 1500)


def _classify(
    seen: np.ndarray, truth: np.ndarray, taught: np.ndarray, asked: np.ndarray, seed: int
) -> np.ndarray:
    from sklearn.ensemble import ExtraTreesClassifier
    from sklearn.linear_model import LogisticRegression

    models = (
        LogisticRegression(C=0.1, max_iter=200, tol=1e-3),
        ExtraTreesClassifier(TREES, min_samples_leaf=_leaf(len(seen)), random_state=seed),
    )
    shares = np.zeros((len(asked), truth.max() + 1))
    for model in models:
        model.fit(seen, truth[taught])
        shares[:, model.classes_] += model.predict_proba(asked) / len(models)
    return shares


def _regress(
    seen: np.ndarray, truth: np.ndarray, taught: np.ndarray, asked: np.ndarray, seed: int
) -> np.ndarray:
    """(genes, 2): the estimate, and how far the trees disagree about it."""
    from sklearn.ensemble import ExtraTreesRegressor
    from sklearn.linear_model import RidgeCV

    ridge = RidgeCV(np.logspace(0, 4, 9)).fit(seen.astype(float), truth[taught])
    forest = ExtraTreesRegressor(
        TREES // 2, min_samples_leaf=2 * _leaf(len(seen)), max_features="sqrt", random_state=seed
    ).fit(seen, truth[taught])
    votes = np.array([tree.predict(asked) for tree in forest.estimators_])
    return np.column_stack([(votes.mean(axis=0) + ridge.predict(asked)) / 2, votes.std(axis=0)])
