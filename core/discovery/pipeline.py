"""Discovery as functions of a run, shared by the page, the command and the report."""

import numpy as np
import pandas as pd

from screenroom.core.discovery import steps, wording
from screenroom.core.discovery.findings import surviving, yield_score
from screenroom.core.discovery.matching import compare, found_again
from screenroom.core.discovery.plan import Suggestion
from screenroom.core.discovery.predictions import Predictions
from screenroom.core.discovery.recovery import recovery_table, with_backing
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
from screenroom.core.run import Run
from screenroom.core.stages import task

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


def counted_findings(run: Run, mapped: steps.Mapped) -> pd.DataFrame:
    return surviving(run.result(mapped.survey).findings, alpha(run))


def checked_findings(run: Run, mapped: steps.Mapped, *, wait: bool) -> pd.DataFrame:
    """All claims, with `stability` and `q_rebuilt` where they are asked for and, unless we wait, ready."""
    findings, fetch = run.result(mapped.survey).findings, run.result if wait else run.if_ready
    if mapped.provisional:
        return findings.assign(map="provisional PCA")
    reseeds = run.settings(Stability).reseeds
    if reseeds is None:
        reseeds = 0 if wait else PAGE_RESEEDS
    wanted = steps.stability(run, reseeds) if len(findings) else None
    if wanted and (again := fetch(wanted)) is not None:
        findings = findings.assign(stability=(again <= alpha(run)).mean(axis=1))
    other = steps.rebuilt(run) if run.settings(Rebuild).rebuild else None
    if other and fetch(other.survey) is not None:
        rebuilt = run.quick(task("Matching the findings", _still_there, mapped.survey, other.survey))
        findings = findings.assign(q_rebuilt=rebuilt, still_there=rebuilt <= alpha(run))
    return findings


def _still_there(found: steps.Survey, other: steps.Survey) -> np.ndarray:
    return found_again(found.findings, surviving(other.findings, 1))


def predictions(run: Run) -> list[Predictions]:
    wanted = [steps.predictions(run, layer) for layer in steps.planned(run).layers]
    return [run.result(each) for each in wanted]


def undeclared(run: Run) -> list[Suggestion]:
    """Suggested families that would make circular a layer that now counts."""
    chosen, circles = steps.planned(run), run.result(steps.shown(run).questions).circles
    return [
        each
        for each in run.result(steps.suggestions(run))
        if not circles[each.layer].reason and set(each.columns) & set(chosen.built_by)
    ]


def outputs(run: Run) -> dict[str, pd.DataFrame]:
    mapped = steps.final(run)
    findings, clusters = checked_findings(run, mapped, wait=True), run.result(mapped.clusters)
    predicted = predictions(run)
    ranked = pd.concat([each.unmeasured for each in predicted], ignore_index=True)
    ranked = ranked.sort_values("probability", ascending=False, kind="stable")
    genes = pd.DataFrame({"gene_id": clusters.gene_ids, "cluster": clusters.of_genes()})
    if not steps.planned(run).clusters:
        genes[["x", "y"]] = run.result(mapped.layout)[:, :2]
    significant = findings["q"] <= alpha(run)
    tables = {
        "findings.csv": findings[significant],
        "near_misses.csv": findings[~significant],
        "predictions.csv": with_backing(ranked, surviving(findings, alpha(run))),
        "recovery.csv": recovery_table(predicted),
        "clusters.csv": genes,
    }
    return tables | ({"maps.csv": run.result(steps.search(run))} if run.settings(Search).search else {})


def summary(run: Run) -> dict[str, str]:
    mapped, level = steps.final(run), alpha(run)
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


def methods(run: Run) -> str:
    return wording.methods(run, steps.final(run))


def changes(before: Run, now: Run) -> pd.DataFrame:
    return compare(*(counted_findings(run, steps.final(run)) for run in (before, now)))
