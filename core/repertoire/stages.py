"""The slow steps of the Repertoire analysis, as tasks of a run. No threshold is an argument of one."""

import pandas as pd

from screenroom.core.engine.run import Run
from screenroom.core.engine.tasks import Task, task
from screenroom.core.readers.repertoires.data import Repertoires
from screenroom.core.repertoire.artefacts.cleaning import Artefacts, list_artefacts
from screenroom.core.repertoire.artefacts.contamination import Contamination
from screenroom.core.repertoire.artefacts.evidence import paired_counts
from screenroom.core.repertoire.artefacts.samples import LIKELY, SampleErrors, find_errors, find_strays
from screenroom.core.repertoire.models.calibration import ScaleCalibration
from screenroom.core.repertoire.models.graph import Smoothing
from screenroom.core.repertoire.models.saved import SavedModel
from screenroom.core.repertoire.scale.ranking import Ranking, rank_samples
from screenroom.core.repertoire.scale.reference import Reference, build_reference
from screenroom.core.repertoire.settings import Donors, FitCheck, Model

Judged = tuple[SampleErrors, ...]


def reference(run: Run) -> Task[Reference]:
    return task("Learning the reference", _learn, run.data, run.settings(Model))


def errors(run: Run) -> Task[Judged]:
    return task("Finding sequencing errors", _find_errors, run.data)


def ranking(run: Run) -> Task[Ranking]:
    return task("Scoring sequences", _rank, run.data, reference(run), errors(run), run.settings(FitCheck))


def artefacts(run: Run) -> Task[Artefacts]:
    strays = task("Comparing samples", _find_strays, run.data, errors(run))
    return task("Listing artefacts", _list_artefacts, run.data, errors(run), strays, run.settings(Donors))


def pair(run: Run, first: int, second: int) -> Task[pd.DataFrame]:
    return task("Pairing two samples", _pair, run.data, errors(run), (first, second))


def _learn(data: Repertoires, model: Model) -> Reference:
    saved = SavedModel.from_bytes(data.saved_model) if data.saved_model else None
    smoothing: Smoothing = "auto"
    if model.model == "published":
        smoothing = 0.0
    elif model.smoothing is not None:
        smoothing = model.smoothing
    elif saved and (saved.smoothing or not model.model):
        smoothing = saved.smoothing
    return build_reference(
        data.queries if data.reference is None else [data.reference],
        data.alphabet,
        clean=data.clean,
        calibration=None if data.calibration is None else ScaleCalibration.from_bytes(data.calibration),
        smoothing=smoothing,
        seed=(saved.seed if saved else 0) if model.seed is None else model.seed,
        itself=data.reference is None,
        holds_out=bool(saved and saved.holds_out),
    )


def _rank(data: Repertoires, model: Reference, judged: Judged, fit: FitCheck) -> Ranking:
    likely = [each.by_row() >= LIKELY for each in judged]
    return rank_samples(
        data.queries, model, check_fit=fit.check_fit, likely_errors=likely, learned_from=model.itself
    )


def _find_errors(data: Repertoires) -> Judged:
    return find_errors(data.queries, data.alphabet)


def _find_strays(data: Repertoires, judged: Judged) -> Contamination:
    return find_strays(data.queries, data.alphabet, judged)


def _list_artefacts(data: Repertoires, judged: Judged, strays: Contamination, donors: Donors) -> Artefacts:
    return list_artefacts(data.queries, judged, strays, donors.same_donor)


def _pair(data: Repertoires, judged: Judged, places: tuple[int, int]) -> pd.DataFrame:
    return paired_counts([data.queries[at] for at in places], [judged[at] for at in places], data.alphabet)
