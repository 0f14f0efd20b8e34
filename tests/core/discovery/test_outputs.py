import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from screenroom.callbacks.discovery.page import PAGE
from screenroom.core.discovery import discover, stages
from screenroom.core.discovery import outputs as pipeline
from screenroom.core.discovery.maps import clustering as maps
from screenroom.core.discovery.simulate import simulate_genes
from screenroom.core.engine.run import Run
from screenroom.core.engine.tasks import task
from screenroom.core.errors import InputError
from screenroom.core.numerics.embedding import pca_layout

TABLE = simulate_genes(700)
OWN = replace(
    TABLE,
    genes=TABLE.genes.assign(
        module=np.arange(700) % 9, x=np.arange(700.0) % 7 * 50, y=np.arange(700.0) / 100
    ),
    coordinates=("x", "y"),
    clusters="module",
)


def run_on(table=TABLE, results=None, **state):
    data = task("Reading", simulate_genes, id(table))
    results = {} if results is None else results
    results[data.key] = table
    return Run(data, state, results)


@pytest.fixture
def quick_umap(monkeypatch):
    """UMAP takes minutes to compile; a jittered projection plays its part."""

    def layout(points, *, seed, **_):
        return pca_layout(points, dimensions=4) + np.random.default_rng(seed).normal(0, 0.1, (len(points), 4))

    monkeypatch.setattr(maps, "umap_layout", layout)


def test_default_layers_have_gaps_and_do_not_repeat_each_other():
    assert stages.planned(run_on()).layers == ("compartment", "cell_cycle_phase", "fitness")


def test_a_feature_that_is_asked_about_leaves_the_map_unless_it_is_chosen_for_it():
    asked = {"map": "pca", "layer": "rna_stage_01"}
    assert "rna_stage_01" not in stages.planned(run_on(**asked)).built_by
    assert stages.offending(run_on(**asked, features="rna*")) == ("rna_stage_01",)


@pytest.mark.parametrize(
    ("state", "coordinates", "clusters"),
    [
        ({}, ("x", "y"), "module"),
        ({"cluster_size": 30}, ("x", "y"), ""),
        ({"neighbours": 30}, (), ""),
        ({"without": "rna*"}, (), ""),
        ({"clusters": "module", "map": "pca"}, (), "module"),
    ],
)
def test_a_tables_own_map_is_used_until_its_settings_are_changed(state, coordinates, clusters):
    chosen = stages.planned(run_on(OWN, **state))
    assert (chosen.coordinates, chosen.clusters) == (coordinates, clusters)


def test_own_coordinates_are_clustered():
    run = run_on(OWN, cluster_size=30)
    assert run.result(stages.final(run).clusters).sizes.tolist() == [100] * 7


@pytest.mark.parametrize("layer", ["rna_stage_01", "module", "x"])
def test_own_clusters_stay_circular_with_what_built_them(layer):
    assert layer in stages.offending(run_on(OWN, layer=layer, clusters="module", without=layer))


def test_provisional_numbers_are_labelled_and_never_reach_a_summary(quick_umap):
    run = run_on(layer="compartment", reseeds=3)
    first = stages.shown(run)
    assert first.provisional
    assert set(pipeline.checked_findings(run, first, wait=False)["map"]) == {"provisional PCA"}
    assert "on a UMAP" in pipeline.summary(run)["Map"]
    assert not stages.shown(run).provisional
    findings = pipeline.outputs(run)["findings.csv"]
    assert "map" not in findings
    assert findings["stability"].max() == 1


def test_a_threshold_runs_no_stage_and_changes_the_findings():
    results = {}
    loose = run_on(results=results, map="pca", layer="compartment", alpha=0.25)
    before, computed = pipeline.summary(loose), set(results)
    strict = run_on(results=results, **loose.state | {"alpha": 0.001})
    now = pipeline.summary(strict)
    assert set(results) == computed
    assert before["False-discovery rate"] == "25%"
    assert int(before["Findings"]) > int(now["Findings"]) > 0


def test_circular_inputs_are_left_out_of_predictions_and_of_the_rebuilt_map():
    asked = {"map": "pca", "layer": "compartment"}
    leaky = run_on(**asked, features=["compartment_group", *TABLE.features], rebuild=True)
    written, clean = pipeline.outputs(leaky), pipeline.outputs(run_on(**asked))
    assert written["findings.csv"]["circular"].all()
    assert written["findings.csv"]["still_there"].any()
    assert (
        written["predictions.csv"]["probability"].tolist() == clean["predictions.csv"]["probability"].tolist()
    )
    assert set(written["predictions.csv"]["finding"]) == {""}
    backed = clean["predictions.csv"].merge(clean["findings.csv"], on="finding")
    assert len(backed) > 20
    assert all(row.gene_id in row.genes and row.category_x == row.category_y for row in backed.itertuples())


