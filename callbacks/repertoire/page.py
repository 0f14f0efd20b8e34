"""The Repertoire page."""

import math
from collections.abc import Callable
from typing import Any

from screenroom.callbacks.repertoire import artefacts, files
from screenroom.callbacks.repertoire.view import Focus, Histogram, PastedFocus
from screenroom.components.repertoire import rates, residues, scores, tables
from screenroom.components.shared.page import Adapted, Captioned, Control, Page, PageRun, Panel, Section, Tab
from screenroom.components.shared.tables import Table
from screenroom.components.shared.widgets import empty, facts
from screenroom.core.plural import counted
from screenroom.core.repertoire import outputs as pipeline
from screenroom.core.repertoire import wording
from screenroom.core.repertoire.artefacts.cleaning import CONTAMINANT, ERROR
from screenroom.core.repertoire.scale.ranking import count_above
from screenroom.core.repertoire.scale.rates import Flags
from screenroom.core.repertoire.settings import (
    Donors,
    FitCheck,
    Model,
    Pasted,
    Removal,
    Threshold,
    View,
)
from screenroom.core.workspace.reviews.notes import Subject, with_decisions

SLIDER_RATES = (1e-4, 0.5)


def _headline(run: PageRun) -> Any:
    rates, cleaned = (
        pipeline.of_view(run, each) for each in (pipeline.sample_rates(run), pipeline.cleaning(run).samples)
    )
    several = len(pipeline.sample_names(run)) > 1
    return tables.headline(rates, pipeline.reference(run), pipeline.cut(run), cleaned, several)


def _cautions(run: PageRun) -> Any:
    about_flags = run.text("tab") not in [tab.id for tab in artefacts.TABS]
    return tables.cautions(pipeline.cautions(run) if about_flags else run.result(run.data).reading.warnings)


def _histogram(run: PageRun) -> Captioned:
    reference, log = pipeline.reference(run), run.settings(Histogram).log_scale
    drawn = scores.histogram(pipeline.in_view(run), reference.clean, pipeline.cut(run).threshold, log=log)
    return Captioned(drawn, f"Clean: {wording.clean_source(reference)}.")


def _sample_rates(run: PageRun) -> Any:
    if len(pipeline.sample_names(run)) < 2 or (run.reporting and pipeline.sample(run)):
        return None
    drawn = rates.sample_rates(pipeline.sample_rates(run), pipeline.cut(run).fpr, pipeline.sample(run))
    with_errors = bool(pipeline.ranking(run).samples["likely_errors"].any())
    return Captioned(drawn, "Sequencing errors raise every bar, but make no sample stand out." * with_errors)


def _sample_table(run: PageRun) -> Table:
    every = pipeline.sample_rates(run)
    return tables.sample_table(pipeline.of_view(run, every) if run.reporting else every)


def _set_aside(run: PageRun) -> Any:
    reasons = {
        reason: counted(rows, "row") for reason, rows in pipeline.ranking(run).set_aside.items() if rows
    }
    return Captioned(facts(reasons), "In all samples." * bool(pipeline.sample(run))) if reasons else None


def _flagged(run: PageRun) -> Table:
    table = pipeline.in_view(run)
    head = table.iloc[: count_above(table, pipeline.cut(run).threshold)]
    several = len(pipeline.sample_names(run)) > 1 and not pipeline.sample(run)
    with_errors = pipeline.ranking(run).samples["likely_errors"].any()
    return tables.sequence_table(
        with_decisions(head, run.notes(), "sequence", head["sequence"]),
        "sequence",
        ["score", "q", "count", *["likely_error"] * int(with_errors), "sample" if several else "p"],
        "No sequence scores above the threshold. Allow a higher rate to see the strangest.",
    )


def _chosen(run: PageRun) -> str:
    """The selected sequence, if a sample in view has it."""
    sequence = run.settings(Focus).sequence.strip().upper()
    return sequence if pipeline.holder(run, sequence) else ""


def _chosen_pasted(run: PageRun) -> str:
    scored, chosen = pipeline.pasted(run).dropna(subset="score"), run.settings(PastedFocus).pasted_sequence
    return chosen if (scored["sequence"] == chosen).any() else ""


