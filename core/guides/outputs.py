"""What the Cells page, `screenroom assign` and the report say of a screen."""

from typing import Any

import numpy as np
import pandas as pd

from screenroom.core import guides
from screenroom.core.engine.run import Run
from screenroom.core.guides import settings, simulate, stages
from screenroom.core.guides.calls import calling
from screenroom.core.guides.calls.evidence import cell_table
from screenroom.core.guides.model.pool import ABSTAIN
from screenroom.core.guides.screen.controls import describe_wells
from screenroom.core.guides.settings import METHODS, Cuts, Method, Significance, Threshold
from screenroom.core.readers import ScreenChoices, read_screen

CHOICES, read, example = ScreenChoices, read_screen, simulate.example
COMMAND_SETTINGS = (
    settings.Method,
    settings.Threshold,
    settings.Cuts,
    settings.Significance,
    settings.Reads,
    settings.Controls,
    settings.Graph,
    settings.Anchors,
    settings.ScoreAnchors,
    settings.Rounds,
    settings.Seed,
)
CHANGES = ("gained", "lost", "changed")
HITS_NAMED = 5
MUCH_DROPPED = 0.1


def outputs(run: Run) -> dict[str, pd.DataFrame]:
    effects = run.result(stages.effects(run))
    return {
        "cells.csv": cells(run),
        "guides.csv": effects.guides,
        "genes.csv": effects.genes,
        "wells.csv": wells(run),
    }


def cells(run: Run) -> pd.DataFrame:
    """A row per cell: its identifiers, its call and the evidence about its leading guide."""
    screen, evidence = run.result(run.data), run.result(stages.evidence(run))
    called = cell_table(evidence, calling.calls(run), **vars(run.settings(Cuts)))
    identifiers = screen.cells[list(screen.identifiers)].reset_index(drop=True)
    return identifiers.rename(columns={name: f"input_{name}" for name in called}).join(called)


def wells(run: Run) -> pd.DataFrame:
    """A row per well: its cells and score, what was dropped from its reads, and whether it was tested."""
    table = run.result(stages.wells(run)).assign(tested=run.result(stages.effects(run)).tested)
    return table.drop(columns="scored").rename_axis("well").reset_index()


def hits(run: Run, table: pd.DataFrame) -> pd.DataFrame:
    """The rows of a guide or gene table that pass the false-discovery rate."""
    return table[table["q"] <= run.settings(Significance).fdr]


def cautions(run: Run) -> list[str]:
    """What a reader must know before believing the calls."""
    screen, chosen = run.result(run.data), run.settings(Method)
    if not len(run.result(stages.shares(run)).guides):
        if screen.reads.empty:
            return ["There are no reads, so no cell can be called. Open this screen with its count files."]
        return ["No guide has the smallest share of reads that counts, in any well. Lower that setting."]
    found = list(run.result(stages.evidence(run)).report["warnings"])
    if (dropped := run.result(stages.wells(run))["dropped_share"].median()) > MUCH_DROPPED:
        found.append(
            f"Precision assumes that the reads dropped as noise, {dropped:.0%} of the median well's, "
            "are in no cell."
        )
    if chosen.score_as_feature:
        found.append(guides.CIRCULAR)
    if chosen.method != "assign":
        found.append("Sudoku's posterior is not a probability: its calls can be far worse than it claims.")
    wanted = run.settings(Threshold).precision
    if wanted is not None and guides.decision_for(calling.curve(run), wanted) is None:
        found.append(f"No threshold gives {wanted:.1%} precision on this screen. Ask for less.")
    return found


def summary(run: Run) -> dict[str, str]:
    calls, effects, layout = (
        calling.calls(run),
        run.result(stages.effects(run)),
        run.result(stages.wells(run)),
    )
    method, fdr, called = run.settings(Method).method, run.settings(Significance).fdr, calls.called
    lines = {
        "Method": METHODS[method],
        "Decision threshold": f"{calling.decision(run):.3g}",
        "Cells called": f"{called.sum():,} of {len(called):,} ({called.mean():.1%})",
    }
    if called.any():
        lines[precision_label(method)] = f"{calls.expected_precision:.1%}"
    if called.any() and (truth := run.result(calling.true_guides(run))) is not None:
        delivered = guides.accuracy(run.result(stages.evidence(run)), calls, truth).precision
        lines["Precision against true guides"] = f"{delivered:.1%}"
    lines |= {f"Not called, {reason}": f"{count:,}" for reason, count in calls.abstentions().items()}
    lines["Control wells left out"] = describe_wells(layout, layout["control"].to_numpy())
    lines["Wells tested"] = f"{effects.tested.sum():,} of {len(layout):,}"
    for kind, table in (("guide", effects.guides), ("gene", effects.genes)):
        lines[f"{kind.title()}s at q ≤ {fdr:g}"] = _name_hits(hits(run, table)[kind], table["p"].count())
    if found := cautions(run):
        lines["Caution"] = " ".join(found)
    return lines


