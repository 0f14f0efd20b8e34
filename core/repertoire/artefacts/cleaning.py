"""The clones that a threshold calls artefacts, and the samples without them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from scipy.special import xlogy

from screenroom.core.engine.parallel import in_threads
from screenroom.core.readers.repertoires.data import Sample
from screenroom.core.repertoire.artefacts.contamination import Contamination
from screenroom.core.repertoire.artefacts.neighbours import EDITS
from screenroom.core.repertoire.artefacts.pairs import CONTAMINATED, relations
from screenroom.core.repertoire.artefacts.samples import LIKELY, SampleErrors, comparable
from screenroom.core.repertoire.models.coding import as_text, whole

ERROR, CONTAMINANT = "error", "contaminant"


@dataclass(frozen=True)
class Artefacts:
    """All that does not depend on the threshold. Samples and clones are numbered as in `SampleErrors`."""

    pairs: pd.DataFrame  # source, sample, share, q, relation
    strays: pd.DataFrame  # sample, clone, source, probability: each clone's likeliest source
    suspects: pd.DataFrame  # a row for each clone that is more likely an artefact than not, largest first
    samples: pd.DataFrame  # reads, clones, entropy_sum (of n log n), error_rate, unjudged, compared


@dataclass(frozen=True)
class Cleaning:
    """One threshold's calls."""

    called: np.ndarray  # rows of the suspects
    sample: np.ndarray  # of each of them
    into: np.ndarray  # for each of them, the clone that takes its reads; −1 if they are removed
    samples: pd.DataFrame  # a row for each sample: what was called, and clones and diversity before and after


def list_artefacts(
    samples: Sequence[Sample], judged: Sequence[SampleErrors], found: Contamination, same_donor: str
) -> Artefacts:
    pairs, names = relations(samples, judged, found, same_donor), [each.name for each in samples]
    real = pairs.loc[pairs["relation"] == CONTAMINATED, ["source", "sample"]]
    strays = found.strays.merge(pd.DataFrame({name: real[name].cat.codes for name in real}))
    strays = strays.sort_values("probability", kind="stable").drop_duplicates(
        ["sample", "clone"], keep="last"
    )
    parts = in_threads(
        lambda at: _suspects(samples[at], judged[at], strays[strays["sample"] == at]), range(len(samples))
    )
    suspects = pd.concat(parts, ignore_index=True)
    suspects["sample"] = pd.Categorical(names, names).repeat([len(each) for each in parts])
    suspects["source"] = pd.Categorical.from_codes(suspects["source"], names)
    suspects = suspects.sort_values(
        ["count", "probability"], ascending=False, kind="stable", ignore_index=True
    )
    totals = {
        "sample": names,
        "reads": [each.counts.sum() for each in samples],
        "clones": [len(each.clones) if comparable(each) else np.nan for each in judged],
        "clone_reads": [each.reads.sum() for each in judged],
        "entropy_sum": [xlogy(each.reads, each.reads).sum() for each in judged],
        "error_rate": [np.nan if each.unjudged else each.errors.rate for each in judged],
        "unjudged": [each.unjudged for each in judged],
        "lineages": [each.lineages for each in judged],
        "compared": [comparable(each) and sum(map(comparable, judged)) > 1 for each in judged],
    }
    return Artefacts(pairs, strays, suspects, pd.DataFrame(totals))


def clone_key(read_as: Any, sample: Any) -> Any:
    """What names a clone in an address and a review: for strings, or columns of them."""
    return read_as + " in " + sample


