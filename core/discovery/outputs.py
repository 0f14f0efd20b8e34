"""Discovery as functions of a run, shared by the page, the command and the report."""

from typing import Any

import numpy as np
import pandas as pd

from screenroom.core.discovery import simulate, stages, wording
from screenroom.core.discovery.analyses.findings import surviving, yield_score
from screenroom.core.discovery.plan import Suggestion
from screenroom.core.discovery.prediction.predictions import Predictions
from screenroom.core.discovery.prediction.recovery import recovery_table, with_backing
from screenroom.core.discovery.settings import (
    Claims,
    Clustering,
    Embedding,
    HeldOut,
    Inputs,
    Layers,
    Rebuild,
    Search,
    Stability,
    Threshold,
)
from screenroom.core.discovery.validation.matching import compare, found_again
from screenroom.core.engine.run import Run
from screenroom.core.engine.tasks import task
from screenroom.core.readers import GeneChoices, read_genes

CHOICES, read, example = GeneChoices, read_genes, simulate.example
COMMAND_SETTINGS = (
    Layers,
    Threshold,
    Inputs,
    Embedding,
    Clustering,
    Claims,
    HeldOut,
    Stability,
    Rebuild,
    Search,
)
PAGE_RESEEDS = 5


def alpha(run: Run) -> float:
    return run.settings(Threshold).alpha


def counted_findings(run: Run, mapped: stages.Mapped) -> pd.DataFrame:
    return surviving(run.result(mapped.survey).findings, alpha(run))


def checked_findings(run: Run, mapped: stages.Mapped, *, wait: bool) -> pd.DataFrame:
    """All claims, with `stability` and `q_rebuilt` where they are asked for and, unless we wait, ready."""
    findings, fetch = run.result(mapped.survey).findings, run.result if wait else run.if_ready
    if mapped.provisional:
        return findings.assign(map="provisional PCA")
    reseeds = run.settings(Stability).reseeds
    if reseeds is None:
        reseeds = 0 if wait else PAGE_RESEEDS
    wanted = stages.stability(run, reseeds) if len(findings) else None
    if wanted and (again := fetch(wanted)) is not None:
        findings = findings.assign(stability=(again <= alpha(run)).mean(axis=1))
    other = stages.rebuilt(run) if run.settings(Rebuild).rebuild else None
    if other and fetch(other.survey) is not None:
        rebuilt = run.quick(task("Matching the findings", _still_there, mapped.survey, other.survey))
        findings = findings.assign(q_rebuilt=rebuilt, still_there=rebuilt <= alpha(run))
    return findings


def _still_there(found: stages.Survey, other: stages.Survey) -> np.ndarray:
    return found_again(found.findings, surviving(other.findings, 1))


def predictions(run: Run) -> list[Predictions]:
    wanted = [stages.predictions(run, layer) for layer in stages.planned(run).layers]
    return [run.result(each) for each in wanted]


def undeclared(run: Run) -> list[Suggestion]:
    """Suggested families that would make circular a layer that now counts."""
    chosen, circles = stages.planned(run), run.result(stages.shown(run).questions).circles
    return [
        each
        for each in run.result(stages.suggestions(run))
        if not circles[each.layer].reason and set(each.columns) & set(chosen.built_by)
    ]


def outputs(run: Run) -> dict[str, pd.DataFrame]:
    mapped = stages.final(run)
    findings, clusters = checked_findings(run, mapped, wait=True), run.result(mapped.clusters)
    predicted = predictions(run)
    ranked = pd.concat([each.unmeasured for each in predicted], ignore_index=True)
    ranked = ranked.sort_values("probability", ascending=False, kind="stable")
    genes = pd.DataFrame({"gene_id": clusters.gene_ids, "cluster": clusters.of_genes()})
    if not stages.planned(run).clusters:
        genes[["x", "y"]] = run.result(mapped.layout)[:, :2]
    significant = findings["q"] <= alpha(run)
    tables = {
        "findings.csv": findings[significant],
        "near_misses.csv": findings[~significant],
        "predictions.csv": with_backing(ranked, surviving(findings, alpha(run))),
        "recovery.csv": recovery_table(predicted),
        "clusters.csv": genes,
    }
    return tables | ({"maps.csv": run.result(stages.search(run))} if run.settings(Search).search else {})


def summary(run: Run) -> dict[str, str]:
    mapped, level = stages.final(run), alpha(run)
    found, questions = run.result(mapped.survey), run.result(mapped.questions)
    counted = surviving(found.findings, level)
    lines = {
        "Layers": ", ".join(questions.everything),
        "Map": wording.map_source(run, mapped),
        "Tests in the family": f"{sum(found.tests.values()):,}",
        "False-discovery rate": f"{level * 100:.3g}%",
        "Findings": f"{len(counted):,}",
        **({} if len(counted) else {"Why none": wording.why_nothing(run, mapped)}),
        "Circular findings, not counted": f"{(found.findings['q'] <= level).sum() - len(counted):,}",
        "Yield score": f"{yield_score(counted, level):.1f}",
    }
    lines |= {f"Circular: {name}": each.reason for name, each in questions.circles.items() if each.reason}
    lines |= {
        f"Circular: {a.name} with {b.name}": why
        for a, b in questions.pairs
        if (why := questions.repeats.get((a.name, b.name)))
    }
    for each in undeclared(run):
        lines[f"Perhaps circular: {each.layer}"] = (
            f"{wording.suspicion(run, each)} If so, declare the family '{each.family}'."
        )
    for row in recovery_table(predictions(run)).itertuples():
        lines[f"Predictions of {row.layer}"] = row.note or wording.recovered(row)
    return lines


def in_force(run: Run) -> dict[str, Any]:
    return {"layer": tuple(stages.planned(run).layers)}


def methods(run: Run) -> str:
    return wording.methods(run, stages.final(run))


def changes(before: Run, now: Run) -> pd.DataFrame:
    return compare(*(counted_findings(run, stages.final(run)) for run in (before, now)))
