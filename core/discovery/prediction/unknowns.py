"""The chance that a gene belongs to none of the labelled categories.

pRoloc's TAGM (Crook et al. 2018) has an outlier class for the same purpose. Here the outliers are learned
from the table: each labelled gene is judged once as it is, and once with its whole category held out.
"""

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from screenroom.core.discovery.analyses.layers import Clusters
from screenroom.core.numerics.neighbours import nearest_exactly

NEAREST_MARKERS = 3
LOCAL_NEIGHBOURS = 10
MOST_COMPARED = 4000  # genes, in measuring how crowded a gene's surroundings are
MOST_MARKERS = 1500  # of one category
PRIOR_GENES = 3  # the weight of all categories in the usual spacing of one
FEWEST_UNKNOWN, MOST_UNKNOWN = 0.02, 0.5
TELLING = 0.75  # sensitivity less false alarms, from which strangers are taken to be recognisable
FRINGE = 0.02  # of the hidden labels: those that lie farthest from their markers
CONFIDENT = 0.75
FEWEST_IN_GROUP = 5


def local_spacing(points: np.ndarray) -> np.ndarray:
    """(genes,) the mean log distance to the nearest other genes, labelled or not."""
    others = np.random.default_rng(0).permutation(len(points))[:MOST_COMPARED]
    return _log_distance(points, np.arange(len(points)), others, LOCAL_NEIGHBOURS)


