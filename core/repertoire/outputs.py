"""The Repertoire analysis as functions of a run. Each describes the samples in view: one, or all."""

import math
from dataclasses import replace
from itertools import chain
from typing import Any

import pandas as pd
import pyarrow as pa

from screenroom.core.engine.parallel import in_threads
from screenroom.core.engine.run import Run
from screenroom.core.engine.settings import Settings
from screenroom.core.engine.tasks import Task, task
from screenroom.core.readers import RepertoireChoices, read_repertoires
from screenroom.core.repertoire import simulate, stages, wording
from screenroom.core.repertoire.artefacts import wording as artefact_wording
from screenroom.core.repertoire.artefacts.cleaning import Artefacts, Cleaning, changed_calls, clean_at
from screenroom.core.repertoire.artefacts.evidence import grouped_counts
from screenroom.core.repertoire.artefacts.rows import Verdicts, artefact_columns, cleaned_rows
from screenroom.core.repertoire.models.saved import SavedModel, SavedReference
from screenroom.core.repertoire.scale.explain import Explanation, explain
from screenroom.core.repertoire.scale.lists import pasted_sample
from screenroom.core.repertoire.scale.ranking import Cut, Ranking, cut_at, rank_samples
from screenroom.core.repertoire.scale.rates import Flags, by_length, by_sample, length_groups
from screenroom.core.repertoire.scale.reference import Reference
from screenroom.core.repertoire.scale.rows import changed_flags, input_rows, scored_rows
from screenroom.core.repertoire.settings import Donors, FitCheck, Model, Pasted, Removal, Threshold, View

CHOICES, read, example = RepertoireChoices, read_repertoires, simulate.example
COMMAND_SETTINGS: tuple[type[Settings], ...] = (Threshold, Removal, Donors, Model, FitCheck)


def reference(run: Run) -> Reference:
    return run.result(stages.reference(run))


def ranking(run: Run) -> Ranking:
    return run.result(stages.ranking(run))


def cut(run: Run) -> Cut:
    return cut_at(ranking(run), reference(run).clean, *run.settings(Threshold).chosen)


def artefacts(run: Run) -> Artefacts:
    return run.result(stages.artefacts(run))


def cleaning(run: Run) -> Cleaning:
    threshold = run.settings(Removal).artefact_probability
    return run.quick(task("Calling artefacts", clean_at, stages.artefacts(run), threshold))


def sample_names(run: Run) -> list[str]:
    return ranking(run).samples["sample"].tolist()


def sample(run: Run) -> str:
    """The one sample in view, or "" for all."""
    chosen = run.settings(View).sample
    return chosen if chosen in sample_names(run) else ""


def in_view(run: Run) -> pd.DataFrame:
    """The ranked sequences of the samples in view."""
    return run.quick(_view(run)) if sample(run) else ranking(run).table


def sample_rates(run: Run) -> pd.DataFrame:
    """Every sample's flags, whichever is in view."""
    needs = stages.ranking(run), stages.reference(run), run.settings(Threshold)
    return run.quick(task("Counting flags", _sample_rates, *needs))


def flags(run: Run) -> Flags:
    return Flags.of(of_view(run, sample_rates(run)))


def of_view(run: Run, table: pd.DataFrame) -> pd.DataFrame:
    """The rows whose `sample` is in view."""
    return table[table["sample"] == sample(run)] if sample(run) else table


def called(run: Run) -> pd.DataFrame:
    """The clones that are called errors or contaminants, largest first."""
    return of_view(run, artefacts(run).suspects.iloc[cleaning(run).called])


def pairs(run: Run) -> pd.DataFrame:
    """The ordered pairs that a sample in view is part of."""
    every, name = artefacts(run).pairs, sample(run)
    return every[(every["source"] == name) | (every["sample"] == name)] if name else every


def verdicts(run: Run, name: str) -> Verdicts:
    at = sample_names(run).index(name)
    return Verdicts.of(at, run.result(stages.errors(run))[at], artefacts(run), cleaning(run))


