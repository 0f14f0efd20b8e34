"""Genes that may belong to a set, though its list does not name them."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from scipy.special import expit, logit

from screenroom.core.discovery.analyses.layers import Memberships
from screenroom.core.discovery.maps.points import unit_length
from screenroom.core.engine.parallel import spread
from screenroom.core.numerics.neighbours import find_neighbours

NEIGHBOURS = 20
LEAST_LIFT = 3  # times a set's share of all genes, among a candidate's neighbours
LEAST_SHARE = 0.03
FEWEST_RECOVERED = 10
MOST_EXAMPLES = 20_000  # of listed genes, and of unlisted ones
CHECKED_TOGETHER = 20  # of the surest calls, at least
LEAST_PROBABILITY, SUREST = 0.01, 0.95
MOST_PER_SET = 25
SETS_AT_ONCE = 500

COLUMNS = ["set", "gene_id", "probability", "n_near", "n_set"]


@dataclass(frozen=True)
class Candidates:
    """`rows` has the unlisted genes near a set's members, with the odds that such a gene is listed."""

    rows: pd.DataFrame
    why_none: str = ""


def candidates(points: np.ndarray, sets: Memberships, ids: np.ndarray) -> Candidates:
    """Score genes by their neighbours' memberships, never their own; learn how often a score is listed."""
    nothing = pd.DataFrame(columns=[*COLUMNS, "odds"])
    if not points.shape[1]:
        return Candidates(nothing, "The table has no features to compare genes on.")
    blocks = [slice(first, first + SETS_AT_ONCE) for first in range(0, len(sets.names), SETS_AT_ONCE)]
    found = spread(_pairs, blocks, sets.matrix, _links(points), step="Looking for new members")
    pairs, evidence = (np.concatenate(parts) for parts in zip(*found, strict=True))
    chosen, gene, near, listed = pairs.T
    if listed.sum() < FEWEST_RECOVERED or listed.all():
        why = f"Under {FEWEST_RECOVERED} members lie near others of their set, so no odds can be checked."
        return Candidates(nothing, why)
    chance = _chance_listed(evidence, listed)
    kept = np.flatnonzero((listed == 0) & (chance >= LEAST_PROBABILITY))
    kept = kept[np.argsort(-chance[kept], kind="stable")]
    kept = kept[pd.Series(kept).groupby(chosen[kept]).cumcount() < MOST_PER_SET]
    rows = {
        "set": np.array(sets.names, object)[chosen[kept]],
        "gene_id": ids[gene[kept]],
        "n_near": near[kept],
        "n_set": sets.sizes[chosen[kept]],
        "odds": chance[kept] / (1 - chance[kept]),
    }
    return Candidates(pd.DataFrame(rows))


def new_members(found: Candidates, unlisted: float) -> pd.DataFrame:
    """The candidates, surest first, if lists lack this share of their true members, at random.

    Among genes that look alike there are then `unlisted / (1 - unlisted)` missing members for each listed
    one (Elkan and Noto 2008).
    """
    probability = np.minimum(found.rows["odds"].to_numpy(float) * unlisted / (1 - unlisted), SUREST)
    return found.rows.assign(probability=probability).loc[probability >= LEAST_PROBABILITY, COLUMNS]


def _links(points: np.ndarray) -> csr_array:
    """(genes, genes), symmetric: nearest neighbours by cosine, the nearest counting most."""
    nearest = find_neighbours(unit_length(points), NEIGHBOURS).indices[:, 1:]
    genes, count = nearest.shape
    weights = np.tile(1 / np.sqrt(np.arange(1, count + 1, dtype=np.float32)), genes)
    links = csr_array((weights, nearest.ravel(), np.arange(genes + 1) * count), shape=(genes, genes))
    return links + links.T


def _pairs(block: slice, matrix: csr_array, links: csr_array) -> tuple[np.ndarray, np.ndarray]:
    """Rows of (set, gene, neighbours in the set, is listed), and evidence that ignores whether it is."""
    members = matrix[block].astype(np.float32)
    # One product gives the links' weight and, as its imaginary part, their number.
    votes = (members @ (links + 1j * links.sign()).astype(np.complex64)).tocoo()
    sizes, degrees = members.sum(axis=1), links.sum(axis=1)
    share = votes.data.real / degrees[votes.col]
    kept = share >= np.maximum(LEAST_SHARE, np.minimum(LEAST_LIFT * sizes[votes.row] / len(degrees), 0.5))
    listed = members.toarray()[votes.row, votes.col]
    within = np.bincount(votes.row, votes.data.real * listed, len(sizes))
    chosen, gene, vote, listed = votes.row[kept], votes.col[kept], votes.data[kept], listed[kept]
    others = sizes[chosen] - listed
    cohesion = np.maximum(within[chosen] - 2 * vote.real * listed, 0) / (others * degrees.mean())
    terms = np.log([vote.real, vote.imag, degrees[gene], others, cohesion + 0.005]).T
    evidence = np.column_stack([terms, terms[:, 0] * terms[:, 4], terms[:, 3] * terms[:, 4]])
    pairs = np.column_stack([chosen + block.start, gene, vote.imag, listed])
    return pairs.astype(np.int32), evidence.astype(np.float32)


def _chance_listed(evidence: np.ndarray, listed: np.ndarray) -> np.ndarray:
    """A logistic score, then the share that is listed at each score. None is surer than the surest group."""
    from sklearn.isotonic import isotonic_regression
    from sklearn.linear_model import LogisticRegression

    # Sampling the two kinds apart shifts only the intercept, which the second step replaces.
    rng, scaled = np.random.default_rng(0), (evidence - evidence.mean(axis=0)) / (evidence.std(axis=0) + 1e-6)
    sides = [np.flatnonzero(listed == side) for side in (0, 1)]
    sample = np.concatenate(
        [rng.choice(rows, min(len(rows), MOST_EXAMPLES), replace=False) for rows in sides]
    )
    score = LogisticRegression(max_iter=300).fit(scaled[sample], listed[sample]).decision_function(scaled)
    order = np.argsort(-score)
    groups = np.empty(len(score), int)
    groups[order] = np.log2(1 + np.arange(len(score)) / CHECKED_TOGETHER)  # each twice the last
    sizes = np.bincount(groups)
    rates = (np.bincount(groups, listed) + listed.mean()) / (sizes + 2)
    rates = isotonic_regression(rates, sample_weight=sizes, increasing=False)
    return expit(np.interp(-score, -np.bincount(groups, score) / sizes, logit(rates)))
