"""A prediction for each unmeasured gene, as sure as hidden labels and categories allow."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from scipy.special import log_softmax, ndtr, softmax

from screenroom.core.discovery.analyses.layers import Layer, gene_ids
from screenroom.core.discovery.maps.points import points_of
from screenroom.core.discovery.prediction.calibration import calibrated
from screenroom.core.discovery.prediction.kernel import Ridge, kernel_basis
from screenroom.core.discovery.prediction.unknowns import Surroundings, none_of_these
from screenroom.core.engine.parallel import spread

FEWEST_LABELS = 20
FEWEST_OF_A_KIND = 5
MOST_LABELS = 15_000  # a random sample of more
MOST_CATEGORIES = 60  # rarer ones are pooled, and never predicted
MOST_DIMENSIONS = 200
INTERVAL = 0.9
YES_OR_NO = ({"0", "1"}, {"no", "yes"}, {"n", "y"}, {"false", "true"})

COLUMNS = {
    **dict.fromkeys(["gene_id", "layer", "category"], "str"),
    **dict.fromkeys(["probability", "none_of_these"], "float"),
    "runner_up": "str",
    **dict.fromkeys(["estimate", "low", "high", "priority"], "float"),
}


def _no_predictions() -> pd.DataFrame:
    return pd.DataFrame(columns=list(COLUMNS)).astype(COLUMNS)


@dataclass(frozen=True)
class Predictions:
    """One layer. `recovered` holds what was predicted for each labelled gene while its label was hidden.

    There, `probability` takes the gene to be in one of the categories, as it is; `misnamed` says whether it
    would pass for a member of another if its whole category had no labels.
    """

    layer: str
    unmeasured: pd.DataFrame = field(default_factory=_no_predictions)
    recovered: pd.DataFrame = field(default_factory=lambda: _no_predictions().assign(truth=[], right=[]))
    baseline: float = np.nan  # how often the best guess that ignores the gene is right
    why_none: str = ""


@dataclass(frozen=True)
class _Space:
    """What the layers that are predicted from the same inputs share. Each array has a row for each gene."""

    ids: np.ndarray
    points: np.ndarray
    basis: np.ndarray
    around: Surroundings | None  # if any layer needs them


def predict_each(
    nodes: pd.DataFrame, layers: Sequence[Layer], inputs: Mapping[str, tuple[str, ...]]
) -> dict[str, Predictions]:
    """By name, each layer as predicted from its `inputs`, which must not be circular with it."""
    from threadpoolctl import threadpool_limits

    found = {layer.name: Predictions(layer.name, why_none=_why_not(layer)) for layer in layers}
    for columns in dict.fromkeys(inputs[layer.name] for layer in layers if not found[layer.name].why_none):
        alike = [each for each in layers if inputs[each.name] == columns and not found[each.name].why_none]
        points = points_of(nodes, columns, MOST_DIMENSIONS)
        if not points.shape[1]:
            why = "No feature is independent of {}. Add others."
            found |= {each.name: Predictions(each.name, why_none=why.format(each.name)) for each in alike}
            continue
        # Results would otherwise depend on the number of threads, which the layers fill already.
        with threadpool_limits(1), warnings.catch_warnings():
            warnings.filterwarnings("ignore", message="lbfgs failed to converge")
            around = Surroundings.of(points) if any(map(_is_open, alike)) else None
            space = _Space(gene_ids(nodes), points, kernel_basis(points), around)
            done = spread(_predict, alike, space, step="Hiding and recovering labels")
        found |= {each.layer: each for each in done}
    return found


def predict(nodes: pd.DataFrame, layer: Layer, inputs: Sequence[str]) -> Predictions:
    return predict_each(nodes, [layer], {layer.name: tuple(inputs)})[layer.name]


def surest_first(predicted: Mapping[str, Predictions]) -> pd.DataFrame:
    """The unmeasured genes of all layers in one table."""
    rows = pd.concat([each.unmeasured for each in predicted.values()] or [_no_predictions()])
    return rows.sort_values("probability", ascending=False, kind="stable", ignore_index=True)


def _why_not(layer: Layer) -> str:
    truth = layer.values[layer.known]
    if len(truth) < FEWEST_LABELS:
        return f"{layer.name} has {len(truth)} labelled genes, and predicting it takes {FEWEST_LABELS}."
    if len(truth) - np.unique(truth, return_counts=True)[1].max() < FEWEST_OF_A_KIND:
        return f"Nearly every labelled gene has the same {layer.name}, so there is nothing to tell apart."
    if layer.is_category and layer.totals.max() < FEWEST_OF_A_KIND:
        return f"No category of {layer.name} has {FEWEST_OF_A_KIND} genes to learn from."
    return ""


def _is_open(layer: Layer) -> bool:
    """Whether a gene could be in a category that nobody has named."""
    return layer.is_category and set(map(str.casefold, layer.categories)) not in YES_OR_NO


def _predict(layer: Layer, space: _Space) -> Predictions:
    labelled = np.random.default_rng(0).permutation(np.flatnonzero(layer.known))[:MOST_LABELS]
    genes, truth = np.concatenate([labelled, np.flatnonzero(layer.unmeasured)]), layer.values[labelled]
    if layer.is_category:
        calls, right, baseline = _categories(space, genes, truth, layer)
    else:
        calls, right, baseline = _quantities(space.basis[genes], truth, layer)
    calls["probability"] = calibrated(calls.pop("raw").to_numpy(float), right, space.points[genes])
    calls = calls.assign(gene_id=space.ids[genes], layer=layer.name)
    recovered = calls[: len(truth)].assign(truth=layer.shown()[labelled], right=right)
    unmeasured = calls[len(truth) :].reindex(columns=list(COLUMNS))
    unmeasured["probability"] *= 1 - unmeasured["none_of_these"].fillna(0)
    unmeasured["priority"] = _priority(unmeasured, calls["usual"][len(truth) :])
    recovered, unmeasured = (
        part.sort_values("probability", ascending=False, kind="stable", ignore_index=True)
        for part in (recovered.reindex(columns=[*COLUMNS, "truth", "right", "misnamed"]), unmeasured)
    )
    return Predictions(layer.name, unmeasured, recovered, baseline)


def _priority(calls: pd.DataFrame, usual: pd.Series) -> pd.Series:
    """What a test would teach: most for a likely call that is still in doubt, of a rare category.

    The chance of being right, times the entropy of the test's outcome, times the surprise of the category
    in bits. Each further gene of one category teaches less, which keeps the top of the list varied.
    """
    p = calls["probability"].clip(1e-9, 1 - 1e-9)
    worth = p * (p * np.log2(p) + (1 - p) * np.log2(1 - p)) * np.log2(usual)
    return worth / worth.groupby(calls["category"]).rank(method="first", ascending=False) ** 0.25


def _categories(
    space: _Space, genes: np.ndarray, truth: np.ndarray, layer: Layer
) -> tuple[pd.DataFrame, np.ndarray, float]:
    totals = np.bincount(truth)
    common = np.argsort(-totals, kind="stable")[: min(MOST_CATEGORIES, np.count_nonzero(totals))]
    recode = np.full(len(layer.categories), len(common))
    recode[common] = np.arange(len(common))
    codes = recode[truth]
    shares = _shares(space.basis[genes], codes)
    best, second = np.argsort(-shares[:, : len(common)], axis=1, kind="stable")[:, :2].T
    names, right = np.array(layer.categories, object)[common], best[: len(codes)] == codes
    calls = pd.DataFrame(
        {
            "category": names[best],
            "runner_up": names[second],
            "raw": shares[np.arange(len(genes)), best],
            "usual": totals[common][best] / len(codes),
            "none_of_these": 0.0,
        }
    )
    if space.around and _is_open(layer):
        calls["none_of_these"], held_out = none_of_these(space.around.only(genes), codes, best)
        calls["misnamed"] = pd.Series(held_out < 0.5, dtype=float)
    return calls, right, np.mean(codes == 0)


def _shares(basis: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """(genes, categories): kernel ridge scores, made into probabilities by a conditional logit."""
    from scipy.optimize import minimize

    target = np.eye(codes.max() + 1)[codes]
    scores, usual = Ridge(basis, len(codes)).predict(target), target.mean(axis=0)
    standard = (scores - usual) / (scores[: len(codes)].std(axis=0) + 0.01)
    rate = np.broadcast_to(np.log(usual), scores.shape)
    terms = np.stack([scores, standard, np.log(np.maximum(scores, 0) + 0.02), rate], axis=-1)
    hidden = terms[: len(codes)]

    def loss_and_gradient(weights: np.ndarray) -> tuple[float, np.ndarray]:
        log_shares = log_softmax(hidden @ weights, axis=1)
        gradient = np.tensordot(np.exp(log_shares) - target, hidden, 2)
        return weights @ weights / 2 - (log_shares * target).sum(), weights + gradient

    # With a gene left out, its own category looks a little rarer. Negative weights would exploit that.
    bounds = [(0, None)] * 3 + [(None, None)]
    return softmax(terms @ minimize(loss_and_gradient, [0, 0, 1, 0], jac=True, bounds=bounds).x, axis=1)


def _quantities(basis: np.ndarray, truth: np.ndarray, layer: Layer) -> tuple[pd.DataFrame, np.ndarray, float]:
    """An estimate with a conformal interval, and a call of the upper or the lower quarter."""
    ridge, centre = Ridge(basis, len(truth)), truth.mean()
    estimate = ridge.predict((truth[:, None] - centre) / layer.deviation)[:, 0] * layer.deviation + centre
    estimate = np.clip(estimate, truth.min(), truth.max())
    missed = np.abs(truth - estimate[: len(truth)]) / layer.deviation
    doubt = np.maximum(ridge.predict(missed[:, None])[:, 0], 0) + missed.mean() / 4 + 1e-9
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
    is_high, usual = above > below, (np.mean(truth >= upper), np.mean(truth <= lower))
    calls = pd.DataFrame({"estimate": estimate, "low": low, "high": high, "raw": np.maximum(above, below)})
    calls["category"] = np.where(is_high, f"high (at least {upper:.3g})", f"low (at most {lower:.3g})")
    right = np.where(is_high[: len(truth)], truth >= upper, truth <= lower)
    return calls.assign(runner_up="", usual=np.where(is_high, *usual)), right, max(usual)