def paired_clones(run: Run, names: tuple[str, str]) -> pd.DataFrame:
    """How many clones have each two counts in these samples, and where they are called contaminants."""
    paired = run.result(stages.pair(run, *map(sample_names(run).index, names)))
    return grouped_counts(paired, [verdicts(run, name) for name in names])


def length_rates(run: Run) -> pd.DataFrame:
    groups = run.quick(task("Grouping lengths", _group_lengths, _view(run), stages.reference(run)))
    return by_length(groups, in_view(run), reference(run).clean, cut(run).threshold)


def holder(run: Run, sequence: str) -> str:
    """A sample in view that has this sequence, or ""."""
    return run.quick(task("Finding a sequence", _holder, _view(run), sequence)) if sequence else ""


def explanation(run: Run, sequence: str, name: str = "") -> Explanation:
    """Why a sequence scores as it does: in the sample of this name, or against the reference alone."""
    needs = stages.reference(run), stages.ranking(run)
    return run.quick(task("Explaining a sequence", explain, sequence, name, *needs))


def pasted(run: Run) -> pd.DataFrame:
    text = run.settings(Pasted).pasted
    table = run.quick(task("Scoring pasted sequences", _score_pasted, text, stages.reference(run)))
    return table.assign(flagged=table["score"] > cut(run).threshold)


def cautions(run: Run) -> list[str]:
    """What the reader doubted, and what limits the flags and their rate."""
    return [
        *run.result(run.data).reading.warnings,
        *wording.fit_cautions(of_view(run, sample_rates(run)), reference(run)),
        *wording.cautions(reference(run), cut(run), *run.settings(Threshold).chosen),
    ]


def artefact_notes(run: Run) -> tuple[list[str], list[str]]:
    """What was assumed or could not be judged: of errors, and of contamination."""
    samples, donors = (
        of_view(run, artefacts(run).samples),
        [each.donor for each in run.result(run.data).queries],
    )
    named = dict(zip(sample_names(run), donors, strict=True))
    return artefact_wording.error_notes(samples), artefact_wording.pair_notes(pairs(run), named)


def row_tables(run: Run) -> dict[str, pd.DataFrame]:
    """Every input row with its evidence; the flagged rows; and the input without flags, or artefacts."""
    queries, ranked = run.result(run.data).queries, ranking(run)
    chosen = [at for at, each in enumerate(queries) if sample(run) in ("", each.name)]
    samples = [queries[at] for at in chosen]
    in_order = replace(ranked, of_row=tuple(ranked.of_row[at] for at in chosen))
    judged, found, calls, chosen_cut = run.result(stages.errors(run)), artefacts(run), cleaning(run), cut(run)

    def tables_of(at: int) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
        own, places = Verdicts.of(at, judged[at], found, calls), ranked.of_row[at]
        # A row that was set aside has the place −1, and is not flagged.
        unflagged = queries[at].rows[(places < 0) | (places >= chosen_cut.flagged)]
        return artefact_columns(own), unflagged, cleaned_rows(queries[at], own)

    _release_memory()  # what the stages freed, before the input is copied twice
    evidence, unflagged, cleaned = zip(*in_threads(tables_of, chosen), strict=True)
    _release_memory()
    scores = scored_rows(samples, in_order, chosen_cut, pd.concat(evidence, ignore_index=True))
    return {
        "scores.csv": scores,
        "flagged.csv": scores[scores["flagged"]],
        "unflagged.csv": input_rows(samples, unflagged),
        "cleaned.csv": input_rows(samples, cleaned),
    }


def outputs(run: Run) -> dict[str, pd.DataFrame | bytes]:
    counts = cleaning(run).samples.drop(columns=["sample", "expected_errors", "expected_contaminants"])
    small: dict[str, pd.DataFrame | bytes] = {
        "contamination.csv": pairs(run),
        "samples.csv": of_view(run, sample_rates(run).join(counts)),
        "reference.parquet": saved_reference(run),
        "calibration.json": reference(run).calibration.to_bytes(),
    }
    return {**row_tables(run), **small}


