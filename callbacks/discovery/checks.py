"""Discovery's cautions, and its Checks and Map search tabs."""

from typing import Any

import numpy as np
import pandas as pd
from dash import html

from screenroom.callbacks.discovery.findings import REBUILD
from screenroom.callbacks.framework.page_run import PageRun
from screenroom.components.discovery import cards, plots, tables
from screenroom.components.shared.page import Captioned, Outcome, Press
from screenroom.components.shared.tables import Table
from screenroom.components.shared.widgets import (
    action_button,
    ask,
    badge,
    change_button,
    facts,
    row,
    stat,
    stats,
)
from screenroom.core.discovery import outputs as pipeline
from screenroom.core.discovery import stages, wording
from screenroom.core.discovery.analyses.sentences import counted
from screenroom.core.discovery.plan import read_family
from screenroom.core.discovery.settings import HeldOut, Inputs, Layers, Rebuild, Search, Shuffle
from screenroom.core.discovery.validation.trials import SHUFFLES

MAP_SETTINGS = ("map", "neighbours", "min_dist", "components", "cluster_size", "grain")
SEARCH = (
    "The search tries settings of the map and of its clusters, and climbs the yield score. Trying many maps "
    "is itself a way to find things by chance, so it ranks them on one half of the labels, and the map that "
    "you apply is tested on the other half."
)


def cautions(run: PageRun) -> Any:
    mapped, found = stages.shown(run), []
    questions = run.result(mapped.questions)
    if mapped.provisional:
        text = "UMAP is on its way, which takes a minute or two on a first start. Until then, PCA stands in."
        found.append(cards.caution(text, tone="info"))
    if run.settings(HeldOut).held_out:
        text = "Only the half of the labels that the map search never saw is tested, so that q still holds."
        default = change_button("Back to the default map", dict.fromkeys([*MAP_SETTINGS, "held_out"]))
        found.append(cards.caution(text, default, tone="info"))
    reasons = [
        f"{name} is circular: {each.reason}" for name, each in questions.circles.items() if each.reason
    ]
    if reasons:
        found.append(_circular(run, " ".join(reasons)))
    found += [
        cards.caution(wording.suspicion(run, each), action_button("Treat as one", "declare", each.family))
        for each in pipeline.undeclared(run)
    ]
    return html.Div(found) if found else None


def _circular(run: PageRun, reasons: str) -> Any:
    if stages.rebuilt(run) is None:
        return cards.caution(f"{reasons} No other feature is left to build a map from.", tone="bad")
    if not run.settings(Rebuild).rebuild:
        return cards.caution(reasons, REBUILD, tone="bad")
    findings = pipeline.checked_findings(run, stages.shown(run), wait=False)
    if "still_there" not in findings:
        return cards.caution(f"{reasons} Rebuilding the map without these inputs…", tone="bad")
    suspect = findings[(findings["q"] <= pipeline.alpha(run)) & findings["circular_columns"].map(bool)]
    verdict = f"Still there without them: {suspect['still_there'].sum():,} of {len(suspect):,} findings."
    without = [*run.settings(Inputs).without, *stages.offending(run)]
    adopt = change_button("Use the rebuilt map", {"without": without, "clusters": None, "rebuild": None})
    return cards.caution(f"{reasons} {verdict}", adopt, tone="bad")


def _by_chance(run: PageRun) -> pd.DataFrame:
    rows = run.result(stages.shuffled(run))
    return rows[rows["q"] <= pipeline.alpha(run)]


def shuffles(run: PageRun) -> Captioned:
    counts = np.bincount(_by_chance(run)["shuffle"].to_numpy(int), minlength=SHUFFLES + 1)[1:]
    mapped = stages.shown(run)
    caption = (
        f"{np.count_nonzero(counts)} of {SHUFFLES} shuffled runs found anything. "
        f"The false-discovery rate allows {pipeline.alpha(run) * SHUFFLES:.2g} on average."
    )
    drawn = plots.real_against_shuffled(len(pipeline.counted_findings(run, mapped)), counts)
    return Captioned(drawn, "Provisional. " * mapped.provisional + caption)


def by_chance(run: PageRun) -> Table:
    return tables.chance_table(_by_chance(run))


