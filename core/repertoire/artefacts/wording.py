"""What the count models found and assumed, in sentences that the page, the command and the report share."""

from collections.abc import Mapping

import pandas as pd

from screenroom.core.plural import counted
from screenroom.core.readers.account import some
from screenroom.core.repertoire.artefacts.pairs import CONTAMINATED, DUPLICATE, RELATED, SAME_DONOR, UNJUDGED
from screenroom.core.repertoire.wording import percent

MOST_NAMED = 6


def called_and_precision(samples: pd.DataFrame, kind: str) -> tuple[int | None, str]:
    """How many "errors" or "contaminants" are called, None if none can be; and how many should be true."""
    if samples[kind].isna().all():
        return None, ""
    number = int(samples[kind].sum())
    share = samples[f"expected_{kind}"].sum() / max(number, 1)
    return number, f"{'over 99%' if share > 0.995 else format(share, '.0%')} expected true" if number else ""


def summary_lines(samples: pd.DataFrame, pairs: pd.DataFrame) -> dict[str, str]:
    lines = {}
    for label, kind in (("Sequencing errors", "errors"), ("Contaminants", "contaminants")):
        number, precision = called_and_precision(samples, kind)
        lines[label] = (
            "cannot be judged"
            if number is None
            else counted(number, "clone") + f", {precision}" * bool(number)
        )
    if len(leaks := pairs[pairs["relation"] == CONTAMINATED].sort_values("share", ascending=False)):
        named = (
            f"{each.source} → {each.sample} ({percent(each.share)} of reads)" for each in leaks.itertuples()
        )
        lines["Contamination"] = _listed(list(named))
    if samples["clones_before"].notna().any():
        before, after, merged, removed = samples[
            ["clones_before", "clones_after", "reads_merged", "reads_removed"]
        ].sum()
        lines["Cleaned"] = (
            f"{before:,.0f} clones to {after:,.0f}; of {samples['reads_before'].sum():,.10g} reads, "
            f"{merged:,.10g} merged and {removed:,.10g} removed"
        )
    return lines


def error_notes(samples: pd.DataFrame) -> list[str]:
    notes = [
        f"Sequencing errors cannot be judged in {some(group['sample'], MOST_NAMED)}: {why}."
        for why, group in samples[samples["unjudged"] != ""].groupby("unjudged")
    ]
    if len(b_cells := samples.loc[samples["lineages"] & (samples["unjudged"] == ""), "sample"]):
        notes.append(
            f"B cells ({some(b_cells, MOST_NAMED)}): lineages are kept. Hypermutation is assumed to "
            "spare the conserved first and last residue, so changes there set the error rate, and variants "
            "beyond what that rate explains are real."
        )
    return notes


def pair_notes(pairs: pd.DataFrame, donors: Mapping[str, str]) -> list[str]:
    """`donors` gives each sample's, or "" where its file names none."""
    once = pairs[pairs["relation"].isin([DUPLICATE, RELATED])]
    once = once[once["source"].cat.codes < once["sample"].cat.codes]
    named: dict[str, list[str]] = {}
    for first, second, relation in once[["source", "sample", "relation"]].itertuples(index=False):
        strangers = relation == RELATED and donors[first] and donors[second]
        named.setdefault("strangers" if strangers else relation, []).append(f"{first} and {second}")
    sentences = {
        DUPLICATE: "The same data twice: {}.",
        RELATED: "Related, as one donor's samples are, so their shared clones are kept: {}.",
        "strangers": "Named as different donors, yet related: {}. Look for a swap or heavy contamination.",
    }
    return [sentence.format(_listed(named[kind])) for kind, sentence in sentences.items() if kind in named]


def pair_sentence(pair: pd.Series) -> str:
    source, sample = pair["source"], pair["sample"]
    if pair["relation"] == CONTAMINATED:
        sure = f"q = {pair['q']:.1g}" if pair["q"] >= 1e-6 else "q under 1e-6"
        return f"{percent(pair['share'])} of the reads of {sample} came from {source} ({sure})."
    return {
        RELATED: f"{source} and {sample} share clones in proportion, as one donor's do. All are kept.",
        DUPLICATE: f"{source} and {sample} are the same data twice.",
        SAME_DONOR: f"{source} and {sample} are named as one donor's, so their shared clones are kept.",
        UNJUDGED: f"Without counts in both, {source} and {sample} cannot be compared.",
        "": f"There is no sign that reads strayed from {source} into {sample}.",
    }[pair["relation"]]


def methods(samples: pd.DataFrame, threshold: float) -> str:
    parts = []
    if len(rates := samples["error_rate"].dropna()):
        span = " to ".join(dict.fromkeys(percent(round(each, 7)) for each in (rates.min(), rates.max())))
        parts.append(
            "A clone's probability of being a sequencing error came from a mixture model of its count, given "
            "those of its neighbours within two substitutions or one indel, against its chance of being "
            f"real, given its pgen. Rates were fitted to each sample ({span} a base)."
        )
    if samples["compared"].any():
        parts.append(
            "Each clone that two samples share was modelled as public, as one donor's, or as having strayed "
            "in either direction. Each direction had a likelihood-ratio test, and counted at a "
            "Benjamini-Hochberg q of 0.05."
        )
    if parts:
        parts.append(
            f"At a probability of {threshold:g} or more, errors were merged and contaminants removed."
        )
    return " ".join(parts)


def _listed(items: list[str]) -> str:
    return "; ".join(items[:MOST_NAMED]) + f"; and {len(items) - MOST_NAMED:,} more" * (
        len(items) > MOST_NAMED
    )
