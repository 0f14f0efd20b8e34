"""Samples and their reference, brought to one alphabet, one chain and the same conserved ends."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from screenroom.core import limits
from screenroom.core.errors import InputError
from screenroom.core.readers.account import Account, files_named
from screenroom.core.readers.choices import ask
from screenroom.core.readers.repertoires.chains import chain_to_score
from screenroom.core.readers.repertoires.choices import CHAINS, RepertoireChoices
from screenroom.core.readers.repertoires.data import Repertoires, Sample
from screenroom.core.readers.repertoires.receptors import SEQUENCE, ReceptorFile, Receptors, open_receptors
from screenroom.core.readers.repertoires.sequences import (
    AMINO_ACIDS,
    NO_SEQUENCE,
    NUCLEOTIDES,
    has_conserved_ends,
    reasons_for,
    sampled,
    shared_letters,
    without_ends,
)
from screenroom.core.readers.tables.formats import beside_main
from screenroom.core.readers.tables.names import check_chosen, distinct, find
from screenroom.core.readers.tables.sources import Paths, as_paths, names_of, refusing_damage, stem
from screenroom.core.readers.tables.values import as_series

MOST_SAMPLES = 1000
CALIBRATION_BYTES = 50_000_000


def read_repertoires(
    query: Paths,
    reference: Paths = (),
    clean: Paths = (),
    calibration: Paths = (),
    *,
    choices: RepertoireChoices = RepertoireChoices(),  # noqa: B008
) -> Repertoires:
    """Each query file is a sample, or several. The reference's files are pooled, as are the clean ones."""
    account = Account()
    groups = [
        [
            open_receptors(path, name, beside_main(path, choices, sheets) if sheets else choices, account)
            for path, name in zip(paths, names_of(paths), strict=True)
        ]
        for paths, sheets in zip(
            map(as_paths, (query, reference, clean)), ("", "reference", "clean"), strict=True
        )
    ]
    if not groups[0]:
        raise InputError("Give at least one file of sequences to screen.")
    files = [file for group in groups for file in group]
    columns = [column for file in files for column in file.table.columns]
    for choice in ("sequence_column", "count_column", "sample_column"):
        check_chosen(
            choice, getattr(choices, choice), columns, files_named(file.table.name for file in files)
        )
    alphabet = _common_alphabet(files, choices)
    account.choose("alphabet", "aa" if alphabet == AMINO_ACIDS else "nt")
    queries, references, cleans = (
        [file.read(alphabet, choices, whole=group is groups[0]) for file in group] for group in groups
    )
    every = [*queries, *references, *cleans]
    limits.check_limit(
        sum(len(each.counts) for each in every), limits.SEQUENCES, "sequences", "This data set"
    )
    with_ends = _with_ends(every, alphabet, account)
    trimmed = {id(each) for each, ends in zip(every, with_ends, strict=True) if ends and not all(with_ends)}
    if trimmed:
        lacking = files_named(each.name for each in every if id(each) not in trimmed)
        account.note(
            f"The sequences of {lacking} lack the conserved first and last residue, so these were trimmed "
            f"from {files_named(each.name for each in every if id(each) in trimmed)} to match."
        )

    def prepared(each: Receptors) -> tuple[Receptors, pd.Categorical]:
        reasons = reasons_for(each.sequences, alphabet)
        if id(each) in trimmed:
            scored = pa.array(reasons.codes == 0)
            cut = pc.if_else(scored, without_ends(each.sequences, alphabet), each.sequences)
            each = replace(each, sequences=cut)
            reasons = _also(reasons, np.asarray(pc.equal(cut, "")), NO_SEQUENCE)
        if (blank := np.asarray(reasons == NO_SEQUENCE)).any():
            each = replace(each, sequences=pc.if_else(blank, "", each.sequences))
        reasons = _also(reasons, each.unproductive, "not productive")
        return each, _also(reasons, each.counts == 0, "count of zero")

    ready = [[prepared(each) for each in group] for group in (queries, references, cleans)]
    chain = chain_to_score(ready[0], ready[1], alphabet, choices, account)
    account.choose("chain", chain or choices.chain)
    samples = [sample for each in ready[0] for sample in _split(_sample(*each, chain), each[0].sample_column)]
    samples = [
        replace(sample, name=name)
        for sample, name in zip(samples, distinct(each.name for each in samples), strict=True)
    ]
    _account_for(samples, queries, "", account)
    pooled = []
    for role, group, read in zip(("reference", "clean set"), ready[1:], (references, cleans), strict=True):
        parts = [_sample(*each, chain) for each in group]
        _account_for(parts, read, f" ({role})", account)
        pooled.append(_pooled(parts) if parts else None)
    return Repertoires(
        tuple(samples),
        alphabet,
        reference=pooled[0],
        clean=pooled[1],
        chain=chain,
        conserved_ends=all(with_ends),
        calibration=_calibration(calibration),
        reading=account.reading(),
    )