def saved_reference(run: Run) -> bytes:
    data, learned = run.result(run.data), reference(run)
    graph = learned.graph
    model = SavedModel(
        graph.alphabet,
        graph.smoothing,
        weighted=graph.abundances is not None,
        chain=data.chain,
        conserved_ends=data.conserved_ends,
        seed=learned.seed,
        holds_out=learned.holds_out and learned.calibration.source == "simulated",
    )
    return SavedReference(graph.sequences, learned.counts, model).to_bytes()


def summary(run: Run) -> dict[str, str]:
    rates, several = of_view(run, sample_rates(run)), len(sample_names(run)) > 1
    lines = {"Samples": f"{sample(run)} only" if sample(run) else f"all {len(rates)}"} if several else {}
    lines |= wording.flag_lines(rates, reference(run), cut(run))
    if several:
        lines["Samples that stand out"] = (
            ", ".join(rates.loc[rates["stands_out"].fillna(False), "sample"]) or "none"
        )
    lines |= artefact_wording.summary_lines(of_view(run, cleaning(run).samples), pairs(run))
    notes = [*cautions(run), *chain(*artefact_notes(run))]
    return lines | ({"Note": " ".join(notes)} if notes else {})


def in_force(run: Run) -> dict[str, Any]:
    (by, _), chosen, learned = run.settings(Threshold).chosen, cut(run), reference(run)
    possible = chosen.threshold < math.inf
    thresholds = {
        "fpr": chosen.fpr if possible and flags(run).has_rate else None,
        "fdr": None,
        "score": chosen.threshold if possible else None,
    }
    return {name: value for name, value in thresholds.items() if name != by} | {
        "model": "smoothed" if learned.graph.smoothing else "published",
        "smoothing": learned.graph.smoothing or None,
        "seed": learned.seed if learned.calibration.source == "simulated" else None,
    }


def methods(run: Run) -> str:
    scores = wording.methods_paragraph(of_view(run, sample_rates(run)), reference(run), cut(run))
    threshold = run.settings(Removal).artefact_probability
    return " ".join(
        filter(None, [scores, artefact_wording.methods(of_view(run, artefacts(run).samples), threshold)])
    )


def changes(before: Run, now: Run) -> pd.DataFrame:
    parts = [
        changed_flags(ranking(before), cut(before), ranking(now), cut(now)),
        changed_calls(artefacts(before), cleaning(before), artefacts(now), cleaning(now)),
    ]
    return of_view(now, pd.concat(parts, ignore_index=True) if len(parts[1]) else parts[0])


def _release_memory() -> None:
    """Arrow and numpy each keep what they have freed, and cannot use the other's."""
    for pool in (pa.default_memory_pool(), pa.system_memory_pool()):
        pool.release_unused()


def _view(run: Run) -> Task[pd.DataFrame]:
    return task("Choosing a sample", _one_sample, stages.ranking(run), sample(run))


def _one_sample(ranked: Ranking, name: str) -> pd.DataFrame:
    return ranked.table[ranked.table["sample"] == name] if name else ranked.table


def _holder(table: pd.DataFrame, sequence: str) -> str:
    return next(iter(table.loc[table["sequence"] == sequence, "sample"]), "")


def _group_lengths(table: pd.DataFrame, model: Reference) -> pd.DataFrame:
    return length_groups(table, model.clean)


def _score_pasted(text: str, model: Reference) -> pd.DataFrame:
    given = pasted_sample(text, model.graph.sequences, model.graph.alphabet)
    ranked = rank_samples([given], model, check_fit=False)
    columns = {"sequence": given.sequences.array, "score": ranked.by_row("score"), "p": ranked.by_row("p")}
    return pd.DataFrame(columns | {"reason": given.reasons})


def _sample_rates(ranked: Ranking, learned: Reference, threshold: Threshold) -> pd.DataFrame:
    return by_sample(ranked, cut_at(ranked, learned.clean, *threshold.chosen))