def stray_chances(size: int, strays: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """From one sample's strays: each of its clones' probability of having strayed, and its source or −1."""
    probability, source = np.zeros(size, np.float32), np.full(size, -1, np.int16)
    probability[strays["clone"]], source[strays["clone"]] = strays["probability"], strays["source"]
    return probability, source


def largest_rows(sample: Sample, judged: SampleErrors) -> np.ndarray:
    """For each clone, the row of the input that has most of its reads."""
    order, rows = np.argsort(-sample.counts, kind="stable")[::-1], np.empty(len(judged.clones) + 1, np.intp)
    rows[judged.clones.of_row[order]] = order
    return rows[:-1]


def _suspects(sample: Sample, judged: SampleErrors, strays: pd.DataFrame) -> pd.DataFrame:
    errors, (strayed, source) = judged.errors, stray_chances(len(judged.clones), strays)
    clones = np.flatnonzero(np.fmax(errors.probability, strayed) >= LIKELY)
    misread = errors.probability[clones] > strayed[clones]
    parents = pa.array(errors.parent[clones], mask=~misread)
    sequences = judged.clones.sequences
    return pd.DataFrame(
        {
            "sequence": pd.array(as_text(sample.sequences).take(largest_rows(sample, judged)[clones]), "str"),
            "key": clone_key(pd.array(sequences.take(clones), "str"), sample.name),
            "count": whole(judged.reads[clones]),
            "cause": pd.Categorical.from_codes(~misread * 1, [ERROR, CONTAMINANT]),
            "probability": np.fmax(errors.probability, strayed)[clones],
            "edit": pd.Categorical.from_codes(np.where(misread, errors.edit[clones], -1), EDITS),
            "parent": pd.array(sequences.take(parents), "str"),
            "parent_count": np.where(misread, judged.reads[errors.parent[clones]], np.nan),
            "source": np.where(misread, -1, source[clones]),
            "clone": clones.astype(np.int32),
            "parent_clone": np.where(misread, errors.parent[clones], -1),
        }
    )


def clean_at(artefacts: Artefacts, threshold: float) -> Cleaning:
    """Errors go to their parents, or on to the first that is not called; contaminants take theirs along."""
    suspects, totals = artefacts.suspects, artefacts.samples
    called = np.flatnonzero(suspects["probability"].to_numpy() >= threshold)
    sample = suspects["sample"].cat.codes.to_numpy()[called]
    clone, into, reads, parent_reads, probability = (
        suspects[column].to_numpy()[called]
        for column in ("clone", "parent_clone", "count", "parent_count", "probability")
    )
    misread, sizes = into >= 0, totals["clones"].fillna(0).to_numpy(int)
    starts, place = (np.cumsum(sizes) - sizes)[sample], np.full(sizes.sum(), -1, np.int32)
    place[starts + clone] = np.arange(len(called))
    climbing = np.flatnonzero(misread)
    while len(climbing := climbing[place[starts[climbing] + into[climbing]] >= 0]):
        above = place[starts[climbing] + into[climbing]]
        into[climbing], parent_reads[climbing] = into[above], parent_reads[above]
        climbing = climbing[into[climbing] >= 0]

    def by_sample(values: np.ndarray, rows: np.ndarray | slice = slice(None)) -> np.ndarray:
        return np.bincount(sample[rows], values, len(totals))

    merged = np.flatnonzero(into >= 0)
    parent, _ = pd.factorize(starts[merged] + into[merged])
    gained = np.bincount(parent, reads[merged])
    one_child = np.empty(len(gained), np.intp)
    one_child[parent] = merged
    before, removed = parent_reads[one_child], by_sample(reads * (into < 0))
    grown = xlogy(before + gained, before + gained) - xlogy(before, before)
    entropy_sum = totals["entropy_sum"] - by_sample(xlogy(reads, reads)) + by_sample(grown, one_child)
    errors, contaminants = by_sample(misread), by_sample(~misread)
    columns = {
        "error_rate": totals["error_rate"],
        "errors": pd.Series(errors, dtype="Int64").where(totals["unjudged"] == ""),
        "contaminants": pd.Series(contaminants, dtype="Int64").where(totals["compared"]),
        "expected_errors": by_sample(probability * misread),
        "expected_contaminants": by_sample(probability * ~misread),
        "reads_before": whole(totals["reads"].to_numpy()),
        "reads_merged": whole(by_sample(reads * (into >= 0))),
        "reads_removed": whole(removed),
        "reads_after": whole(totals["reads"].to_numpy() - removed),
        "clones_before": totals["clones"].astype("Int64"),
        "clones_after": (totals["clones"] - errors - contaminants).astype("Int64"),
        "diversity_before": _diversity(totals["clone_reads"], totals["entropy_sum"]),
        "diversity_after": _diversity(totals["clone_reads"] - removed, entropy_sum),
    }
    return Cleaning(called, sample, into, totals[["sample"]].assign(**columns))


def _diversity(reads: pd.Series, entropy_sum: pd.Series) -> pd.Series:
    """The exponential of Shannon's entropy: the number of equal clones that would be as diverse."""
    return reads * np.exp(-entropy_sum / reads.where(reads > 0))


def changed_calls(before: Artefacts, earlier: Cleaning, now: Artefacts, later: Cleaning) -> pd.DataFrame:
    """The clones that only one of two runs on the same samples calls artefacts."""
    was, are = before.suspects.iloc[earlier.called], now.suspects.iloc[later.called]
    old, new = (each["clone"] * len(now.samples) + each["sample"].cat.codes for each in (was, are))
    parts = [
        rows.assign(change=rows["cause"].astype("str") + f"s {change}")
        for change, rows in (("gained", are[~new.isin(old)]), ("lost", was[~old.isin(new)]))
    ]
    return pd.concat(parts)[["change", "sequence", "sample", "count", "probability"]]
