"""The Repertoire analysis as functions of a run: two stages, then a threshold that costs nothing."""

import math
from dataclasses import replace
from typing import Any

import pandas as pd

from screenroom.core.engine.run import Run
from screenroom.core.engine.settings import Settings
from screenroom.core.engine.tasks import Task, task
from screenroom.core.readers import RepertoireChoices, read_repertoires
from screenroom.core.readers.repertoires.data import Repertoires
from screenroom.core.repertoire import simulate, wording
from screenroom.core.repertoire.models.calibration import ScaleCalibration
from screenroom.core.repertoire.models.graph import Smoothing
from screenroom.core.repertoire.models.saved import SavedReference
from screenroom.core.repertoire.scale.explain import Explanation, explain
from screenroom.core.repertoire.scale.lists import pasted_sample
from screenroom.core.repertoire.scale.ranking import Cut, Ranking, cut_at, rank_samples
from screenroom.core.repertoire.scale.rates import by_length, by_sample, length_groups
from screenroom.core.repertoire.scale.reference import Reference, build_reference
from screenroom.core.repertoire.scale.rows import changed_flags, input_rows, scored_rows
from screenroom.core.repertoire.settings import Model, Pasted, Threshold, View
from screenroom.core.repertoire.wording import percent

CHOICES, read, example = RepertoireChoices, read_repertoires, simulate.example
COMMAND_SETTINGS: tuple[type[Settings], ...] = (Threshold, Model)


def reference(run: Run) -> Reference:
    return run.result(_reference(run))


def ranking(run: Run) -> Ranking:
    return run.result(_ranking(run))


def cut(run: Run) -> Cut:
    return cut_at(ranking(run).table, reference(run).clean, *run.settings(Threshold).chosen)


def sample(run: Run) -> str:
    """The one sample in view, or "" for all."""
    chosen = run.settings(View).sample
    return chosen if chosen in ranking(run).table["sample"].cat.categories else ""


def in_view(run: Run) -> pd.DataFrame:
    """The ranked sequences of the samples in view."""
    return run.quick(_view(run)) if sample(run) else ranking(run).table


def sample_rates(run: Run) -> pd.DataFrame:
    return by_sample(ranking(run), cut(run))


def length_rates(run: Run) -> pd.DataFrame:
    table, clean = in_view(run), reference(run).clean
    groups = run.quick(task("Grouping lengths", _group_lengths, _ranking(run), sample(run), _reference(run)))
    return by_length(groups, table, clean, cut(run).threshold)


def explanation(run: Run, sequence: str) -> Explanation:
    return run.quick(task("Explaining a sequence", explain, sequence, _reference(run), _ranking(run)))


def pasted(run: Run) -> pd.DataFrame:
    text = run.settings(Pasted).pasted
    table = run.quick(task("Scoring pasted sequences", _score_pasted, text, _reference(run)))
    return table.assign(flagged=table["score"] > cut(run).threshold)


def cautions(run: Run) -> list[str]:
    return wording.cautions(reference(run), cut(run), *run.settings(Threshold).chosen)


def row_tables(run: Run, only: str = "") -> dict[str, pd.DataFrame]:
    """Every input row with its score, the flagged rows, and the input without them; of one sample or all."""
    queries, ranked = run.result(run.data).queries, ranking(run)
    chosen = [at for at, each in enumerate(queries) if only in ("", each.name)]
    samples = [queries[at] for at in chosen]
    scores = scored_rows(samples, replace(ranked, of_row=tuple(ranked.of_row[at] for at in chosen)), cut(run))
    flagged = scores["flagged"].to_numpy()
    return {
        "scores.csv": scores,
        "flagged.csv": scores[flagged],
        "unflagged.csv": input_rows(samples)[~flagged],
    }


def outputs(run: Run) -> dict[str, pd.DataFrame | bytes]:
    return {**row_tables(run), "samples.csv": sample_rates(run), **saved(run)}


def saved_reference(run: Run) -> bytes:
    data, model = run.result(run.data), reference(run)
    graph = model.graph
    weighted = graph.abundances is not None
    return SavedReference(
        graph.sequences,
        model.counts,
        graph.alphabet,
        graph.smoothing,
        weighted,
        data.chain,
        data.conserved_ends,
    ).to_bytes()


def saved(run: Run) -> dict[str, bytes]:
    return {
        "reference.parquet": saved_reference(run),
        "calibration.json": reference(run).calibration.to_bytes(),
    }


def summary(run: Run) -> dict[str, str]:
    ranked, model, chosen = ranking(run), reference(run), cut(run)
    screened = len(ranked.table)
    lines = {
        "Distinct sequences": f"{screened:,}",
        "Flagged": f"{chosen.flagged:,} ({percent(chosen.flagged / max(screened, 1))})",
    }
    if chosen.threshold < math.inf:
        lines["Threshold"] = f"SCALE above {chosen.threshold:.2f}"
        lines["False-positive rate"] = (
            f"{percent(chosen.fpr)} (95% interval {wording.rate_range(model, chosen)})"
        )
        lines["Expected false flags"] = f"up to {chosen.expected_false:,.0f} ({percent(chosen.fdr)} of flags)"
    lines["Rate measured on"] = wording.clean_source(model)
    if len(ranked.samples) > 1:
        rates = sample_rates(run)
        lines["Samples that stand out"] = ", ".join(rates.loc[rates["stands_out"], "sample"]) or "none"
    if found := cautions(run):
        lines["Note"] = " ".join(found)
    return lines


def in_force(run: Run) -> dict[str, Any]:
    return {"fpr": cut(run).fpr}


def methods(run: Run) -> str:
    return wording.methods_paragraph(reference(run), cut(run), len(ranking(run).table))


def changes(before: Run, now: Run) -> pd.DataFrame:
    return changed_flags(ranking(before), cut(before), ranking(now), cut(now))


def _reference(run: Run) -> Task[Reference]:
    model = run.settings(Model)
    smoothing = 0.0 if model.model == "published" else "auto" if model.smoothing is None else model.smoothing
    return task("Learning the reference", _learn, run.data, smoothing, model.seed)


def _ranking(run: Run) -> Task[Ranking]:
    return task("Scoring sequences", _rank, run.data, _reference(run))


def _view(run: Run) -> Task[pd.DataFrame]:
    return task("Choosing a sample", _one_sample, _ranking(run), sample(run))


def _learn(data: Repertoires, smoothing: Smoothing, seed: int) -> Reference:
    return build_reference(
        data.queries if data.reference is None else [data.reference],
        data.alphabet,
        clean=data.clean,
        calibration=None if data.calibration is None else ScaleCalibration.from_bytes(data.calibration),
        smoothing=smoothing,
        seed=seed,
        itself=data.reference is None,
    )


def _rank(data: Repertoires, model: Reference) -> Ranking:
    return rank_samples(data.queries, model)


def _one_sample(ranked: Ranking, name: str) -> pd.DataFrame:
    return ranked.table[ranked.table["sample"] == name] if name else ranked.table


def _group_lengths(ranked: Ranking, name: str, model: Reference) -> pd.DataFrame:
    return length_groups(_one_sample(ranked, name), model.clean)


def _score_pasted(text: str, model: Reference) -> pd.DataFrame:
    given = pasted_sample(text, model.graph.sequences, model.graph.alphabet)
    ranked = rank_samples([given], model)
    columns = {"sequence": given.sequences.array, "score": ranked.by_row("score"), "p": ranked.by_row("p")}
    return pd.DataFrame(columns | {"reason": given.reasons})
