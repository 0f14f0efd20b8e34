"""Which chain to score, from what the files say and how their sequences end."""

import numpy as np
import pandas as pd
import pyarrow as pa

from screenroom.core.errors import InputError
from screenroom.core.readers.account import Account, files_named, some
from screenroom.core.readers.choices import ask
from screenroom.core.readers.repertoires.choices import ALL_CHAINS, CHAINS, RepertoireChoices
from screenroom.core.readers.repertoires.receptors import Receptors
from screenroom.core.readers.repertoires.sequences import AMINO_ACIDS, sampled, shared_letters
from screenroom.core.readers.tables.values import Text

# Sequences of one chain end in the same few J genes, even across species; two chains share almost none.
LEAST_SHARED_ENDINGS = 0.15
FEWEST_QUERIES, FEWEST_REFERENCES = 8, 30  # to judge that by

Ready = list[tuple[Receptors, pd.Categorical]]


def chain_to_score(
    queries: Ready, references: Ready, alphabet: str, choices: RepertoireChoices, account: Account
) -> str:
    """The one chain to score, or "" where no file says or all are wanted."""
    if choices.chain:
        return "" if choices.chain == ALL_CHAINS else choices.chain
    in_queries, in_references = _chain_counts(queries), _chain_counts(references)
    query_names, reference_names = (
        files_named(each.name for each, _ in group) for group in (queries, references)
    )
    mismatch = f"Use a reference of the same chain, or set {ask('chain')} to all to score them anyway."
    if in_queries and in_references:
        if shared := {chain: count for chain, count in in_references.items() if chain in in_queries}:
            return _main_chain(shared)
        raise InputError(
            f"{query_names} holds {some(in_queries)} chains, and the reference {reference_names} "
            f"holds {some(in_references)}. {mismatch}"
        )
    if not references:
        return _main_chain(in_queries)
    # One side at most names its chains; the other's is told by how its sequences end.
    labelled, plain = (references, queries) if in_references else (queries, references)
    examples, ending = _examples(plain, ""), -3 if alphabet == AMINO_ACIDS else -9
    likeness = {
        chain: shared_letters(_examples(labelled, chain), examples, ending)
        for chain in in_references or in_queries or [""]
    }
    chain = max(likeness, key=likeness.__getitem__)
    if _usable(queries) >= FEWEST_QUERIES and _usable(references) >= FEWEST_REFERENCES:
        if likeness[chain] < LEAST_SHARED_ENDINGS and in_queries:
            raise InputError(
                f"{query_names} holds {some(in_queries)} chains, and the reference {reference_names} "
                f"is of another: their sequences end differently. {mismatch}"
            )
        if likeness[chain] < LEAST_SHARED_ENDINGS:
            account.warn(
                f"The sequences of {query_names} end unlike those of the reference {reference_names}. "
                "If they are of another chain, most will be flagged for that alone."
            )
    if len(likeness) > 1:
        account.note(
            f"Chain {chain} is scored, as its sequences end like those of {some(e.name for e, _ in plain)}."
        )
    return chain


def _usable(group: Ready) -> int:
    return sum(int((reasons.codes == 0).sum()) for _, reasons in group)


def _chain_counts(group: Ready) -> dict[str, int]:
    counts = np.zeros(len(CHAINS) + 1, int)
    for each, reasons in group:
        counts += np.bincount(each.chains[reasons.codes == 0] + 1, minlength=len(counts))
    return {
        CHAINS[index]: int(counts[index + 1])
        for index in np.argsort(-counts[1:], kind="stable")
        if counts[index + 1]
    }


def _main_chain(counts: dict[str, int]) -> str:
    """The commonest; of a pair, the beta or heavy chain, which says more."""
    return max(counts, key=lambda chain: counts[chain] * (2 if chain in ("TRB", "IGH") else 1), default="")


def _examples(group: Ready, chain: str) -> Text:
    found: list[str] = []
    for each, reasons in group:
        wanted = (reasons.codes == 0) & ((each.chains == CHAINS.index(chain)) if chain else True)
        found += sampled(each.sequences if wanted.all() else each.sequences.filter(wanted)).to_pylist()
    return pa.array(found, pa.large_string())
