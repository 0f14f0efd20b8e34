"""The Errors, Contamination and Cleaning tabs."""

from typing import Any

import pandas as pd
from dash import html

from screenroom.callbacks.repertoire.view import CloneFocus, PairFocus
from screenroom.components.repertoire import cleaning, contamination, errors
from screenroom.components.shared.page import Captioned, PageRun, Panel, Tab
from screenroom.components.shared.tables import Table
from screenroom.components.shared.widgets import empty, notice
from screenroom.core.repertoire import outputs as pipeline
from screenroom.core.repertoire.artefacts.cleaning import CONTAMINANT, ERROR, clone_key
from screenroom.core.repertoire.artefacts.evidence import Cloud, cloud_around
from screenroom.core.repertoire.artefacts.pairs import CONTAMINATED, UNJUDGED, pair_key
from screenroom.core.repertoire.artefacts.wording import pair_sentence
from screenroom.core.workspace.reviews.notes import Subject, with_decisions


def clone_subject(run: PageRun, cause: str) -> Subject | None:
    """The selected clone, if it is in view and belongs on the tab of this cause."""
    key, (read_as, name) = run.settings(CloneFocus).clone, _chosen_clone(run)
    if not name:
        return None
    suspects = pipeline.artefacts(run).suspects
    for row in suspects[suspects["key"] == key].itertuples():
        origin = (
            f"from {row.source}"
            if row.cause == CONTAMINANT
            else f"beside a clone of {row.parent_count:,.10g}"
        )
        evidence = f"{row.cause}, probability {row.probability:.2f}: a count of {row.count:,.10g} {origin}"
        return (
            Subject("clone", key, f"{row.sequence} in {name}", evidence=evidence)
            if row.cause == cause
            else None
        )
    return Subject("clone", key, f"{read_as} in {name}", evidence="kept") if cause == ERROR else None


def pair_subject(run: PageRun) -> Subject | None:
    pair = _chosen_pair(run)
    key = run.settings(PairFocus).pair
    return None if pair is None else Subject("pair of samples", key, key, evidence=pair_sentence(pair))


def _chosen_clone(run: PageRun) -> tuple[str, str]:
    """The selected clone's letters and sample; blanks unless that is in view."""
    read_as, _, name = run.settings(CloneFocus).clone.partition(" in ")
    known = name in pipeline.sample_names(run) and pipeline.sample(run) in ("", name)
    return (read_as, name) if known else ("", "")


def _called(run: PageRun, cause: str, columns: list[str], none: str) -> Table:
    rows = pipeline.called(run)
    rows = rows[rows["cause"] == cause]
    several = len(pipeline.sample_names(run)) > 1 and not pipeline.sample(run)
    return errors.artefact_table(
        with_decisions(rows, run.notes(), "clone", rows["key"]), [*columns, *["sample"] * several], none
    )


def _notes(found: list[str]) -> Any:
    return notice(*map(html.Div, found)) if found else None


def _error_table(run: PageRun) -> Table:
    judged = pipeline.of_view(run, pipeline.cleaning(run).samples)["errors"].notna().any()
    why = "No clone is this likely to be an error. Perhaps the files were corrected already."
    return _called(run, ERROR, ["parent_count"], why if judged else "Errors cannot be judged.")


def _cloud(run: PageRun) -> Any:
    read_as, name = _chosen_clone(run)
    shown: Cloud | None = cloud_around(read_as, pipeline.verdicts(run, name)) if name else None
    if shown is None:
        called = pipeline.called(run)
        if called["parent_count"].isna().all():
            return None
        largest = called.loc[called["parent_count"].idxmax()]
        read_as, shown = (
            "",
            cloud_around(largest["key"].partition(" in ")[0], pipeline.verdicts(run, largest["sample"])),
        )
    return shown and Captioned(errors.cloud(shown, read_as), errors.cloud_sentence(shown))


def _remarkable_pairs(run: PageRun) -> pd.DataFrame:
    pairs = pipeline.pairs(run)
    return pairs[~pairs["relation"].isin(["", UNJUDGED])].sort_values("share", ascending=False, kind="stable")


def _chosen_pair(run: PageRun) -> pd.Series | None:
    pairs, key = pipeline.pairs(run), run.settings(PairFocus).pair
    sources = [name for name in pipeline.sample_names(run) if key.startswith(name)]
    pairs = pairs[pairs["source"].isin(sources)]
    found = pairs[pair_key(pairs) == key]
    return found.iloc[0] if len(found) else None


