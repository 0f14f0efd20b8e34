import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from screenroom.callbacks.cells import cells_tab, focus, maps
from screenroom.callbacks.cells.colouring import colour_options
from screenroom.callbacks.cells.page import PAGE
from screenroom.callbacks.framework.drawing import content_of
from screenroom.cli import screenroom
from screenroom.components.cells import sampling, scatter
from screenroom.components.shared.figures import themed
from screenroom.core.engine.run import Run
from screenroom.core.engine.tasks import task
from screenroom.core.guides import ABSTAIN, assign, stages
from screenroom.core.guides import outputs as pipeline
from screenroom.core.guides.calls import calling
from screenroom.core.guides.screen.wells import shares_from_reads
from screenroom.core.guides.simulate import simulate_screen

SCREEN = simulate_screen(plates=1, cells_per_well=20, genes=6, hits=2, phenotypes=4)
VARIANTS = {
    "whole": SCREEN,
    "no morphology": replace(SCREEN, features=SCREEN.features[:, :0], feature_names=(), truth=None),
    "no scores": replace(SCREEN, scores=SCREEN.scores * np.nan),
    "no reads": replace(SCREEN, reads=SCREEN.reads.iloc[:0]),
    "a well without reads": replace(SCREEN, reads=SCREEN.reads[SCREEN.reads.well != "plate1_r1_c1"]),
    "no plate positions": replace(SCREEN, layout=SCREEN.layout.assign(row=0, column=0)),
    "constant features": replace(SCREEN, features=np.ones_like(SCREEN.features)),
    "two tiny wells": simulate_screen(plates=1, rows=1, columns=2, cells_per_well=2, controls=False),
}
RESULTS = {}


def variant(name):
    return VARIANTS[name]


def run_of(name="whole", **state):
    return Run(task("Reading", variant, name), state, RESULTS)


def box(frame, x, y):
    return json.dumps({"frame": frame, "x": x, "y": y})


def test_the_pipeline_and_the_python_function_make_the_same_calls():
    result = assign(SCREEN.features, SCREEN.scores, SCREEN.wells, shares_from_reads(SCREEN).fractions())
    cells = pipeline.cells(run_of())
    assert list(cells.guide) == list(result.guides)
    assert cells.probability.to_numpy() == pytest.approx(result.probability, abs=1e-4)


def test_the_command_reads_files_and_writes_the_tables(tmp_path):
    features = pd.DataFrame(SCREEN.features, columns=SCREEN.feature_names)
    SCREEN.cells.join(features).assign(pred=SCREEN.scores).to_csv(tmp_path / "in.csv", index=False)
    SCREEN.reads.set_axis(["prc", "grna", "count"], axis=1).to_csv(tmp_path / "reads.csv", index=False)
    files = [tmp_path / "in.csv", "--counts", tmp_path / "reads.csv", "--out", tmp_path / "out"]
    result = CliRunner().invoke(screenroom, ["assign", *map(str, files), "--precision", "0.95", "--report"])
    assert result.exit_code == 0, result.output

    cells, guides = (pd.read_csv(tmp_path / "out" / name) for name in ("cells.csv", "guides.csv"))
    evidence = ["guide", "probability", "affirm", "eliminate", "reach", "quadrant", "reason"]
    assert list(cells) == [*SCREEN.identifiers, *evidence]
    assert list(guides) == ["guide", "gene", "wells", "cells", "effect", "p", "q"]
    called = cells.guide != ABSTAIN
    assert cells.probability[called].mean() == pytest.approx(0.95, abs=0.003)
    assert (cells.guide == np.asarray(SCREEN.truth))[called].mean() == pytest.approx(0.95, abs=0.03)
    assert set(guides.gene[:4]) == {"GENE01", "GENE02"}
    assert "column 1 and column 2" in (tmp_path / "out" / "report.html").read_text()


def test_thresholds_and_cuts_refit_nothing():
    tuned = run_of(decision=0.9, precision=0.99, reach_floor=0.3, support_cut=2, fdr=0.2)
    for stage in (stages.evidence, stages.effects):
        assert stage(tuned).key == stage(run_of()).key
    assert stages.fit(run_of(neighbours=5, alpha=0.5)).key == stages.fit(run_of()).key


def test_the_map_shares_the_graphs_search_and_calls_do_not_wait_for_it():
    run = run_of()
    umap = maps.map_task(run, maps.UMAP)
    assert stages.nearest(run).key in [need.key for need in umap.needs]
    pipeline.outputs(run)
    assert umap.key not in RESULTS
    assert cells_tab.draw_map(run).title == "Cells on PCA"


