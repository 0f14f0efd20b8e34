"""The Cells page: which guide does each cell carry?"""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from screenroom.callbacks.cells import cells_tab, focus, plates_tab, quality_tab, view
from screenroom.callbacks.cells.colouring import colour_options
from screenroom.callbacks.framework.page_run import PageRun
from screenroom.components.cells import cards
from screenroom.components.shared.page import Adapted, Control, Page, Panel, Section, Tab
from screenroom.core import guides
from screenroom.core.guides import outputs as pipeline
from screenroom.core.guides import settings, stages
from screenroom.core.guides.calls import calling
from screenroom.core.guides.screen.controls import control_groups
from screenroom.core.guides.settings import Method, Significance, Threshold


def _headline(run: PageRun) -> Any:
    table, calls = run.result(stages.effects(run)).guides, calling.calls(run)
    truth, evidence = run.result(calling.true_guides(run)), run.result(stages.evidence(run))
    delivered = None if truth is None else guides.accuracy(evidence, calls, truth).precision
    numbers = [
        *cards.call_stats(calls, calling.decision(run), run.settings(Method).method, delivered),
        cards.hit_stat(pipeline.hits(run, table), table["p"].count(), run.settings(Significance).fdr),
    ]
    return cards.headline(numbers, pipeline.cautions(run))


def _choices(run: PageRun) -> dict[str, Adapted]:
    screen, held = run.result(run.data), run.result(stages.shares(run)).guides
    genes = sorted({screen.genes.get(guide, guide) for guide in held})
    return {
        "colour": Adapted(options=colour_options(screen)),
        "guide": Adapted(
            options={gene: f"{gene} (gene)" for gene in genes} | {guide: guide for guide in held}
        ),
        "well": Adapted(options=screen.layout.index.tolist()),
        "controls": Adapted(options=list(control_groups(screen.layout))),
    }


def _relevant_controls(run: PageRun) -> dict[str, Adapted]:
    method = run.settings(Method).method
    return {
        "anchor_probability": Adapted(hidden=method != "assign"),
        "anchor_quantile": Adapted(hidden=method == "assign"),
        "anchor_min_fraction": Adapted(hidden=method == "assign"),
        "max_guides": Adapted(hidden=method != "sequential"),
    }


def _tied_thresholds(run: PageRun) -> dict[str, Adapted]:
    """Whichever of threshold and precision was not set shows what follows from the other."""
    chosen, expected = run.settings(Threshold), calling.calls(run).expected_precision
    implied = round(expected, 3) if expected >= 0 else None
    return {
        "decision": Adapted(value=calling.decision(run)),
        "precision": Adapted(value=chosen.precision or implied),
        "reach_floor": Adapted(placeholder=f"{run.result(stages.evidence(run)).reach_floor:g}"),
    }


def _without_morphology(draw: Callable[[PageRun], Any]) -> Callable[[PageRun], Any]:
    return lambda run: None if focus.has_morphology(run) else draw(run)


def _again(panel: Panel, place: str, **changes: Any) -> Panel:
    """The panel on another tab. Its controls, and its place in the report, stay with the first."""
    return replace(panel, **{"id": f"{panel.id}-{place}", "controls": (), "report": False, **changes})


MAP = Panel(
    "map",
    cells_tab.draw_map,
    "Cell graph",
    width=7,
    height=400,
    controls=[
        Control(view.Colour, "colour"),
        Control(view.Overlays, "edges"),
        Control(view.Overlays, "anchors"),
    ],
    report=True,
)
VOLCANO = Panel("volcano", plates_tab.draw_volcano, "Effects on the score", width=5, report=True)
EFFECTS = Panel(
    "effects",
    plates_tab.draw_effects,
    "Guide table",
    width=7,
    controls=[Control(view.Level, "level", buttons=True)],
    report=True,
)

