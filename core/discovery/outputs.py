"""Discovery as functions of a run, shared by the page, the command and the report."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd

from screenroom.core.discovery import simulate, stages, wording
from screenroom.core.discovery.analyses.family import Survey
from screenroom.core.discovery.analyses.findings import surviving, yield_score
from screenroom.core.discovery.analyses.gene_sets import best_sets, set_table
from screenroom.core.discovery.maps.clustering import usual_cluster_size
from screenroom.core.discovery.maps.search import recommended
from screenroom.core.discovery.prediction import members
from screenroom.core.discovery.prediction.predictions import Predictions, surest_first
from screenroom.core.discovery.prediction.recovery import backed_findings, recovery_table, with_backing
from screenroom.core.discovery.settings import (
    PCA,
    UMAP,
    Claims,
    Clustering,
    Completeness,
    Embedding,
    HeldOut,
    Inputs,
    Layers,
    Pasted,
    Rebuild,
    Search,
    Stability,
    Threshold,
)
from screenroom.core.discovery.validation.circularity import CLEARED, SUSPECTED
from screenroom.core.discovery.validation.matching import compare
from screenroom.core.engine.run import Run
from screenroom.core.engine.tasks import task
from screenroom.core.readers import GeneChoices, read_genes

CHOICES, read, example = GeneChoices, read_genes, simulate.example
COMMAND_SETTINGS = (
    Layers,
    Pasted,
    Threshold,
    Inputs,
    Embedding,
    Clustering,
    Claims,
    Completeness,
    HeldOut,
    Stability,
    Rebuild,
    Search,
)
PAGE_RESEEDS = 5


def alpha(run: Run) -> float:
    return run.settings(Threshold).alpha


def judged_findings(run: Run, mapped: stages.Mapped, *, wait: bool) -> pd.DataFrame:
    """All claims. A suspected one stops being circular once a rebuilt map has made it too.

    Without `wait`, the rebuild is started and used when it is ready.
    """
    findings, wanted = run.result(mapped.survey).findings, stages.rebuilt(run, mapped)
    again = (run.result if wait else run.if_ready)(wanted) if wanted else None
    if again is None:
        return findings
    dropped = set(stages.left_out(run, mapped))
    rechecked = np.array(
        [bool(each) and dropped.issuperset(each) for each in findings["circular_columns"]], bool
    )
    still_there = again <= alpha(run)
    cleared = rechecked & still_there & (findings["circularity"] == SUSPECTED)
    return findings.assign(
        circular=findings["circular"] & ~cleared,
        circularity=findings["circularity"].mask(cleared, CLEARED),
        rechecked=rechecked,
        q_rebuilt=again,
        still_there=still_there,
    )


def counted_findings(run: Run, mapped: stages.Mapped, *, wait: bool) -> pd.DataFrame:
    return surviving(judged_findings(run, mapped, wait=wait), alpha(run))


def checked_findings(run: Run, mapped: stages.Mapped, *, wait: bool) -> pd.DataFrame:
    """The judged claims, with what the predictions back and their `stability`, as far as these are ready."""
    findings, fetch = judged_findings(run, mapped, wait=wait), run.result if wait else run.if_ready
    if run.settings(HeldOut).is_invalid:
        findings = findings.assign(caution=wording.INVALID)
    if fetch(predicting := stages.predictions(run)) is not None:
        backed = run.quick(task("Matching the predictions", _backed, mapped.survey, predicting))
        findings = findings.assign(**backed)
    if mapped.provisional:
        return findings.assign(map="provisional PCA")
    reseeds = run.settings(Stability).reseeds
    wanted = stages.stability(run, PAGE_RESEEDS if reseeds is None else reseeds) if len(findings) else None
    # Only a page starts the default reseeds.
    if wanted and (again := (fetch if reseeds else run.if_ready)(wanted)) is not None:
        findings = findings.assign(stability=(again <= alpha(run)).mean(axis=1))
    return findings


def _backed(found: Survey, predicted: Mapping[str, Predictions]) -> pd.DataFrame:
    return backed_findings(found.findings, surest_first(predicted))


def new_members(run: Run) -> pd.DataFrame:
    return members.new_members(run.result(stages.members(run)), stages.unlisted(run))


def outputs(run: Run) -> dict[str, pd.DataFrame]:
    mapped, sets = stages.final(run), run.result(stages.sets(run)).given
    findings, clusters = checked_findings(run, mapped, wait=True), run.result(mapped.clusters)
    predicted, counted = run.result(stages.predictions(run)), surviving(findings, alpha(run))
    genes = pd.DataFrame({"gene_id": clusters.gene_ids, "cluster": clusters.of_genes()})
    if not stages.planned(run).clusters:
        genes[["x", "y"]] = run.result(mapped.layout)[:, :2]
    significant = findings["q"] <= alpha(run)
    tables = {
        "findings.csv": findings[significant],
        "near_misses.csv": findings[~significant],
        "predictions.csv": with_backing(surest_first(predicted), counted),
        "recovery.csv": recovery_table(list(predicted.values())),
        "unknown_clusters.csv": run.result(stages.unknown_clusters(run, mapped)),
        "clusters.csv": genes,
    }
    if sets:
        genes["best_set"] = genes["cluster"].map(best_sets(counted)).fillna("")
        tables["sets.csv"] = set_table(sets, counted, run.result(mapped.questions))
        tables["new_members.csv"] = new_members(run)
    if run.settings(Search).search:
        board = run.result(stages.search(run))
        best = recommended(board, run.result(stages.score_to_beat(run))[0])
        tables["maps.csv"] = board.assign(recommended=board["rank"] == best)
    return tables


def summary(run: Run) -> dict[str, str]:
    mapped, level = stages.final(run), alpha(run)
    tests, questions = run.result(mapped.survey).tests, run.result(mapped.questions)
    findings = judged_findings(run, mapped, wait=True)
    counted, significant = surviving(findings, level), findings[findings["q"] <= level]
    lines = {
        "Layers": ", ".join(questions.everything) or "none",
        **({"Gene sets": wording.sets_matched(run)} if questions.sets else {}),
        "Map": wording.map_source(run, mapped),
        "Tests in the family": f"{sum(tests.values()):,}",
        "False-discovery rate": f"{level * 100:.3g}%",
        **({"Caution": wording.INVALID} if run.settings(HeldOut).is_invalid else {}),
        "Findings": f"{len(counted):,}",
        **({} if len(counted) else {"Why none": wording.why_nothing(run, mapped)}),
        "Circular findings, not counted": f"{len(significant) - len(counted):,}",
        "Yield score": f"{yield_score(counted, level):.1f}",
    }
    for name, circle in questions.circles.items():
        if circle.reason:
            label = "Suspected circular" if circle.is_suspected else "Circular"
            lines[f"{label}: {name}"] = f"{circle.reason} {wording.recheck(significant, name)}".strip()
    for pair, why in questions.repeats.items():
        lines[f"Circular: {' with '.join(name for name in questions.everything if name in pair)}"] = why
    for row in recovery_table(list(run.result(stages.predictions(run)).values())).itertuples():
        lines[f"Predictions of {row.layer}"] = row.note or wording.recovered(row)
    if len(unknown := run.result(stages.unknown_clusters(run, mapped))):
        lines["Clusters like no labelled category"] = f"{unknown['cluster'].nunique():,}"
    if run.settings(Search).search:
        board, score = run.result(stages.search(run)), run.result(stages.score_to_beat(run))[0]
        lines["Map search"] = wording.search_verdict(board, score)
    return lines


def in_force(run: Run) -> dict[str, Any]:
    chosen, mapped, embedding = stages.planned(run), stages.final(run), run.settings(Embedding)
    has_sets = bool(run.result(stages.sets(run)).given)
    used = {UMAP: ("neighbours", "min_dist", "seed"), PCA: ("components",)}.get(mapped.method, ())
    values: dict[str, Any] = {name: None for name in asdict(embedding) if name not in used}
    values |= {"layer": chosen.layers, "against": chosen.against, "map": mapped.method if used else None}
    values["alike_by"] = stages.alike_by(run) if used else None
    if chosen.clusters:
        values |= {"clusters": chosen.clusters, "cluster_size": None, "grain": None}
    else:
        placed = np.isfinite(run.result(mapped.layout)).all(axis=1).sum()
        values["cluster_size"] = run.settings(Clustering).cluster_size or usual_cluster_size(int(placed))
    values |= {"unlisted": stages.unlisted(run)} if has_sets else {"min_members": None, "unlisted": None}
    return values | ({"reseeds": None} if embedding.map == PCA else {})


def methods(run: Run) -> str:
    return wording.methods(run, stages.final(run))


def changes(before: Run, now: Run) -> pd.DataFrame:
    return compare(*(counted_findings(run, stages.final(run), wait=True) for run in (before, now)))