def none_of_these(
    points: np.ndarray, spacing: np.ndarray, truth: np.ndarray, calls: np.ndarray, instead: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each gene's chance of being in no labelled category, and each labelled gene's without its own.

    The first `len(truth)` genes are labelled. `calls` is every gene's likeliest category with its own label
    hidden, and `instead` each labelled gene's likeliest other than its own.
    """
    from sklearn.linear_model import LogisticRegression

    labelled = len(truth)
    own = _from_markers(points, truth, truth)
    usual = (
        pd.Series(own).groupby(truth).agg(["median", "size"]).reindex(range(truth.max() + 1), fill_value=0)
    )
    typical = (usual["median"] * usual["size"] + np.median(own) * PRIOR_GENES) / (usual["size"] + PRIOR_GENES)

    def evidence(categories: np.ndarray) -> np.ndarray:
        distance = _from_markers(points, truth, categories)
        return np.column_stack([distance, typical.to_numpy()[categories], spacing[: len(categories)]])

    seen, strangers = evidence(calls), evidence(instead)
    examples = np.vstack([seen[:labelled], strangers])
    centre, scale = examples.mean(axis=0), examples.std(axis=0) + 1e-6
    # A compartment without markers is more like the small ones than like the largest.
    weights = np.bincount(truth)[truth] ** -0.5
    model = LogisticRegression().fit(
        (examples - centre) / scale, np.arange(2 * labelled) >= labelled, np.tile(weights / weights.mean(), 2)
    )
    covered = np.clip(np.vstack([seen, strangers]), examples.min(axis=0), examples.max(axis=0))
    log_ratio, held_out = np.split(model.decision_function((covered - centre) / scale), [len(seen)])
    prior = logit(_share_unknown(log_ratio[:labelled], log_ratio[labelled:], held_out))
    # A row of noise is no farther from the markers than from anything else, so the model alone would name it.
    beyond = [_beyond_labels(each, labelled) for each in (seen[:, 0], seen[:, 0] - seen[:, 1])]
    return np.max([expit(log_ratio + prior), *beyond], axis=0), expit(held_out + prior)


def _share_unknown(hidden: np.ndarray, unmeasured: np.ndarray, held_out: np.ndarray) -> float:
    """How many more of the unlabelled genes than of the hidden labels look like strangers.

    That excess counts only as far as held-out categories look like strangers too: where they do not, it
    shows that the labelled genes are a biased sample, and not that categories are missing. It is capped at
    even odds, because markers are picked for being clear, and ordinary members also lie farther out.
    """
    false_alarms = np.mean(hidden > 0)
    excess = max(float(np.mean(unmeasured > 0) - false_alarms), 0) if len(unmeasured) else 0
    telling = float(np.mean(held_out > 0) - false_alarms)
    return float(np.clip(excess * min(telling / TELLING, 1), FEWEST_UNKNOWN, MOST_UNKNOWN))


def _beyond_labels(distance: np.ndarray, labelled: int) -> np.ndarray:
    """For genes farther out than nearly all hidden labels: the share that labels cannot account for."""
    hidden, unmeasured = np.sort(distance[:labelled]), np.sort(distance[labelled:])
    as_far = labelled - np.searchsorted(hidden, distance)
    observed = len(unmeasured) - np.searchsorted(unmeasured, distance)
    expected = (as_far + 1) / (labelled + 1) * len(unmeasured)
    surplus = 1 - expected / np.maximum(observed, 1)
    # Past the last hidden label nothing has been checked. Trust fades, and is gone a spread beyond it.
    outside = (distance - hidden[-1]) / (hidden.std() + 1e-6)
    is_fringe = (as_far <= FRINGE * labelled) & (np.arange(len(distance)) >= labelled)
    return np.where(is_fringe, np.clip(np.maximum(surplus, outside), 0, 0.99), 0)


def _from_markers(points: np.ndarray, truth: np.ndarray, categories: np.ndarray) -> np.ndarray:
    """The mean log distance of each of the first genes to the nearest labelled ones of a category."""
    distances = np.empty(len(categories))
    for code in np.unique(categories):
        asked, markers = np.flatnonzero(categories == code), np.flatnonzero(truth == code)[:MOST_MARKERS]
        # A lone marker has no other to be near to.
        markers = markers if len(markers) > 1 else np.arange(len(truth))[:MOST_MARKERS]
        distances[asked] = _log_distance(points, asked, markers, NEAREST_MARKERS)
    return distances


def _log_distance(points: np.ndarray, asked: np.ndarray, among: np.ndarray, count: int) -> np.ndarray:
    from sklearn.neighbors import NearestNeighbors

    count = min(count, len(among) - 1)
    search = NearestNeighbors(n_neighbors=count + 1, algorithm="brute").fit(points[among])
    distances, nearest = search.kneighbors(points[asked])
    distances[among[nearest] == asked[:, None]] = np.inf
    floor = 0.01 * np.sqrt(points.shape[1])  # for genes with the same measurements
    return np.log(np.maximum(np.sort(distances)[:, :count], floor)).mean(axis=1)


def unknown_clusters(predicted: pd.DataFrame, clusters: Clusters, points: np.ndarray) -> pd.DataFrame:
    """Clusters in which most genes are confidently in none of a layer's categories.

    Those that stand most `apart` come first: a compartment keeps to itself, where a slice of the blur
    between two others has many of its neighbours outside.
    """
    unknown = predicted[predicted["none_of_these"] >= CONFIDENT]
    codes = clusters.codes[pd.Index(clusters.gene_ids).get_indexer(unknown["gene_id"])]
    rows = [
        {
            "layer": layer,
            "cluster": clusters.names[code],
            "n_cluster": clusters.sizes[code],
            "n_unknown": len(genes),
            "none_of_these": genes["none_of_these"].mean(),
            "apart": _apart(points, clusters.members[code]),
            "nearest_category": genes["category"].mode()[0],
            "genes": genes.sort_values("none_of_these", ascending=False)["gene_id"].tolist(),
        }
        for (layer, code), genes in unknown.groupby([unknown["layer"].to_numpy(), codes])
        if code >= 0 and len(genes) >= max(FEWEST_IN_GROUP, clusters.sizes[code] / 2)
    ]
    rows.sort(key=lambda row: -row["apart"])
    columns = [
        "layer",
        "cluster",
        "n_cluster",
        "n_unknown",
        "none_of_these",
        "apart",
        "nearest_category",
        "genes",
    ]
    return pd.DataFrame(rows, columns=columns)


def _apart(points: np.ndarray, members: np.ndarray) -> float:
    """The share of these genes' nearest neighbours that are among them."""
    nearest = nearest_exactly(points, members[:MOST_MARKERS], min(LOCAL_NEIGHBOURS, len(members) - 1))
    return float(np.isin(nearest, members).mean())