def _pair_shown(run: PageRun) -> pd.Series | None:
    """That of the selected contaminant, or the selected pair, or else the worst."""
    suspects, pairs = pipeline.artefacts(run).suspects, pipeline.pairs(run)
    if clone_subject(run, CONTAMINANT):
        clone = suspects[suspects["key"] == clone_key(*_chosen_clone(run))].iloc[0]
        return pairs[(pairs["source"] == clone["source"]) & (pairs["sample"] == clone["sample"])].iloc[0]
    if (chosen := _chosen_pair(run)) is not None:
        return chosen
    return next(
        (each.iloc[0] for each in (_remarkable_pairs(run), pairs.dropna(subset="q")) if len(each)), None
    )


def _matrix(run: PageRun) -> Any:
    pair, every = _pair_shown(run), pipeline.artefacts(run).pairs
    if pair is None:
        why = "Contamination cannot be judged."
        return None if run.reporting else empty(why, "Open two samples or more together, each with counts.")
    size = int(pipeline.artefacts(run).samples["compared"].sum())
    some = f" The {contamination.MOST_SAMPLES} most affected of {size:,} samples." * (
        size > contamination.MOST_SAMPLES
    )
    caption = "Orange: the share of a sample's reads that came from another. Blue: one donor." + some
    return Captioned(contamination.matrix(every, (pair["source"], pair["sample"])), caption)


def _pair_counts(run: PageRun) -> Any:
    if (pair := _pair_shown(run)) is None:
        return None
    names, share = (pair["source"], pair["sample"]), pair["share"] if pair["relation"] == CONTAMINATED else 0
    if pair["relation"] == UNJUDGED:
        return empty(pair_sentence(pair))
    return Captioned(
        contamination.pair_counts(pipeline.paired_clones(run, names), names, share), pair_sentence(pair)
    )


def _pair_table(run: PageRun) -> Table | None:
    if pipeline.pairs(run)["q"].isna().all():
        return None
    pairs = _remarkable_pairs(run)
    return contamination.pair_table(with_decisions(pairs, run.notes(), "pair of samples", pair_key(pairs)))


def _contaminant_table(run: PageRun) -> Table | None:
    if pipeline.pairs(run)["q"].isna().all():
        return None
    return _called(run, CONTAMINANT, ["source"], "No clone is this likely to have come from another sample.")


def _cleaned(run: PageRun) -> pd.DataFrame:
    return pipeline.of_view(run, pipeline.cleaning(run).samples)


def _causes(run: PageRun) -> Any:
    if _cleaned(run)["clones_before"].isna().all():
        return empty(
            "Nothing can be cleaned.", "Errors and contamination are judged from counts, and there are none."
        )
    return cleaning.causes(pipeline.called(run))


def _before_and_after(measure: str, help: str) -> Panel:
    def draw(run: PageRun) -> Any:
        samples = _cleaned(run)
        return cleaning.before_and_after(samples, measure) if samples["clones_before"].notna().any() else None

    return Panel(f"{measure}-cleaned", draw, measure.capitalize(), help, width=4, height=230, report=True)


ERRORS = [
    Panel("error-notes", lambda run: _notes(pipeline.artefact_notes(run)[0])),
    Panel(
        "errors",
        _error_table,
        "Errors, largest first",
        "Click one to see it beside its parent.",
        width=7,
        height=390,
        slow=True,
        report=True,
    ),
    Panel(
        "cloud",
        _cloud,
        "A clone and its errors",
        "Misread copies lie far below the clone that they come from.",
        width=5,
        height=350,
        slow=True,
        report=True,
    ),
]
CONTAMINATION = [
    Panel(
        "matrix",
        _matrix,
        "Reads that strayed",
        "Click a square to plot that pair.",
        width=6,
        height=320,
        report=True,
    ),
    Panel(
        "pair",
        _pair_counts,
        "The pair's clones",
        "Contaminants lie far below equal frequency, unless they fill a blank; one donor's lie about it.",
        width=6,
        height=320,
        slow=True,
        report=True,
    ),
    Panel("pair-notes", lambda run: _notes(pipeline.artefact_notes(run)[1])),
    Panel("pairs", _pair_table, "Pairs that share clones", width=6, height=280, report=True),
    Panel(
        "contaminants",
        _contaminant_table,
        "Contaminants, largest first",
        width=6,
        height=280,
        slow=True,
        report=True,
    ),
]
CLEANING = [
    Panel("causes", _causes, "Artefacts by cause", width=4, height=230, report=True),
    _before_and_after(
        "clones", "Distinct junctions, before and after errors are merged and contaminants removed."
    ),
    _before_and_after("diversity", cleaning.DIVERSITY),
    Panel(
        "cleaned",
        lambda run: cleaning.cleaning_table(_cleaned(run)),
        "Each sample, before and after",
        height=230,
        report=True,
    ),
]
TABS = [
    Tab("errors", "Errors", ERRORS),
    Tab("contamination", "Contamination", CONTAMINATION),
    Tab("cleaning", "Cleaning", CLEANING),
]