def precision_label(method: str) -> str:
    return "Expected precision" if method == "assign" else "Claimed precision"


def in_force(run: Run) -> dict[str, Any]:
    return {"decision": calling.decision(run)}


def methods(run: Run) -> str:
    chosen, graph, layout = run.settings(Method), run.settings(settings.Graph), run.result(stages.wells(run))
    anchors = run.settings(settings.ScoreAnchors)
    sudoku = (
        f"spaCR's sudoku method, from anchors above the {anchors.anchor_quantile:g} quantile of the score in "
        f"wells where a guide held at least {anchors.anchor_min_fraction:.0%} of the reads"
    )
    how = {
        "assign": "phenotypes learned from all wells with each well's shares as the prior, cross-fitted so "
        "that no cell was judged by a model that had seen its well",
        "published": sudoku,
        "sequential": f"{sudoku}, one guide at a time in the order of the guide table",
    }[chosen.method]
    spreading = (
        f"Evidence was propagated (alpha {graph.alpha:g}) over a {'mutual ' * graph.mutual}"
        f"{graph.neighbours}-nearest-neighbour graph of the features"
        f"{' and the score, which is circular' * chosen.score_as_feature}."
    )
    if not run.result(stages.points(run)).shape[1]:
        how, spreading = "those shares alone, as the screen has no morphology", ""
    sentences = [
        f"Guides with under {run.settings(settings.Reads).min_share * 100:g}% of a well's reads were "
        f"dropped, and the rest rescaled to shares. Cells were assigned guides by {how}.",
        spreading,
        f"A cell was called when its likeliest guide reached {calling.decision(run):.3g}.",
        "Effects on the score were estimated by weighted regression of wells' mean scores on shares, in "
        f"{run.result(stages.effects(run)).tested.sum():,} wells of at least "
        f"{run.settings(settings.Controls).min_cells} cells (control wells left out: "
        f"{describe_wells(layout, layout['control'].to_numpy())}). Two-sided p-values came from permuting "
        "wells within plates and bands of cell count, beside the strongest hits, and were corrected by the "
        f"Benjamini-Hochberg method (seed {stages.seed(run)}).",
    ]
    return " ".join(filter(None, sentences))


def changes(before: Run, now: Run) -> pd.DataFrame:
    """A row for each cell whose call differs. Cells are matched by their identifiers."""
    screen, old, new = (
        now.result(now.data),
        before.result(stages.evidence(before)),
        now.result(stages.evidence(now)),
    )
    names = pd.Index([*dict.fromkeys([*new.names, *old.names]), ABSTAIN])
    was = np.r_[names.get_indexer(old.names), -1][calling.calls(before).guide]
    is_now, probability = calling.calls(now).guide, old.probability
    if before.data.key != now.data.key:
        earlier = before.result(calling.cell_names(before)).drop_duplicates()
        found = pd.Index(earlier).get_indexer(now.result(calling.cell_names(now)))
        rows = np.r_[earlier.index, -1][found]
        was, probability = np.r_[was, -1][rows], np.r_[probability, np.nan][rows]
    rows = np.flatnonzero(was != is_now)
    was, is_now = was[rows], is_now[rows]
    table = screen.cells[list(screen.identifiers)].iloc[rows].reset_index(drop=True)
    table.insert(0, "change", pd.Categorical.from_codes((was >= 0) * (1 + (is_now >= 0)), CHANGES))
    return table.assign(
        guide_before=pd.Categorical.from_codes(was % len(names), names),
        guide_now=pd.Categorical.from_codes(is_now.astype(int) % len(names), names),
        probability_before=probability[rows],
        probability_now=new.probability[rows],
    )


def _name_hits(names: pd.Series, tested: int) -> str:
    listed = ", ".join(names[:HITS_NAMED]) + (", …" if len(names) > HITS_NAMED else "")
    return f"{len(names):,} of {tested:,} tested" + (f": {listed}" if listed else "")