def _explain(run: PageRun, sequence: str, sample: str) -> Captioned:
    explained = pipeline.explanation(run, sequence, sample)
    title = f"Why it scores {explained.score:.2f} (p = {explained.p:.2g})"
    return Captioned(residues.residue_costs(explained), residues.sentences(explained), title)


def _explanation(run: PageRun) -> Any:
    chosen = _chosen(run) or next(iter(pipeline.in_view(run)["sequence"].iloc[:1]), "")
    if not chosen:
        return empty("This sample has no sequence that can be scored.")
    return _explain(run, chosen, pipeline.holder(run, chosen))


def _point_explanation(run: PageRun) -> Any:
    return _explanation(run) if _chosen(run) else None


def _scores_by_length(run: PageRun) -> Captioned:
    table = pipeline.in_view(run)
    drawn = scores.against_length(table, pipeline.cut(run).threshold, _chosen(run))
    sampled = f"The {scores.STRANGEST_POINTS} strangest of {len(table):,}, and a sample of the rest."
    return Captioned(drawn, sampled * (len(table) > scores.MOST_POINTS))


def _costs_by_length(run: PageRun) -> Captioned:
    threshold, calibration = pipeline.cut(run).threshold, pipeline.reference(run).calibration
    drawn = scores.against_length(pipeline.in_view(run), threshold, _chosen(run), calibration)
    return Captioned(drawn, "What is typical depends on length.")


def _length_rates(run: PageRun) -> Captioned:
    drawn = rates.length_rates(pipeline.length_rates(run), pipeline.cut(run).fpr)
    return Captioned(
        drawn, "Clean bars near the line show that one threshold serves all lengths. Whiskers: 95%."
    )


def _pasted(run: PageRun) -> Table:
    table = pipeline.pasted(run)
    return tables.sequence_table(
        with_decisions(table, run.notes(), "sequence", table["sequence"]),
        "pasted_sequence",
        ["score", "p", "flagged", *(["reason"] if table["score"].isna().any() else [])],
        "Paste sequences above to score them against this reference.",
    )


def _pasted_explanation(run: PageRun) -> Any:
    scored = pipeline.pasted(run).dropna(subset="score")
    if scored.empty:
        return None
    return _explain(run, _chosen_pasted(run) or scored["sequence"][scored["score"].idxmax()], "")


def _tied_thresholds(run: PageRun) -> dict[str, Adapted]:
    """The control that was moved keeps its value; the other two show what it amounts to."""
    (by, value), cut = run.settings(Threshold).chosen, pipeline.cut(run)
    low, high = scores.score_range(pipeline.ranking(run).table, pipeline.reference(run).clean)
    shown = {
        "fpr": float(f"{cut.fpr or SLIDER_RATES[0]:.2g}"),
        "fdr": float(f"{Flags.of(pipeline.sample_rates(run)).fdr:.2g}"),
        "score": round(cut.threshold, 2) if cut.threshold < math.inf else high,
    } | {by: value}
    return {
        "fpr": Adapted(value=shown["fpr"], low=SLIDER_RATES[0], high=SLIDER_RATES[1]),
        "fdr": Adapted(value=shown["fdr"]),
        "score": Adapted(value=shown["score"], low=low, high=high),
    }


def _follow_data(run: PageRun) -> dict[str, Adapted]:
    names, in_force = pipeline.sample_names(run), pipeline.in_force(run)
    return {
        "sample": Adapted(options=names, hidden=len(names) < 2),
        "same_donor": Adapted(hidden=len(names) < 2),
        "model": Adapted(value=in_force["model"]),
        "smoothing": Adapted(value=in_force["smoothing"], hidden=run.settings(Model).model == "published"),
        "seed": Adapted(value=in_force["seed"], hidden=in_force["seed"] is None),
    }


