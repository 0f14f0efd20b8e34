"""The chance that a gene belongs to none of the labelled categories.

pRoloc's TAGM (Crook et al. 2018) has an outlier class for the same purpose. Here the outliers are learned
from the table: each labelled gene is judged once as it is, and once with its whole category held out.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from scipy.special import expit, logit

from screenroom.core.discovery.analyses.layers import Clusters
from screenroom.core.discovery.prediction.links import neighbour_links, visits
from screenroom.core.numerics.neighbours import nearest_exactly

NEAREST_MARKERS = 3
LOCAL_NEIGHBOURS = 10
LINKED_NEIGHBOURS = 15
RARE_VISIT = 1e-4  # fewer visits to a marker say no more than none
MOST_COMPARED = 6000  # genes, in measuring how crowded a gene's surroundings are
RANKS = np.unique(np.append(np.arange(10), np.geomspace(10, MOST_COMPARED, 30).astype(int)))
NOISE_SAMPLE = 1000
BLOCK = 500
MOST_MARKERS = 1500  # of one category
PRIOR_GENES = 3  # the weight of all categories in the usual spacing of one
FEWEST_UNKNOWN, MOST_UNKNOWN = 0.02, 0.5
TELLING = 0.75  # sensitivity less false alarms, from which strangers are taken to be recognisable
CONFIDENT = 0.75
FEWEST_IN_GROUP = 5


@dataclass(frozen=True)
class Surroundings:
    """Where each gene lies among all genes, labelled or not."""

    points: np.ndarray  # (genes, dimensions), shrunk in the directions in which near neighbours differ most
    reach: np.ndarray  # (genes, ranks): the log distance to the neighbour of each of `RANKS`
    links: csr_array  # (genes, genes)

    @classmethod
    def of(cls, points: np.ndarray) -> "Surroundings":
        order = np.random.default_rng(0).permutation(len(points))
        sample, others = order[:NOISE_SAMPLE], order[:MOST_COMPARED]
        noise = (points[sample] - points[nearest_exactly(points, sample, 1)[:, 0]]).astype(float)
        variances, axes = np.linalg.eigh(noise.T @ noise / len(noise))
        points = points @ (axes / np.sqrt(variances + variances.mean() + 1e-6))
        points = (points / points.std()).astype(np.float32)
        ranks = RANKS[len(others) - 1 > RANKS]
        blocks = _blocks(np.arange(len(points)))
        reach = [np.sort(_squared_distances(points, block, others))[:, ranks] for block in blocks]
        return cls(points, np.log(np.concatenate(reach)) / 2, neighbour_links(points, LINKED_NEIGHBOURS))

    def only(self, genes: np.ndarray) -> "Surroundings":
        return Surroundings(self.points[genes], self.reach[genes], self.links[genes][:, genes])

    def nearest_other(self, truth: np.ndarray) -> np.ndarray:
        """For each labelled gene, the category that it would fall to if its own had no labels."""
        markers = pd.Series(truth).groupby(truth).head(MOST_MARKERS // 5).index.to_numpy()
        nearest = []
        for block in _blocks(np.arange(len(truth))):
            squares = _squared_distances(self.points, block, markers)
            squares[truth[block, None] == truth[markers]] = np.inf
            nearest.append(truth[markers[squares.argmin(axis=1)]])
        return np.concatenate(nearest)

    def from_markers(self, truth: np.ndarray, categories: np.ndarray) -> np.ndarray:
        """(genes, 2): how far each of the first genes is from the nearest labelled ones of a category.

        First as a log distance, then as the log of how many genes are nearer, seen from both ends. The count
        tells a crowded compartment from its close neighbour, and lets a diffuse one keep its members.
        """
        found, log_ranks = np.empty((len(categories), 2)), np.log(np.append(RANKS, RANKS[-1]) + 3)
        for code in np.unique(categories):
            markers = np.flatnonzero(truth == code)[:MOST_MARKERS]
            # A lone marker has no other to be near to.
            markers = markers if len(markers) > 1 else np.arange(len(truth))[:MOST_MARKERS]
            count, genes = min(NEAREST_MARKERS, len(markers) - 1), np.flatnonzero(categories == code)
            for block in _blocks(genes):
                squares = _squared_distances(self.points, block, markers)
                nearest = np.argpartition(squares, count - 1)[:, :count]
                distance = np.log(np.take_along_axis(squares, nearest, 1))[..., None] / 2
                ends = (self.reach[block, None], self.reach[markers[nearest]])
                nearer = [log_ranks[(reach < distance - 1e-4).sum(axis=2)] for reach in ends]
                found[block] = np.column_stack([distance.mean(axis=(1, 2)), np.mean(nearer, axis=(0, 2))])
        return found


def _blocks(rows: np.ndarray) -> list[np.ndarray]:
    return np.array_split(rows, -(-len(rows) // BLOCK))


def _squared_distances(points: np.ndarray, rows: np.ndarray, others: np.ndarray) -> np.ndarray:
    """(rows, others): infinite from a gene to itself, and not quite 0 between genes measured alike."""
    here, there = points[rows], points[others]
    squares = here @ (-2 * there.T)
    squares += (here**2).sum(axis=1)[:, None]
    squares += (there**2).sum(axis=1)
    squares[rows[:, None] == others] = np.inf
    return np.maximum(squares, 1e-4 * points.shape[1], out=squares)


def none_of_these(
    around: Surroundings, truth: np.ndarray, calls: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each gene's chance of being in no labelled category, and each labelled gene's without its own.

    The first `len(truth)` genes are labelled. `calls` is every gene's likeliest category with its own label
    hidden.
    """
    from sklearn.linear_model import LogisticRegression

    labelled, sizes, others = len(truth), np.bincount(truth), around.nearest_other(truth)
    scale = np.sqrt(np.maximum(sizes, 1))
    # Walks get lost among the unlabelled genes of a compartment of their own, however near it lies.
    lost = -np.log(visits(around.links, truth) / scale + RARE_VISIT)
    called, as_stranger = (
        np.column_stack([around.from_markers(truth, each), lost[np.arange(len(each)), each]])
        for each in (calls, others)
    )
    distance, examples = called[:, 0], np.vstack([called[:labelled, 1:], as_stranger[:, 1:]])
    # A compartment without markers is more like the small ones than like the largest.
    weights = np.tile(1 / scale[truth], 2)
    model = LogisticRegression().fit(examples, np.arange(2 * labelled) >= labelled, weights / weights.mean())
    log_ratio, held_out = (
        model.decision_function(np.clip(each[:, 1:], examples.min(axis=0), examples.max(axis=0)))
        for each in (called, as_stranger)
    )
    # A small category has few unlabelled members, so more of the genes that fall to it are strangers.
    prior = np.log(scale[truth]).mean() - np.log(scale)
    prior += logit(_share_unknown(log_ratio[:labelled], log_ratio[labelled:], held_out))

    # A row of noise is far from everything, so few genes may be nearer to it than the markers are.
    own = around.from_markers(truth, truth)[:, 0]
    usual = pd.Series(own).groupby(truth).median().reindex(range(len(sizes)), fill_value=0).to_numpy()
    usual = (usual * sizes + np.median(own) * PRIOR_GENES) / (sizes + PRIOR_GENES)
    beyond = [_beyond_labels(each, labelled) for each in (distance, distance - usual[calls])]
    return np.max([expit(log_ratio + prior[calls]), *beyond], axis=0), expit(held_out + prior[others])


