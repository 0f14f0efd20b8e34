"""The panels of "Can I trust this?"."""

from typing import Any

import pandas as pd

from screenroom.callbacks.cells import focus
from screenroom.callbacks.framework.page_run import PageRun
from screenroom.components.cells.curves import information_figure, reliability_figure, shares_figure
from screenroom.components.shared.page import Captioned
from screenroom.components.shared.tables import Table
from screenroom.components.shared.widgets import empty, notice
from screenroom.core import guides
from screenroom.core.engine.tasks import Task, task
from screenroom.core.guides import stages
from screenroom.core.guides.calls import calling
from screenroom.core.guides.calls.evidence import Evidence
from screenroom.core.guides.settings import METHODS, Method, Significance

MOST_SHARES = 6000
LEAST_BITS = 0.01
READS_ONLY = "Reads only"


def draw_verdict(run: PageRun) -> Any:
    if not focus.has_morphology(run):
        return notice(
            "Without morphology, a cell's probability is just its guide's share of the well's reads."
        )
    real, shuffled = (
        run.result(stages.fit(run)).information,
        run.result(stages.shuffled_information(run)).max(),
    )
    if real <= max(2 * shuffled, LEAST_BITS):
        return notice(
            "Morphology says next to nothing about guides here: the calls rest on the reads.", tone="warn"
        )
    table = run.result(stages.distinguishable(run))
    apart = (table["q"] <= run.settings(Significance).fdr).sum()
    return notice(
        f"Morphology adds {real:.2f} bits per cell to what the reads say, against at most "
        f"{max(shuffled, 0):.2f} with wells shuffled. "
        f"{apart:,} of {len(table):,} guides can be told apart by their looks.",
        tone="good",
    )


def draw_information(run: PageRun) -> Captioned | None:
    if not focus.has_morphology(run):
        return None
    figure = information_figure(
        run.result(stages.fit(run)).information, run.result(stages.shuffled_information(run))
    )
    return Captioned(
        figure, "Measured on wells that the model had not seen. One bit halves the doubt about a cell."
    )


def draw_distinguishable(run: PageRun) -> Captioned | None:
    if not focus.has_morphology(run):
        return None
    table = Table(
        run.result(stages.distinguishable(run)),
        select="guide",
        key="guide",
        headers={"information": "bits"},
        shown=["guide", "information", "q", "wells", "cells"],
        formats={"cells": ",.0f", "information": ".2f", "p": ".2g", "q": ".2g"},
        empty="No well has reads.",
    )
    return Captioned(
        table, "A guide with a small q has a look that is recognised in wells the model had not seen."
    )


def draw_shares(run: PageRun) -> Captioned | None:
    if not focus.has_morphology(run):
        return None
    shares = run.result(calling.assigned_shares(run))
    if guide := focus.chosen_guide(run):
        shares = shares[focus.guide_mask(run, shares["guide"])]
    if shares.empty:
        return Captioned(empty("No well has reads."))
    gap = (shares["assigned"] - shares["sequenced"]).abs()
    caption = (
        f"A point for {guide or 'each guide'} in each well; the mean gap is {gap.mean() * 100:.1f} points."
    )
    if run.settings(Method).method != "assign":
        caption += " Sudoku forces the two to match, so their agreement is no evidence."
    if len(shares) > MOST_SHARES:
        far = gap.rank(ascending=False, method="first") <= MOST_SHARES // 20
        shares = pd.concat([shares[far], shares[~far].sample(MOST_SHARES - far.sum(), random_state=0)])
        caption += " The furthest and a sample of the rest are drawn."
    return Captioned(shares_figure(shares), caption)


def draw_order(run: PageRun) -> Captioned | None:
    if run.settings(Method).method != "sequential":
        return None
    table = Table(
        run.result(stages.order_sensitivity(run)),
        headers={"changed": "calls changed", "changed_share": "share changed"},
        formats={"changed_share": ".1%"},
    )
    return Captioned(table, "The same guides take their turns in other orders.")


def draw_accuracy(run: PageRun) -> Captioned | None:
    if (truth := run.result(calling.true_guides(run))) is None:
        return None
    rows, waiting = [], []
    for name, stage in _compared(run).items():
        if (evidence := run.if_ready(stage)) is None:
            waiting.append(name)
            continue
        calls = calling.calls(run, stage)
        rows.append({"method": name, **vars(guides.accuracy(evidence, calls, truth))})
    shares = ["coverage", "claimed", "precision", "right"]
    table = Table(
        pd.DataFrame(rows),
        shown=["method", *shares],
        headers={"precision": "delivered"},
        help={
            "coverage": "The share of cells that are called.",
            "claimed": "The precision that the method states.",
            "precision": "The share of its calls that are right.",
            "right": "The share of all cells that get the right call.",
        },
        formats=dict.fromkeys(shares, ".1%"),
        empty="The methods are still running.",
    )
    return Captioned(
        table,
        f"Not computed yet: {', '.join(waiting)}."
        if waiting
        else "Precision claimed and delivered, at the current threshold.",
    )


def draw_reliability(run: PageRun) -> Captioned | None:
    if run.result(truth := calling.true_guides(run)) is None:
        return None
    tables = {
        name: run.if_ready(stage)
        and run.quick(task("Binning probabilities", guides.reliability, stage, truth))
        for name, stage in _compared(run).items()
    }
    return Captioned(
        reliability_figure(tables), "An honest method lies on the diagonal; below it, it overclaims."
    )


def _compared(run: PageRun) -> dict[str, Task[Evidence]]:
    return {name: stages.evidence(run, method) for method, name in METHODS.items()} | {
        READS_ONLY: stages.baseline(run)
    }