def _subject(run: PageRun) -> Subject | None:
    """Each tab has a selection of its own."""
    tab = run.text("tab")
    if tab == "errors":
        return artefacts.clone_subject(run, ERROR)
    if tab == "contamination":
        return artefacts.clone_subject(run, CONTAMINANT) or artefacts.pair_subject(run)
    sequence = (
        _chosen_pasted(run) if tab == "paste" else "" if tab in ("cleaning", "samples") else _chosen(run)
    )
    if not sequence:
        return None
    sample = "" if tab == "paste" else pipeline.holder(run, sequence)
    explained = pipeline.explanation(run, sequence, sample)
    evidence = f"SCALE {explained.score:.2f}, p = {explained.p:.2g}" + f", in {sample}" * bool(sample)
    return Subject("sequence", sequence, sequence, evidence=evidence)


def _explanation_panel(name: str, draw: Callable[[PageRun], Any], *, report: bool = False) -> Panel:
    help = "Orange residues had under one chance in a hundred."
    return Panel(name, draw, "Why it scores so", help, width=5, height=240, report=report)


LOG_SCALE = [Control(Histogram, "log_scale")]
PASTE_BOX = [Control(Pasted, "pasted", lines=4, placeholder="CASSLGQGYEQYF")]
FLAGS = [
    Panel(
        "histogram",
        _histogram,
        "Query against clean",
        "Click a bar to put the threshold there.",
        width=7,
        height=280,
        controls=LOG_SCALE,
        report=True,
    ),
    Panel("sample-rates", _sample_rates, "Flag rate by sample", width=5, height=280, report=True),
    Panel("flagged", _flagged, "Flagged, strangest first", width=7, height=330, slow=True, report=True),
    _explanation_panel("explanation", _explanation, report=True),
]
LENGTHS = [
    Panel(
        "scaled",
        _scores_by_length,
        "Score against length",
        "Click a point to explain it.",
        width=6,
        height=300,
        slow=True,
        report=True,
    ),
    Panel(
        "raw",
        _costs_by_length,
        "Raw −log pgen against length",
        "The same points before scaling.",
        width=6,
        height=300,
        slow=True,
    ),
    Panel("length-rates", _length_rates, "Flag rate by length", width=7, height=280, report=True),
    _explanation_panel("point-explanation", _point_explanation),
]
SAMPLES = [
    Panel("samples", _sample_table, "Flag rate of each sample", height=300, report=True),
    Panel("set-aside", _set_aside, "Rows that cannot be scored"),
]
PASTE = [
    Panel("pasted", _pasted, "Score your own", width=7, height=240, controls=PASTE_BOX),
    _explanation_panel("pasted-explanation", _pasted_explanation),
]
THRESHOLDS = [
    Control(Threshold, "fpr", live=True, log=True, percent=True, also={"fdr": None, "score": None}),
    Control(Threshold, "fdr", live=True, percent=True, also={"score": None}),
    Control(Threshold, "score", live=True, also={"fdr": None}),
]

PAGE = Page(
    name="repertoire",
    title="Repertoire",
    question="Which receptor sequences are errors, contaminants or rarities?",
    sections=[
        Section("Flags", [Control(View, "sample", placeholder="All samples"), *THRESHOLDS]),
        Section(
            "Errors and contamination",
            [
                Control(Removal, "artefact_probability", live=True, percent=True),
                Control(Donors, "same_donor", lines=2, placeholder="blood, tumour; mouse1_*"),
            ],
        ),
        Section("Export", [Panel("exports", files.export_buttons)]),
        Section("Reference and calibration", [Panel("reference", files.reference_card)], folded=True),
        Section(
            "Model",
            [
                *(Control(Model, name) for name in ("model", "smoothing", "seed")),
                Control(FitCheck, "check_fit"),
            ],
            folded=True,
        ),
    ],
    top=[Panel("headline", _headline), Panel("cautions", _cautions)],
    tabs=[
        Tab("flags", "Flags", FLAGS),
        *artefacts.TABS,
        Tab("lengths", "Lengths", LENGTHS),
        Tab("samples", "Samples", SAMPLES),
        Tab("paste", "Paste", PASTE),
    ],
    adapt=[_tied_thresholds, _follow_data],
    actions={"load": files.load},
    downloads=files.DOWNLOADS,
    subject=_subject,
    subject_settings=["sequence", "pasted_sequence", "clone", "pair"],
)