def test_a_family_is_suggested_by_name_and_counts_once_declared():
    asked = {"map": "pca", "layer": "rna_stage_01"}
    (suggestion,) = pipeline.undeclared(run_on(**asked))
    assert suggestion.family == "rna*"
    declared = run_on(**asked, family=suggestion.family)
    assert len(stages.offending(declared)) == 19
    assert not pipeline.undeclared(declared)


@pytest.mark.parametrize(
    ("state", "message"),
    [
        ({"layer": "place"}, "no column 'place'"),
        ({"features": "dna*"}, "no column 'dna"),
        ({"features": "product"}, "product cannot build a map"),
        ({"without": "*"}, "No feature is left"),
        ({"family": "fitness"}, "needs two or more columns"),
    ],
)
def test_bad_settings_are_named(state, message):
    with pytest.raises(InputError, match=message):
        pipeline.summary(run_on(map="pca", **state))


@pytest.mark.parametrize("genes", [3, 8, 45])
def test_a_tiny_table_says_why_it_has_no_findings(genes):
    table = simulate_genes(genes)
    run = run_on(replace(table, genes=table.genes[["gene_id", *table.features]]), map="pca")
    assert pipeline.summary(run)["Why none"].startswith(("The map has no clusters", "No cluster", "None of"))
    assert pipeline.outputs(run)["findings.csv"].empty
    for panel in PAGE.panels():
        panel.draw(run)


def test_every_kind_of_finding_can_be_shown():
    results, table = {}, simulate_genes()
    run = run_on(table, results, map="pca")
    findings = run.result(stages.final(run).survey).findings
    examples = (
        findings.assign(quantity=findings[["gap", "effect", "mean_in"]].notna().sum(axis=1))
        .groupby(["kind", "quantity"])
        .head(1)
    )
    assert examples["kind"].nunique() == 4
    panels = {panel.id: panel.draw for panel in PAGE.panels()}
    for row in examples.itertuples():
        focused = run_on(table, results, map="pca", finding=row.finding)
        members = {*row.genes, *row.genes_high, *row.supporting_genes}
        lit = [trace for trace in panels["map"](focused).content.data if trace.marker.size == 8]
        assert (
            {gene for trace in lit for gene in trace.customdata}
            == members
            == set(PAGE.subject(focused).members)
        )
        assert members <= set(panels["genes"](focused).rows["gene_id"])
        assert len(panels["evidence"](focused).content.data) >= 2


def test_a_gene_brings_up_the_findings_of_its_cluster():
    results, panels = {}, {panel.id: panel.draw for panel in PAGE.panels()}
    asked = {"map": "pca", "layer": "compartment"}
    last = panels["findings"](run_on(results=results, **asked)).content.rows.iloc[-1]
    focused = run_on(results=results, **asked, gene=f" {last['genes'][0].lower()}")
    assert panels["findings"](focused).content.rows["cluster"].iloc[0] == last["cluster"]
    assert panels["evidence"](focused).title == f"Evidence: cluster {last['cluster']}"
    assert PAGE.subject(focused).key == last["genes"][0]


def test_the_command_gives_the_numbers_of_the_python_call_without_loading_umap(tmp_path):
    run = run_on(map="pca")
    genes = TABLE.genes.assign(group=run.result(stages.final(run).clusters).codes)
    genes.to_csv(tmp_path / "genes.csv", index=False)
    script = "import sys; sys.modules['umap'] = None; from screenroom.cli import main; main()"
    options = ["--layer", "compartment", "--against", "cell_cycle_phase", "--clusters", "group", "--report"]
    subprocess.run(
        [sys.executable, "-c", script, "discover", "genes.csv", *options, "--out", "out"],
        cwd=tmp_path,
        check=True,
    )

    expected = discover(genes, genes["group"], ["compartment"], ["cell_cycle_phase"]).findings.query(
        "q <= 0.05"
    )
    written = pd.read_csv(tmp_path / "out/findings.csv")
    assert written["sentence"].tolist() == expected["sentence"].tolist()
    assert written["q"].tolist() == pytest.approx(expected["q"].tolist())
    assert len(pd.read_csv(tmp_path / "out/predictions.csv")) == (genes["compartment"] == "unassigned").sum()
    assert json.loads((tmp_path / "out/settings.json").read_text())["summary"]["Findings"] == str(
        len(expected)
    )
    assert expected["sentence"].iloc[0][:60] in (tmp_path / "out/report.html").read_text()
