"""The Cells page's panels about guides and wells."""

import io
from typing import Any

import numpy as np
import pandas as pd

from screenroom.callbacks.cells import focus, view
from screenroom.callbacks.framework.page_run import PageRun
from screenroom.components.cells import cards
from screenroom.components.cells.plates import effects_table, plates_figure, volcano, wells_table
from screenroom.components.shared.page import Captioned, Outcome, Press
from screenroom.components.shared.widgets import (
    action_button,
    address,
    change_button,
    download_button,
    empty,
    row,
)
from screenroom.core.guides import outputs as pipeline
from screenroom.core.guides import stages
from screenroom.core.guides.calls import calling
from screenroom.core.guides.hits.profiles import LAYERS
from screenroom.core.guides.screen.controls import describe_wells
from screenroom.core.guides.screen.wells import ratio
from screenroom.core.guides.settings import Controls, Reads, Significance
from screenroom.core.readers.choices import GeneChoices
from screenroom.core.results.exports import csv_chunks
from screenroom.core.workspace.reviews.notes import Subject, with_decisions


def draw_volcano(run: PageRun) -> Any:
    effects, level = _effects(run)
    if not effects["p"].count():
        if not np.isfinite(run.result(run.data).scores).any():
            return empty(
                "This screen has no scores to test.", "Open it with its score files on the home page."
            )
        return empty("Too few wells can be tested.", "Look under “Wells and reads” for what leaves them out.")
    chosen, wells = focus.chosen_guide(run), run.result(stages.wells(run))
    gene = run.result(run.data).genes.get(chosen, chosen)
    in_focus = effects["gene"] == gene if level == "gene" else focus.guide_mask(run, effects["guide"])
    caption = (
        f"Tested across {run.result(stages.effects(run)).tested.sum():,} wells. "
        f"Control wells left out: {describe_wells(wells, wells['control'].to_numpy())}."
    )
    return Captioned(volcano(effects, level, run.settings(Significance).fdr, np.asarray(in_focus)), caption)


def draw_effects(run: PageRun) -> Captioned:
    effects, level = _effects(run)
    marked = with_decisions(effects, run.notes(), level, effects[level])
    return Captioned(effects_table(marked, level), title=f"{level.title()} table")


def draw_plates(run: PageRun) -> Any:
    wells, shown = run.result(stages.wells(run)), run.settings(view.PlateColour).plate_colour
    title = view.PLATE_VALUES[shown]
    if shown == "share":
        if not (guide := focus.chosen_guide(run)):
            return empty("No guide is in focus.", "Choose a guide or gene on the left to see where it is.")
        shares = run.result(stages.shares(run))
        values = np.where(wells["guides"] > 0, shares.of_guides(focus.guide_mask(run, shares.guides)), np.nan)
        title = f"Share of {guide}"
    elif shown == "called":
        called = np.bincount(focus.cell_wells(run), calling.calls(run).called, len(wells))
        values = ratio(called, wells["cells"].to_numpy())
    else:
        values = wells[shown].to_numpy(float)
    is_share = shown not in ("score", "cells")
    figure = plates_figure(wells, values, title, is_share=is_share, chosen=focus.chosen_well(run))
    return Captioned(figure, "Dots mark control wells." if wells["control"].any() else "")


def draw_wells(run: PageRun) -> Captioned:
    wells = pipeline.wells(run)
    sequenced = wells[wells["reads"] > 0]
    caption = (
        f"The median well keeps {sequenced['guides'].median():.0f} guides, and drops "
        f"{sequenced['dropped_guides'].median():.0f} that each have under "
        f"{run.settings(Reads).min_share * 100:g}% of its reads "
        f"and together {sequenced['dropped_share'].median():.0%}."
    )
    return Captioned(wells_table(wells), caption if len(sequenced) else "")


def draw_well(run: PageRun) -> Captioned | None:
    if not (name := focus.chosen_well(run)):
        return None
    well, marks = run.result(stages.wells(run)).loc[name], run.settings(Controls).controls
    shares = run.result(calling.assigned_shares(run))
    about = {
        "Cells": f"{well.cells:,}" + (f", mean score {well.score:.3g}" if well.scored else ""),
        "Reads": f"{well.reads:,.0f}"
        + (f"; dropped {well.dropped_guides} guides with {well.dropped_share:.0%}" if well.reads else ""),
        "Role": "control, left out of the guide table" if well.control else "library",
    }
    buttons = [change_button("Close", {"well": None})]
    for mark, words in ((name, "well"), (f"column {well.column}", "column"))[: 1 + bool(well.column)]:
        if mark in marks:
            buttons.append(change_button(f"Unmark {words}", {"controls": [m for m in marks if m != mark]}))
        elif not well.control:
            buttons.append(change_button(f"Mark {words} as control", {"controls": [*marks, mark]}))
    inside = shares[shares["well"] == name].sort_values("sequenced", ascending=False)
    calls = calling.calls(run).guide[focus.in_well(run, name)]
    inside = inside.assign(called=[np.mean(calls == code) for code in inside["guide"].cat.codes])
    return Captioned(cards.well_card(about, inside, buttons), title=f"Well {name}")


def draw_sending(run: PageRun) -> Any:
    if not focus.has_morphology(run):
        return None
    return row(
        action_button("Send gene profiles to Discovery", "send_profiles", look="primary"),
        download_button("Download them", "profiles"),
        "Each gene's effect on every feature, estimated across wells.",
    )


def send_profiles(run: PageRun, _: Press) -> Outcome:
    profiles, workspace = run.result(stages.profiles(run)), run.workspace
    place = workspace.folders.receive("gene_profiles.parquet", io.BytesIO(profiles.to_parquet()))
    dataset = workspace.datasets.open("discovery", {"genes": [place]}, f"Profiles: {run.dataset.name}")
    features = tuple(profiles.columns.drop(["gene_id", *LAYERS]))
    dataset = workspace.datasets.correct(dataset, GeneChoices(add_features=features, drop_features=LAYERS))
    return Outcome(go=address("discovery", {"data": dataset.id}))


def download_profiles(run: PageRun, _: Press) -> tuple[str, bytes]:
    return "gene_profiles.csv", b"".join(csv_chunks(run.result(stages.profiles(run))))


def subject(run: PageRun) -> Subject | None:
    if not (name := focus.chosen_guide(run)):
        return None
    kind = "guide" if calling.guides_of(run, name) == (name,) else "gene"
    return Subject(kind, name, f"{kind.title()} {name}")


def _effects(run: PageRun) -> tuple[pd.DataFrame, str]:
    effects, level = run.result(stages.effects(run)), run.settings(view.Level).level
    return effects.genes if level == "gene" else effects.guides, level