def _common_alphabet(files: list[ReceptorFile], choices: RepertoireChoices) -> str:
    wanted = {"aa": [AMINO_ACIDS], "nt": [NUCLEOTIDES], None: [AMINO_ACIDS, NUCLEOTIDES]}[choices.alphabet]
    for alphabet in wanted:
        if all(alphabet in file.columns for file in files):
            return alphabet
    lacking = [next(file for file in files if alphabet not in file.columns) for alphabet in wanted]
    held = [f"{file.table.name} holds {' '.join(file.columns)}" for file in lacking]
    if choices.alphabet:
        raise InputError(f"{held[0]}, but {wanted[0]} were chosen as the {ask('alphabet')}.")
    raise InputError(f"{held[0]} and {held[1]}. Each can be screened only against its own kind.")


def _with_ends(files: list[Receptors], alphabet: str, account: Account) -> list[bool]:
    """Which files have the conserved ends. A list of merely odd sequences is not taken to be trimmed."""
    found = [has_conserved_ends(each.sequences, alphabet) for each in files]
    if all(found) or not any(found):
        return found
    trimmed = without_ends(sampled(files[found.index(True)].sequences), alphabet)
    for index, each in enumerate(files):
        if found[index] or find([each.column], SEQUENCE):
            continue
        if shared_letters(each.sequences, trimmed, 0, 1 if alphabet == AMINO_ACIDS else 2) < 0.4:
            account.warn(f"The sequences of {each.name} do not begin as CDR3s do. They are used as they are.")
            found[index] = True
    return found


def _also(reasons: pd.Categorical, where: np.ndarray, reason: str) -> pd.Categorical:
    """A further reason, for the rows that have none yet."""
    where = where & (reasons.codes == 0)
    if where.any():
        reasons = reasons.copy() if reason in reasons.categories else reasons.add_categories(reason)
        reasons[where] = reason
    return reasons


def _sample(each: Receptors, reasons: pd.Categorical, chain: str) -> Sample:
    for index, other in enumerate(CHAINS):
        if chain and other != chain:
            reasons = _also(reasons, each.chains == index, f"another chain ({other})")
    whole = (each.counts == np.rint(each.counts)).all() and each.counts.max() < 2**53
    counts = each.counts.astype(np.int64) if whole else each.counts
    return Sample(stem(each.name), each.rows, as_series(each.sequences), counts, reasons)


def _split(sample: Sample, column: str | None) -> Iterator[Sample]:
    groups = sample.rows.groupby(column, sort=False).indices if column else {}
    if len(groups) > MOST_SAMPLES:
        raise InputError(
            f"{sample.name}: column {column} names {len(groups):,} samples, and the limit is "
            f"{MOST_SAMPLES:,}. Set the {ask('sample_column')} to another, or to none."
        )
    if len(groups) < 2:
        yield sample
        return
    for name, rows in groups.items():
        sequences = sample.sequences.iloc[rows].reset_index(drop=True)
        yield Sample(
            name or sample.name, sample.rows.iloc[rows], sequences, sample.counts[rows], sample.reasons[rows]
        )


def _pooled(parts: list[Sample]) -> Sample:
    if len(parts) == 1:
        return parts[0]
    return Sample(
        files_named(part.name for part in parts),
        pd.concat([part.rows for part in parts]),
        pd.concat([part.sequences for part in parts], ignore_index=True),
        np.concatenate([part.counts for part in parts]),
        pd.api.types.union_categoricals([part.reasons for part in parts]),
    )


def _account_for(samples: list[Sample], files: list[Receptors], role: str, account: Account) -> None:
    """Count the rows set aside, and refuse a role that is left with none."""
    if not samples:
        return
    tally = pd.concat([sample.reasons.value_counts() for sample in samples]).groupby(level=0).sum()
    aside = {reason: int(rows) for reason, rows in tally.items() if reason and rows}
    if not tally[""]:
        raise InputError(
            f"{files_named(file.name for file in files)}: "
            f"no sequence in column {files[0].column} can be scored "
            f"({'; '.join(f'{reason}: {rows:,}' for reason, rows in aside.items())})."
        )
    for reason, rows in aside.items():
        account.set_aside(reason + role, rows)


def _calibration(given: Paths) -> bytes | None:
    paths = as_paths(given)
    if len(paths) > 1:
        raise InputError(f"Give one calibration, not {len(paths)}.")
    for path in paths:
        limits.check_limit(path.stat().st_size, CALIBRATION_BYTES, "bytes as a calibration", path.name)
        with refusing_damage(path.name):
            return path.read_bytes()
    return None