def _share_unknown(hidden: np.ndarray, unmeasured: np.ndarray, held_out: np.ndarray) -> float:
    """How many more of the unlabelled genes than of the hidden labels look like strangers.

    That excess counts only as far as held-out categories look like strangers too: where they do not, it
    shows that the labelled genes are a biased sample, and not that categories are missing. It is capped,
    because markers are picked for being clear, and ordinary members also lie farther out.
    """
    false_alarms = np.mean(hidden > 0)
    excess = max(float(np.mean(unmeasured > 0) - false_alarms), 0) if len(unmeasured) else 0
    telling = float(np.mean(held_out > 0) - false_alarms)
    return float(np.clip(excess * min(telling / TELLING, 1), FEWEST_UNKNOWN, MOST_UNKNOWN))


def _beyond_labels(distance: np.ndarray, labelled: int) -> np.ndarray:
    """For genes farther out than every hidden label: the share that labels cannot account for."""
    hidden, unmeasured = distance[:labelled], np.sort(distance[labelled:])
    as_far = len(unmeasured) - np.searchsorted(unmeasured, distance)
    surplus = 1 - len(unmeasured) / (labelled + 1) / np.maximum(as_far, 1)
    # Nothing has been checked out there. Trust fades, and is gone a spread beyond the last label.
    outside = (distance - hidden.max()) / (hidden.std() + 1e-6)
    return np.where(outside > 0, np.clip(np.maximum(surplus, outside), 0, 0.99), 0)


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
