"""The slow steps of Discovery, as stages of a run."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from screenroom.core.discovery import plan
from screenroom.core.discovery.analyses.family import Questions, Survey, survey
from screenroom.core.discovery.analyses.layers import Clusters, gene_ids, numbered_clusters, read_clusters
from screenroom.core.discovery.maps import clustering as maps
from screenroom.core.discovery.maps.points import points_of
from screenroom.core.discovery.maps.search import held_out, search_maps
from screenroom.core.discovery.prediction.predictions import Predictions, predict
from screenroom.core.discovery.settings import (
    PCA,
    UMAP,
    Claims,
    Clustering,
    Embedding,
    HeldOut,
    Inputs,
    Layers,
    Shuffle,
)
from screenroom.core.discovery.validation import trials
from screenroom.core.engine.run import Run
from screenroom.core.engine.tasks import Task, task
from screenroom.core.readers.data import GeneTable

OWN = "the table's own map"


@dataclass(frozen=True)
class Mapped:
    """One map, from its layout to its findings."""

    method: str  # UMAP, PCA or OWN; "" if the table brings clusters and nothing to draw them on
    layout: Task[np.ndarray]
    clusters: Task[Clusters]
    questions: Task[Questions]
    survey: Task[Survey]
    provisional: bool = False


def catalogue(run: Run) -> plan.Catalogue:
    return run.result(_catalogue(run))


def planned(run: Run) -> plan.Plan:
    groups = (run.settings(Layers), run.settings(Inputs))
    changes = {
        "new_layout": run.settings(Embedding) != Embedding(),
        "new_clusters": run.settings(Clustering) != Clustering(),
    }
    return run.quick(
        task("Reading the settings", plan.make_plan, run.data, _catalogue(run), *groups, **changes)
    )


def final(run: Run) -> Mapped:
    """The map that the settings ask for. Commands, summaries and comparisons use no other."""
    chosen = planned(run)
    mapped = _built(run, chosen.features, run.settings(Embedding), "")
    if not chosen.is_own:
        return mapped
    method, layout = mapped.method if chosen.features else "", mapped.layout
    if chosen.coordinates:
        method, layout = OWN, task("Reading the table's map", _own_layout, run.data, chosen.coordinates)
    clusters = _clusters(run, layout, "")
    if chosen.clusters:
        clusters = task("Reading the table's clusters", _own_clusters, run.data, chosen.clusters)
    return _surveyed(run, method, layout, clusters, chosen.built_by, "")


def shown(run: Run) -> Mapped:
    """The final map or, while a table's first UMAP is on its way, a provisional one on PCA."""
    wanted, chosen = final(run), planned(run)
    is_first = run.settings(Embedding) == Embedding() and run.settings(Inputs) == Inputs()
    if chosen.is_own or not is_first:
        return wanted
    stand_in = replace(_built(run, chosen.features, Embedding(map=PCA), " (PCA)"), provisional=True)
    return stand_in if run.if_ready(wanted.layout) is None else wanted


def picture(run: Run) -> tuple[str, np.ndarray | None]:
    """What to draw the shown clusters on. A table's own clusters do not wait for UMAP."""
    mapped, chosen = shown(run), planned(run)
    if not mapped.method:
        return "", None
    if chosen.clusters and mapped.method == UMAP and run.if_ready(mapped.layout) is None:
        mapped = _built(run, chosen.features, Embedding(map=PCA), " (PCA)")
    return mapped.method, run.result(mapped.layout)


def offending(run: Run) -> tuple[str, ...]:
    """The inputs that make a layer circular."""
    circles = run.result(shown(run).questions).circles.values()
    return tuple(dict.fromkeys(name for circle in circles for name in circle.columns))


def rebuilt(run: Run) -> Mapped | None:
    """A new map without the offending inputs; None if there are none, or no others."""
    left_out = offending(run)
    features = tuple(name for name in planned(run).features if name not in left_out)
    if not left_out or not features:
        return None
    return _built(run, features, run.settings(Embedding), " without the circular inputs")


def stability(run: Run, count: int) -> Task[np.ndarray] | None:
    """None where no seed can vary the map."""
    chosen, embedding, mapped = planned(run), maps.essential(run.settings(Embedding)), final(run)
    if not count or not chosen.features or embedding.map == PCA:
        return None
    points = _points(run, chosen.features, "")
    layouts = task("Reseeding the map", maps.reseeded, points, embedding, count, background=True)
    labels = task(
        "Clustering the reseeded maps",
        trials.cluster_each,
        layouts,
        run.settings(Clustering),
        background=True,
    )
    arguments = (mapped.survey, mapped.clusters, labels, mapped.questions, run.settings(Claims))
    return task("Looking for the findings again", trials.on_other_maps, *arguments, background=True)