CELLS = [
    MAP,
    Panel("cell", cells_tab.draw_cell, "This cell", width=5, height=400),
    Panel("evidence", cells_tab.draw_evidence, "Support and competition", width=5, height=400, report=True),
    # With no map to show, the page opens on what such a screen is for.
    *(_again(each, "first", draw=_without_morphology(each.draw)) for each in (VOLCANO, EFFECTS)),
    Panel(
        "curve",
        cells_tab.draw_curve,
        "Calls against precision",
        "Click the curve to move the threshold there.",
        width=5,
        height=360,
        report=True,
    ),
    Panel(
        "cells",
        cells_tab.draw_table,
        "Cells",
        "A lasso, or a guide or well in focus, narrows this table.",
        width=7,
        height=360,
        slow=True,
    ),
]
GUIDES = [VOLCANO, EFFECTS, Panel("send", plates_tab.draw_sending), _again(MAP, "guides")]
PLATES = [
    Panel(
        "plates",
        plates_tab.draw_plates,
        "Plates",
        "Click a well for its guides and cells.",
        width=7,
        controls=[Control(view.PlateColour, "plate_colour")],
        report=True,
    ),
    Panel("well", plates_tab.draw_well, "This well", width=5),
    _again(MAP, "plates", width=5, height=420),
    Panel("wells", plates_tab.draw_wells, "Wells", width=7),
]
TRUST = [
    Panel("verdict", quality_tab.draw_verdict),
    Panel(
        "information",
        quality_tab.draw_information,
        "What looks add to the reads",
        width=5,
        height=320,
        report=True,
    ),
    Panel("apart", quality_tab.draw_distinguishable, "Which guides can be told apart", width=7, height=320),
    Panel(
        "reliability", quality_tab.draw_reliability, "Stated against true", width=5, height=340, report=True
    ),
    Panel(
        "accuracy",
        quality_tab.draw_accuracy,
        "Each method against the true guides",
        width=7,
        height=340,
        report=True,
    ),
    Panel(
        "shares", quality_tab.draw_shares, "Assigned against sequenced shares", width=5, height=340, slow=True
    ),
    Panel("order", quality_tab.draw_order, "How much the order matters", width=7, height=340),
]

SECTIONS = [
    Section(
        "Calls",
        [
            Control(Threshold, "decision", live=True, also={"precision": None}),
            Control(Threshold, "precision", live=True, percent=True),
            Control(Method, "method"),
        ],
    ),
    Section(
        "Focus",
        [
            Control(view.GuideFocus, "guide", placeholder="All guides"),
            Control(view.WellFocus, "well", placeholder="All wells"),
            Panel("selections", cells_tab.draw_saved),
        ],
    ),
    Section(
        "Quadrants",
        [Control(settings.Cuts, name, live=True) for name in ("support_cut", "competition_cut")],
        folded=True,
    ),
    Section(
        "Graph and anchors",
        [
            *(Control(settings.Graph, name) for name in ("neighbours", "mutual", "alpha")),
            Control(settings.Anchors, "anchor_probability"),
            *(Control(settings.ScoreAnchors, name) for name in ("anchor_quantile", "anchor_min_fraction")),
            Control(settings.Rounds, "max_guides"),
            Control(Threshold, "reach_floor", live=True),
            Control(Method, "score_as_feature"),
            Control(settings.Seed, "seed"),
        ],
        folded=True,
    ),
    Section(
        "Wells and reads",
        [
            Control(Significance, "fdr", live=True, percent=True),
            Control(settings.Reads, "min_share", percent=True),
            *(Control(settings.Controls, name) for name in ("find_controls", "controls", "min_cells")),
        ],
        folded=True,
    ),
]

PAGE = Page(
    "cells",
    "Cells",
    "Which guide does each cell carry?",
    sections=SECTIONS,
    top=[
        Panel("headline", _headline),
        Panel("focus", cells_tab.draw_focus, width=6),
        Panel("saving", cells_tab.draw_saving, width=6),
    ],
    tabs=[
        Tab("cells", "Cells", CELLS),
        Tab("guides", "Guides", GUIDES),
        Tab("plates", "Plates", PLATES),
        Tab("trust", "Can I trust this?", TRUST),
    ],
    adapt=[_choices, _relevant_controls, _tied_thresholds],
    actions={"save_selection": cells_tab.save_picked, "send_profiles": plates_tab.send_profiles},
    downloads={"selection": cells_tab.download_picked, "profiles": plates_tab.download_profiles},
    subject=plates_tab.subject,
    subject_settings=["guide"],
)