def family_of_tests(run: PageRun) -> Any:
    mapped = stages.shown(run)
    tests, kinds = run.result(mapped.survey).tests, pipeline.counted_findings(run, mapped)["kind"]
    lines = {
        kind.title(): f"{counted((kinds == kind).sum(), 'finding')} in {counted(count, 'test')}"
        for kind, count in tests.items()
    }
    again = change_button("Shuffle again", {"shuffle": run.settings(Shuffle).shuffle + 1})
    return html.Div(
        [
            facts(lines),
            html.P(f"The map has {wording.map_source(run, mapped)}.", className="soft"),
            row(again),
        ],
        className="stack",
    )


def independence(run: PageRun) -> Any:
    questions = run.result(stages.shown(run).questions)
    doubts = {each.layer: wording.suspicion(run, each) for each in pipeline.undeclared(run)}
    lines = {}
    for name, circle in questions.circles.items():
        verdict = (
            ("circular", "bad")
            if circle.reason
            else ("in doubt", "warn")
            if name in doubts
            else ("independent", "good")
        )
        lines[name] = [badge(*verdict), " ", circle.reason or doubts.get(name, "")]
    for (first, second), why in questions.repeats.items():
        if f"{second} with {first}" not in lines:
            lines[f"{first} with {second}"] = [badge("circular", "bad"), " ", why]
    return facts(lines)


def families(run: PageRun) -> Any:
    declared, suggested = run.settings(Layers).family, run.result(stages.suggestions(run))
    lines = [
        row(
            badge("declared", "info"),
            html.Code(each),
            change_button("Remove", {"family": [other for other in declared if other != each]}, look="quiet"),
        )
        for each in declared
    ]
    lines += [
        html.Div(
            [
                row(
                    badge("suggested"),
                    html.Code(each.family),
                    action_button("Declare", "declare", each.family, look="chip"),
                ),
                html.P(f"{counted(len(each.columns), 'column')}: {each.why}.", className="soft"),
            ]
        )
        for each in {each.family: each for each in suggested if each.family not in declared}.values()
    ]
    return (
        html.Div(lines, className="stack")
        if lines
        else html.P("No columns look like one experiment with a layer.", className="soft")
    )


def family_form(_: PageRun) -> Any:
    return ask(
        "family", "Your own family, such as: location + lopit_*", action_button("Declare family", "declare")
    )


def declare(run: PageRun, press: Press) -> Outcome:
    text = press.argument or press.text.strip()
    columns = read_family(run.result(run.data).genes, text)
    declared = list(dict.fromkeys([*run.settings(Layers).family, text]))
    return Outcome(f"{len(columns)} columns now count as one experiment.", {"family": declared})


def search_card(run: PageRun) -> Any:
    if not run.settings(Search).search:
        return html.Div(
            [html.P(SEARCH), row(change_button("Start the search", {"search": True}, look="primary"))],
            className="stack",
        )
    board, stop = run.if_ready(stages.search(run)), {"search": None}
    if board is None:
        return html.Div(
            [
                html.P(SEARCH),
                row(
                    html.Span("Its progress shows in the top bar.", className="soft"),
                    change_button("Stop the search", stop),
                ),
            ],
            className="stack",
        )
    scores = [
        stat(
            f"{each['held_out_yield']:.1f}",
            label,
            f"held-out yield, from {counted(int(each['held_out_findings']), 'finding')} at q ≤ 0.05",
        )
        for label, each in (("Best map", board.iloc[0]), ("Default settings", board[board["start"]].iloc[0]))
    ]
    buttons = row(
        action_button("Apply the best map", "apply_map", 1, look="primary"),
        change_button("Close the search", stop),
    )
    return html.Div(
        [html.P(SEARCH), stats(*scores, stat(f"{len(board)}", "Maps tried")), buttons], className="stack"
    )


def leaderboard(run: PageRun) -> Table | None:
    board = run.if_ready(stages.search(run)) if run.settings(Search).search else None
    return None if board is None else tables.leaderboard(board)


def apply_map(run: PageRun, press: Press) -> Outcome:
    chosen = run.result(stages.search(run)).to_dict("records")[int(press.argument) - 1]
    change = {name: chosen[name] for name in MAP_SETTINGS} | {"held_out": True, "clusters": None, "tab": None}
    return Outcome(f"Applied map {chosen['rank']}.", change)