def shuffled(run: Run) -> Task[pd.DataFrame]:
    mapped = shown(run)
    arguments = (mapped.clusters, mapped.questions, run.settings(Claims), run.settings(Shuffle).shuffle)
    return task("Shuffling the layers", trials.on_shuffled_layers, *arguments)


def search(run: Run) -> Task[pd.DataFrame]:
    """It starts from the defaults, so that applying one of its maps does not start another search."""
    features, embedding = planned(run).features, run.settings(Embedding)
    start = maps.essential(Embedding(map=embedding.map, seed=embedding.seed))
    arguments = (
        _points(run, features, ""),
        _questions(run, features, " (search)"),
        run.settings(Claims),
        start,
    )
    return task("Searching for a better map", _search, run.data, *arguments, background=True)


def predictions(run: Run, layer: str) -> Task[Predictions]:
    chosen = planned(run)
    circle = run.result(_questions(run, chosen.built_by, "")).circles[layer]
    inputs = chosen.features or chosen.coordinates or ((chosen.clusters,) if chosen.clusters else ())
    independent = [name for name in inputs if name not in circle.columns]
    as_category = run.settings(Layers).as_category
    return task(f"Predicting {layer}", _predict, run.data, layer, independent, as_category)


def suggestions(run: Run) -> Task[list[plan.Suggestion]]:
    chosen = planned(run)
    layers = list(dict.fromkeys(chosen.layers + chosen.against))
    return task("Looking for families of columns", plan.suggest_families, run.data, _catalogue(run), layers)


def _catalogue(run: Run) -> Task[plan.Catalogue]:
    return task("Looking at the columns", plan.catalogue, run.data)


def _built(run: Run, features: Sequence[str], embedding: Embedding, suffix: str) -> Mapped:
    """`suffix` tells the stages of one map from those of another that is wanted at the same time."""
    embedding, points = maps.essential(embedding), _points(run, features, suffix)
    layout = task(
        f"Drawing the map{suffix}", maps.lay_out, embedding, points, background=embedding.map == UMAP
    )
    return _surveyed(run, embedding.map, layout, _clusters(run, layout, suffix), features, suffix)


def _surveyed(
    run: Run,
    method: str,
    layout: Task[np.ndarray],
    clusters: Task[Clusters],
    inputs: Sequence[str],
    suffix: str,
) -> Mapped:
    questions = _questions(run, inputs, suffix)
    if run.settings(HeldOut).held_out:
        questions = task(f"Keeping the held-out labels{suffix}", _held_out, questions)
    found = task(f"Testing the clusters{suffix}", survey, clusters, questions, run.settings(Claims))
    return Mapped(method, layout, clusters, questions, found)


def _points(run: Run, features: Sequence[str], suffix: str) -> Task[np.ndarray]:
    return task(f"Scaling the features{suffix}", _scale, run.data, sorted(features))


def _clusters(run: Run, layout: Task[np.ndarray], suffix: str) -> Task[Clusters]:
    return task(f"Finding clusters{suffix}", _cluster, run.data, layout, run.settings(Clustering))


def _questions(run: Run, inputs: Sequence[str], suffix: str) -> Task[Questions]:
    chosen = planned(run)
    arguments = (chosen.layers, chosen.against, inputs, chosen.families, run.settings(Layers).as_category)
    return task(f"Checking for circularity{suffix}", plan.questions_of, run.data, *arguments)


def _scale(table: GeneTable, features: Sequence[str]) -> np.ndarray:
    return points_of(table.genes, features)


def _own_layout(table: GeneTable, coordinates: Sequence[str]) -> np.ndarray:
    return table.genes[list(coordinates)].to_numpy(float)


def _own_clusters(table: GeneTable, name: str) -> Clusters:
    return read_clusters(table.genes, table.genes[name])


def _cluster(table: GeneTable, layout: np.ndarray, clustering: Clustering) -> Clusters:
    return numbered_clusters(maps.find_clusters(layout, clustering), gene_ids(table.genes))


def _held_out(questions: Questions) -> Questions:
    return questions.only(held_out(len(questions.layers[0].values)))


def _search(
    table: GeneTable, points: np.ndarray, questions: Questions, claims: Claims, start: Embedding
) -> pd.DataFrame:
    return search_maps(points, gene_ids(table.genes), questions, claims, start)


def _predict(table: GeneTable, layer: str, inputs: Sequence[str], as_category: Sequence[str]) -> Predictions:
    asked = plan.questions_of(table, [layer], (), (), (), as_category)
    return predict(table.genes, asked.layers[0], inputs)
