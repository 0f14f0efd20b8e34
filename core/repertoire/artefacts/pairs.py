"""How each pair of samples stands: contaminated, related or the same file twice."""

import re
from collections.abc import Sequence
from fnmatch import fnmatchcase

import numpy as np
import pandas as pd

from screenroom.core.errors import InputError
from screenroom.core.numerics.statistics import benjamini_hochberg
from screenroom.core.readers.account import shortened, some
from screenroom.core.readers.repertoires.data import Sample
from screenroom.core.repertoire.artefacts.contamination import SIGNIFICANT, Contamination
from screenroom.core.repertoire.artefacts.samples import SampleErrors, comparable

CONTAMINATED, RELATED, DUPLICATE, SAME_DONOR, UNJUDGED = (
    "contaminated",
    "related",
    "duplicate",
    "same donor",
    "no counts",
)

ONE_DONOR = (RELATED, DUPLICATE, SAME_DONOR)


def relations(
    samples: Sequence[Sample], judged: Sequence[SampleErrors], found: Contamination, same_donor: str
) -> pd.DataFrame:
    """A row for each ordered pair: source, sample, share, q and relation.

    One donor's samples have a share of 0 and a q of 1; a pair that cannot be judged has neither.
    """
    size, names = len(samples), [each.name for each in samples]
    at = found.pairs["source"].to_numpy(), found.pairs["sample"].to_numpy()
    share, p, related = np.zeros((size, size)), np.ones((size, size)), np.zeros((size, size), bool)
    share[at], p[at], related[at] = (found.pairs[column].to_numpy() for column in ("share", "p", "related"))
    counted = np.array([comparable(each) for each in judged])
    duplicate, named = (
        np.equal.outer(each, each) for each in (_contents(samples), _donors(samples, same_donor))
    )
    exempt, unjudged = duplicate | named | related, ~np.outer(counted, counted)
    q = benjamini_hochberg(np.where(exempt | unjudged, np.nan, p).ravel()).reshape(size, size)
    relation = np.select(
        [duplicate, named, related, unjudged, q <= SIGNIFICANT],
        [DUPLICATE, SAME_DONOR, RELATED, UNJUDGED, CONTAMINATED],
        "",
    )
    source, sample = np.nonzero(~np.eye(size, dtype=bool))
    return pd.DataFrame(
        {
            "source": pd.Categorical.from_codes(source, names),
            "sample": pd.Categorical.from_codes(sample, names),
            "share": np.select([exempt, unjudged], [0, np.nan], share)[source, sample],
            "q": np.where(exempt, 1, q).clip(1e-300)[source, sample],
            "relation": relation[source, sample],
        }
    )


def pair_key(pairs: pd.DataFrame) -> pd.Series:
    """What names each ordered pair in an address and a review."""
    return pairs["source"].astype("str") + " → " + pairs["sample"].astype("str")


def _contents(samples: Sequence[Sample]) -> np.ndarray:
    """A label that samples share if they have the same sequences and counts, in any order."""
    labels = np.arange(len(samples))
    sizes = pd.DataFrame([(len(each.counts), float(each.counts.sum())) for each in samples])
    seen: dict[int, int] = {}
    for at in np.flatnonzero(sizes.duplicated(keep=False)).tolist():
        rows = pd.DataFrame(
            {"sequence": samples[at].sequences.array, "count": samples[at].counts.astype(float)}
        )
        labels[at] = seen.setdefault(int(pd.util.hash_pandas_object(rows, index=False).sum()), at)
    return labels


def _donors(samples: Sequence[Sample], same_donor: str) -> np.ndarray:
    """A label that samples share if their files, or the user's groups of names, give them one donor."""
    labels = pd.factorize(pd.Series([each.donor or at for at, each in enumerate(samples)], dtype=object))[0]
    names = [each.name for each in samples]
    for group in re.split(r"[;\n]", same_donor):
        members: list[int] = []
        for pattern in filter(None, map(str.strip, group.split(","))):
            literal = pattern.casefold().replace("[", "[[]")
            matched = [at for at, name in enumerate(names) if fnmatchcase(name.casefold(), literal)]
            if not matched:
                raise InputError(
                    f"“Same donor” (--same-donor) names “{shortened(pattern)}”, which is none of the samples "
                    f"({some(names, 6)}). In a name, * matches anything."
                )
            members += matched
        labels[np.isin(labels, labels[members])] = labels[members[:1]]
    return labels
