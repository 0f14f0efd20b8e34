from contextlib import closing

import pandas as pd
from playwright.sync_api import expect

from screenroom.core.analyses import ANALYSES
from screenroom.core.engine.run import Run
from screenroom.core.guides import outputs as pipeline
from screenroom.core.guides import stages
from screenroom.core.guides.calls import calling
from screenroom.core.guides.simulate import simulate_screen
from screenroom.core.workspace.workspace import Workspace

RESULTS = {}


def example(**state):
    return Run(ANALYSES["cells"].example(), state, RESULTS)


def called(**state):
    return f"{calling.calls(example(**state)).called.sum():,}"


def spot(dashboard, panel, x, y):
    """A point of a plot's area, from (0, 0) at the top left to (1, 1)."""
    area = dashboard.panel(panel).locator(".nsewdrag")
    area.scroll_into_view_if_needed()
    box = area.bounding_box()
    return box["x"] + x * box["width"], box["y"] + y * box["height"]


def test_thresholds_and_methods_move_the_numbers(dashboard):
    dashboard.open("/cells")
    expect(dashboard.stat("Cells called")).to_have_text(called())
    dashboard.press("Pin").type("decision", 0.8)
    expect(dashboard.stat("Cells called")).to_have_text(called(decision=0.8))
    expect(dashboard.panel("comparison")).to_contain_text(
        f"{len(pipeline.changes(example(), example(decision=0.8))):,}"
    )

    dashboard.type("precision", 90)
    expect(dashboard.stat("Expected precision")).to_have_text("90.0%")
    expect(dashboard.control("decision").locator("input").first).to_have_value(
        f"{calling.decision(example(precision=0.9)):g}"
    )
    dashboard.type("decision", 0.55).type("support_cut", 2)
    confident = (pipeline.cells(example(support_cut=2)).quadrant == "confident").sum()
    expect(dashboard.panel("evidence")).to_contain_text(f"confident {confident:,}")

    dashboard.choose("method", "Sudoku").toggle("mutual")
    expect(dashboard.stat("Cells called")).to_have_text(called(method="published", mutual=False))
    expect(dashboard.stat("Claimed precision")).to_be_visible()
    dashboard.toggle("score_as_feature")
    expect(dashboard.panel("headline")).to_contain_text("circular")


def test_a_lasso_fills_the_table_and_is_saved_and_a_click_explains_a_cell(dashboard):
    page, mouse = dashboard.open("/cells").page, dashboard.page.mouse
    mouse.move(*spot(dashboard, "evidence", 0.01, 0.01))
    mouse.down()
    for corner in ((0.9, 0.01), (0.9, 0.5), (0.01, 0.5), (0.01, 0.05)):
        mouse.move(*spot(dashboard, "evidence", *corner), steps=3)
    mouse.up()
    expect(dashboard.panel("cells")).to_contain_text("Cells in focus")
    chosen = pd.read_csv(dashboard.settle().download("Download as CSV"))
    assert 0 < len(chosen) < len(example().result(example().data).cells)
    assert set(chosen.quadrant) <= {"confident", "ambiguous"}

    page.get_by_placeholder("Name this selection").fill("Well supported")
    dashboard.press("Save").press("Clear all")
    expect(dashboard.panel("cells")).to_contain_text("All cells")
    dashboard.press("Well supported")
    expect(dashboard.panel("focus")).to_contain_text(f"{len(chosen):,} cells in focus")

    dashboard.rows("cells").first.click()
    expect(dashboard.panel("cell")).to_contain_text(f"object_label {chosen.object_label[0]}")
    expect(dashboard.panel("cell")).to_contain_text(f"{chosen.probability[0]:.1%}")
    dashboard.press("Close").press("Clear all")
    mouse.click(*spot(dashboard, "map", 0.45, 0.5), delay=100)
    expect(dashboard.panel("cell")).to_contain_text("Candidates")


def test_guides_are_marked_wells_left_out_and_profiles_sent(dashboard):
    dashboard.open("/cells", tab="guides")
    top = example().result(stages.effects(example())).guides.guide[0]
    dashboard.rows("effects").first.click()
    possible = calling.evidence_about(example(), top).possible.sum()
    expect(dashboard.panel("focus")).to_contain_text(f"{possible:,} cells in focus")
    dashboard.press("Accept")
    expect(dashboard.rows("effects").first).to_contain_text("accepted")

    expect(dashboard.panel("volcano")).to_contain_text("across 320 wells")
    dashboard.tab("plates")
    dashboard.page.mouse.click(*spot(dashboard, "plates", 0.3, 0.3), delay=100)
    expect(dashboard.panel("well")).to_contain_text("Well plate1_")
    dashboard.press("Mark column as control").tab("guides")
    expect(dashboard.panel("volcano")).to_contain_text("across 288 wells")

    dashboard.press("Send gene profiles to Discovery")
    dashboard.page.wait_for_url("**/discovery?*")
    expect(dashboard.settle().control("data")).to_contain_text("Profiles: Simulated example")
    assert not dashboard.errors()


def test_a_screen_with_only_scores_opens_on_its_guide_table(dashboard, server):
    screen = simulate_screen(features=0, plates=2, hits=1, guides_per_gene=1)
    screen.cells.assign(pred=screen.scores).to_csv(server.data / "only_scores.csv", index=False)
    reads = screen.reads.set_axis(["prc", "grna", "count"], axis=1).replace("GENE01_1", "<b>hit</b>")
    reads.to_csv(server.data / "only_reads.csv", index=False)
    with closing(Workspace(server.workspace, server.data)) as workspace:
        files = {"cells": ["data/only_scores.csv"], "counts": ["data/only_reads.csv"]}
        data = workspace.datasets.open("cells", files).id

    dashboard.open("/cells", data=data)
    expect(dashboard.panel("map")).to_be_hidden()
    expect(dashboard.rows("effects-first").first).to_contain_text("<b>hit</b>")
    expect(dashboard.panel("volcano-first")).to_contain_text("<b>hit</b>")
    expect(dashboard.panel("volcano-first")).to_contain_text("left out: column 1 and column 2")
    dashboard.toggle("find_controls")
    expect(dashboard.panel("volcano-first")).to_contain_text("across 192 wells")
