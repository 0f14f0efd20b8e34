"""Genes that may belong to a set, though its list does not name them."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from scipy.special import betaincinv, expit, logit

from screenroom.core.discovery.analyses.layers import Memberships
from screenroom.core.discovery.maps.points import unit_length
from screenroom.core.discovery.prediction.links import neighbour_links
from screenroom.core.engine.parallel import spread

NEIGHBOURS = 20
LEAST_LIFT = 3  # times a set's share of all genes, among a candidate's neighbours
LEAST_SHARE = 0.03
FEWEST_RECOVERED = 10
MOST_EXAMPLES = 20_000  # of listed genes, and of unlisted ones
CHECKED_TOGETHER = (5, 80)  # listed genes behind the surest odds: a quarter of all, within these bounds
LEAST_PROBABILITY, SUREST = 0.01, 0.95
MOST_PER_SET = 25
SETS_AT_ONCE = 500
MANY_SETS, MANY_SIZES = 10, 5

COLUMNS = ["set", "gene_id", "probability", "listed_alike", "n_near", "n_set"]


@dataclass(frozen=True)
class Candidates:
    """`rows` has the unlisted genes near a set's members, with the share of such genes that is listed."""

    rows: pd.DataFrame
    why_none: str = ""
    most_unlisted: float = 1.0  # lists that lacked more could not be so complete where the odds are best


def candidates(points: np.ndarray, sets: Memberships, ids: np.ndarray) -> Candidates:
    """Score genes by their neighbours' memberships, never their own; learn how often a score is listed."""
    nothing = pd.DataFrame(columns=COLUMNS)
    if not sets.names:
        return Candidates(nothing, "A list that was cut from a feature has no members left to find.")
    if not points.shape[1]:
        return Candidates(nothing, "The table has no features to compare genes on.")
    blocks = [slice(first, first + SETS_AT_ONCE) for first in range(0, len(sets.names), SETS_AT_ONCE)]
    links = neighbour_links(unit_length(points), NEIGHBOURS)
    # A set's size and cohesion should leave the gene out. But where sets are few or all of one size, that
    # slight shift would be all that varies, and would give its listing away.
    sizes = sets.sizes[sets.sizes > 1]
    leave_out = len(sizes) >= MANY_SETS and len(set(sizes)) >= MANY_SIZES
    found = spread(_pairs, blocks, sets.matrix, links, leave_out, step="Looking for new members")
    pairs, evidence = (np.concatenate(parts) for parts in zip(*found, strict=True))
    listed = pairs[:, -1]
    if len(listed) and listed.all():
        return Candidates(nothing, "Every gene that lies near a set's members is listed already.")
    if listed.sum() < FEWEST_RECOVERED:
        why = f"Under {FEWEST_RECOVERED} members lie near others of their set, so no odds can be checked."
        return Candidates(nothing, why)
    score = _score(evidence, listed)
    order = np.argsort(-score, kind="stable")
    score, (chosen, gene, near, listed) = score[order], pairs[order].T
    # One complex under fifty names repeats its genes, and is no more evidence for that.
    recovered = np.cumsum((listed == 1) & ~pd.Index(2 * gene + listed).duplicated())
    chance = _chance_listed(score, listed, recovered)
    kept = np.flatnonzero((listed == 0) & (chance >= LEAST_PROBABILITY))
    kept = kept[pd.Series(kept).groupby(chosen[kept]).cumcount() < MOST_PER_SET]
    rows = {
        "set": np.array(sets.names, object)[chosen[kept]],
        "gene_id": ids[gene[kept]],
        "n_near": near[kept],
        "n_set": sets.sizes[chosen[kept]],
        "listed_alike": chance[kept],
    }
    return Candidates(pd.DataFrame(rows), most_unlisted=_most_unlisted(listed, recovered))


def new_members(found: Candidates, unlisted: float) -> pd.DataFrame:
    """The candidates, surest first, if lists lack this share of their true members, at random.

    Among genes that look alike there are then `unlisted / (1 - unlisted)` missing members for each listed
    one (Elkan and Noto 2008).
    """
    listed = found.rows["listed_alike"].to_numpy(float)
    probability = np.minimum(listed / (1 - listed) * unlisted / (1 - unlisted), SUREST)
    return found.rows.assign(probability=probability).loc[probability >= LEAST_PROBABILITY, COLUMNS]


def _pairs(
    block: slice, matrix: csr_array, links: csr_array, leave_out: bool
) -> tuple[np.ndarray, np.ndarray]:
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
    own = listed * leave_out
    others = sizes[chosen] - own
    cohesion = np.maximum(within[chosen] - 2 * vote.real * own, 0) / (others * degrees.mean())
    terms = np.log([vote.real, vote.imag, degrees[gene], others, cohesion + 0.005]).T
    pairs = np.column_stack([chosen + block.start, gene, vote.imag, listed])
    return pairs.astype(np.int32), terms.astype(np.float32)


def _score(evidence: np.ndarray, listed: np.ndarray) -> np.ndarray:
    """The log odds of being listed, but for a constant: the two kinds are sampled apart."""
    from sklearn.linear_model import LogisticRegression

    rng, centred = np.random.default_rng(0), evidence - evidence.mean(axis=0)
    vote, _, _, size, cohesion = centred.T
    terms = np.column_stack([centred, vote * cohesion, size * cohesion])
    sides = [np.flatnonzero(listed == side) for side in (0, 1)]
    sample = np.concatenate(
        [rng.choice(rows, min(len(rows), MOST_EXAMPLES), replace=False) for rows in sides]
    )
    return LogisticRegression(max_iter=300).fit(terms[sample], listed[sample]).decision_function(terms)


def _chance_listed(score: np.ndarray, listed: np.ndarray, recovered: np.ndarray) -> np.ndarray:
    """The share that is listed at each score, best first. None is surer than the surest group.

    `recovered` counts the different listed genes so far.
    """
    from sklearn.isotonic import isotonic_regression

    surest = 1 + np.searchsorted(recovered, np.clip(recovered[-1] / 4, *CHECKED_TOGETHER))
    groups = np.log2(1 + np.arange(len(score)) / surest).astype(int)  # each twice the last
    sizes = np.bincount(groups)
    rates = (np.bincount(groups, listed) + listed.mean()) / (sizes + 2)
    rates = isotonic_regression(rates, sample_weight=sizes, increasing=False)
    return expit(np.interp(-score, -np.bincount(groups, score) / sizes, logit(rates)))


def _most_unlisted(listed: np.ndarray, recovered: np.ndarray) -> float:
    """If nine in ten of the best-scored genes are listed, lists cannot lack over a tenth of their members.

    This is the least upper 99% bound on the unlisted share, down to the first, second... listed gene.
    """
    ends = np.flatnonzero(np.diff(recovered, prepend=0))
    unlisted = recovered[ends] * ((ends + 1) / np.cumsum(listed)[ends] - 1)
    return float(betaincinv(unlisted + 1, recovered[ends], 0.99).min())