def test_a_precision_out_of_reach_calls_nothing_and_says_so():
    run = run_of("two tiny wells", precision=0.99)
    assert not calling.calls(run).called.any()
    assert "No threshold gives 99.0%" in pipeline.summary(run)["Caution"]


def test_changes_list_exactly_the_cells_whose_calls_differ():
    before, now = run_of(method="published"), run_of(decision=0.7, min_share=0.1)
    was, is_now = (pipeline.cells(run).guide.astype(str) for run in (before, now))
    changes = pipeline.changes(before, now)
    assert list(changes.guide_before) == list(was[was != is_now])
    assert list(changes.guide_now) == list(is_now[was != is_now])
    assert changes.change.value_counts().to_dict() == {
        "gained": ((was == ABSTAIN) & (is_now != ABSTAIN)).sum(),
        "lost": ((was != ABSTAIN) & (is_now == ABSTAIN)).sum(),
        "changed": ((was != ABSTAIN) & (is_now != ABSTAIN) & (was != is_now)).sum(),
    }


def test_a_gene_in_focus_is_its_guides_together():
    run = run_of()
    parts = [calling.evidence_about(run, name).probability for name in ("GENE02_1", "GENE02_2")]
    assert calling.evidence_about(run, "GENE02").probability == pytest.approx(sum(parts))


def test_a_lasso_and_the_counts_cover_cells_that_are_not_drawn(monkeypatch):
    monkeypatch.setattr(sampling, "MOST_POINTS", 100)
    run = run_of(lasso=box("PCA", [0, 99], [-99, 99]), colour="reason")
    right = run.result(maps.map_task(run, "PCA")).x >= 0
    assert list(cells_tab.draw_table(run).content.rows.position) == list(np.flatnonzero(right))
    traces = [trace for trace in cells_tab.draw_map(run).content.data if trace.customdata is not None]
    assert sum(len(trace.x) for trace in traces) < 100
    assert f"called ({calling.calls(run).called[right].sum():,})" in [trace.name for trace in traces]


def test_zooming_draws_every_cell_in_view(monkeypatch):
    monkeypatch.setattr(sampling, "MOST_POINTS", 200)
    run = run_of(zoom=box("PCA", [0, 0.5], [0, 0.5]))
    layout = run.result(maps.map_task(run, "PCA"))
    in_view = np.flatnonzero((np.minimum(layout.x, layout.y) >= 0) & (np.maximum(layout.x, layout.y) <= 0.5))
    traces = [trace for trace in cells_tab.draw_map(run).content.data if trace.customdata is not None]
    assert len(in_view) > 5
    assert sorted(np.concatenate([trace.customdata for trace in traces])) == list(in_view)


def test_a_lasso_round_a_quadrant_selects_that_quadrant():
    cut = float(scatter.stretched(0.5))
    run = run_of(lasso=box("evidence ", [-1, cut], [cut, 99]))
    assert list(focus.picked_out(run)) == list(pipeline.cells(run).quadrant == "confident")


def test_every_colouring_draws_every_cell_once():
    for colour in list(colour_options(SCREEN))[:18]:
        figure = cells_tab.draw_map(run_of(colour=colour)).content
        drawn = np.concatenate([trace.customdata for trace in figure.data if trace.customdata is not None])
        assert sorted(drawn) == list(range(len(SCREEN.cells))), colour


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("method", ["assign", "published", "sequential"])
@pytest.mark.parametrize("name", VARIANTS)
def test_every_panel_draws_and_every_cell_is_accounted_for(name, method):
    chosen = {"guide": "GENE01", "well": "plate1_r1_c1", "cell": 0, "colour": "call", "plate_colour": "share"}
    for run in (run_of(name, method=method), run_of(name, method=method, anchors=True, **chosen)):
        for panel in PAGE.panels():
            drawn = None if panel.id == "selections" else content_of(panel.draw(run)).content
            if hasattr(drawn, "layout"):
                assert themed(drawn)["data"]
    cells = pipeline.outputs(run)["cells.csv"]
    assert list(cells.guide == ABSTAIN) == list(cells.reason != "")
    assert pipeline.summary(run)["Cells called"].startswith(
        f"{(cells.reason == '').sum():,} of {len(cells):,}"
    )
    assert "permuting" in pipeline.methods(run)
