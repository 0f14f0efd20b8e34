"""A run in words: where its map came from, what was done, and why nothing was found."""

from typing import Any

import pandas as pd

from screenroom.core.discovery import stages
from screenroom.core.discovery.analyses.family import ANALYSES
from screenroom.core.discovery.analyses.layers import SETS
from screenroom.core.discovery.maps.clustering import usual_cluster_size
from screenroom.core.discovery.maps.search import recommended
from screenroom.core.discovery.prediction.predictions import INTERVAL
from screenroom.core.discovery.settings import (
    DIRECTION,
    PCA,
    Claims,
    Clustering,
    Embedding,
    HeldOut,
    Threshold,
)
from screenroom.core.discovery.validation.circularity import CLEARED
from screenroom.core.engine.run import Run
from screenroom.core.plural import counted

INVALID = "The q-values are too good: the search chose this map on half of the labels that are now tested."


def map_source(run: Run, mapped: stages.Mapped) -> str:
    chosen, clusters = stages.planned(run), run.result(mapped.clusters)
    found = counted(len(clusters.names), "cluster")
    found += f" holding {clusters.sizes.sum():,} of {len(clusters.codes):,} genes"
    features = counted(len(chosen.built_by), "feature")
    if not chosen.is_own:
        return f"{found}, on a {mapped.method.upper()} of {features}"
    source = f"from the column {chosen.clusters}" if chosen.clusters else f"on {stages.OWN}"
    basis = (
        f"taken to be built from {features}" if chosen.built_by else "built from columns that the table lacks"
    )
    return f"{found}, {source}, {basis}"


def sets_matched(run: Run) -> str:
    sets, least = run.result(stages.sets(run)).given, run.settings(Claims).min_members
    matched, listed = sum(len(each.genes) for each in sets), sum(each.listed for each in sets)
    enough = sum(len(each.genes) >= least for each in sets)
    return (
        f"{counted(len(sets), 'set')}, with {matched:,} of their {listed:,} members in the table; "
        f"{enough:,} with at least {least}"
    )


def recheck(significant: pd.DataFrame, *names: str) -> str:
    """What a rebuilt map made of the findings on these layers or sets; "" if there is none."""
    if "rechecked" not in significant:
        return ""
    subject = significant["layer"].mask(significant["layer"] == SETS, significant["category"])
    rows = significant[significant["rechecked"] & (subject.isin(names) | significant["other"].isin(names))]
    if rows.empty:
        return ""
    cleared = (rows["circularity"] == CLEARED).sum()
    verdict = f"Without those inputs, {rows['still_there'].sum():,} of {len(rows):,} came back"
    return verdict + (f" ({cleared:,} cleared)." if cleared else ".")


def recovered(row: Any) -> str:
    """`row` is one of the recovery table."""
    text = counted(row.predicted, "gene")
    text += f", of which {row.unknown:,.0f} probably fit no labelled category" if row.unknown > 0 else ""
    text += f". Of {row.hidden:,} hidden labels, {row.right:.0%} were called right; "
    text += f"guessing gives {row.baseline:.0%}."
    return text + (
        f" The {INTERVAL:.0%} intervals held {row.covered:.0%} of them." if row.covered >= 0 else ""
    )


def search_verdict(board: pd.DataFrame, score_to_beat: float) -> str:
    best = recommended(board, score_to_beat)
    if best is None:
        return (
            f"Nothing better was found. The best of {counted(len(board), 'map')} yields "
            f"{board['held_out_yield'].max():.1f} on held-out labels, and the map in use {score_to_beat:.1f}."
        )
    row = board.iloc[best - 1]
    name = f"Map {best}, with the default settings," if row["start"] else f"Map {best}"
    score = row["held_out_yield"]
    return f"{name} yields {score:.1f} on held-out labels, and the map in use {score_to_beat:.1f}."


def why_nothing(run: Run, mapped: stages.Mapped) -> str:
    """Why no finding counts, and what to try."""
    found, clusters = run.result(mapped.survey), run.result(mapped.clusters)
    claims, level = run.settings(Claims), run.settings(Threshold).alpha
    genes = counted(len(clusters.codes), "gene")
    questions = run.result(mapped.questions)
    if not questions.layers and not questions.sets:
        return "There is nothing to ask yet. Choose a layer, or give a list of genes or a file of gene sets."
    if not clusters.names:
        return f"The map has no clusters among its {genes}. Allow smaller ones, or choose other features."
    if not clusters.may_claim(claims.min_cluster, claims.max_share).any():
        return (
            f"No cluster has at least {claims.min_cluster} genes and at most {claims.max_share:.0%} of the "
            f"{genes}. Change the clustering, or these limits under What a claim needs."
        )
    if not sum(found.tests.values()) and not questions.layers:
        return (
            f"No set has at least {claims.min_members} of the table's genes and at most "
            f"1 in {claims.min_lift:g} of them. Check that it names genes as the table does."
        )
    if not sum(found.tests.values()):
        return (
            f"No cluster has {claims.min_category} labelled genes and also unmeasured ones to speak for. "
            "Try larger clusters, a fuller layer, or lower limits for a claim."
        )
    if (found.findings["q"] <= level).any():
        return "Every significant claim is circular. Leave out of the map the inputs that it repeats."
    return (
        f"None of {counted(sum(found.tests.values()), 'test')} is both strong and beyond chance. "
        "Try other layers or features, or the map search."
    )


def methods(run: Run, mapped: stages.Mapped) -> str:
    chosen, embedding, claims = stages.planned(run), run.settings(Embedding), run.settings(Claims)
    found, genes = run.result(mapped.survey), len(run.result(mapped.clusters).codes)
    size = run.settings(Clustering).cluster_size or usual_cluster_size(genes)
    parts = [f"The map had {map_source(run, mapped)}."]
    if not chosen.is_own:
        layout = (
            f"reduced to {embedding.components} principal components"
            if mapped.method == PCA
            else f"embedded by UMAP ({embedding.neighbours} neighbours, "
            f"minimum distance {embedding.min_dist:g}, seed {embedding.seed})"
        )
        scaled = (
            "standardised, each gene's profile was scaled to unit length"
            if stages.alike_by(run) == DIRECTION
            else "replaced by their normal scores"
        )
        parts.append(f"Features were {scaled}, with gaps at the centre, and {layout}.")
    if not chosen.clusters:
        parts.append(f"Clusters were found by HDBSCAN, with at least {size} genes each.")
    questions = run.result(mapped.questions)
    sets = [counted(len(questions.sets.names), "gene set")] if questions.sets else []
    parts += [
        f"Following starplast (Olafsson), clusters of {claims.min_cluster} genes to "
        f"{claims.max_share:.0%} of the map were tested against "
        f"{', '.join([*questions.everything, *sets]) or 'nothing'}.",
        *(each.method for kind, each in ANALYSES.items() if found.tests[kind]),
        f"All {sum(found.tests.values()):,} tests were corrected as one family (Benjamini-Hochberg) before "
        f"any filter on effect, and findings are reported at q ≤ {run.settings(Threshold).alpha:g}.",
        "Findings on a layer that built the map, copies an input or shares a declared family with one are "
        "marked circular and not counted. Nor are those on a layer whose name and data suggest that it was "
        "computed from inputs, unless a map without those inputs repeats them.",
    ]
    if run.settings(HeldOut).held_out:
        parts.append("Only the half of the labels that the map search never sees was tested.")
    if questions.layers:
        parts.append(
            "Per-gene predictions come from kernel ridge regression on the independent features. They are "
            "calibrated by leaving out each label and, for the chance of none of these, each category."
        )
    if questions.sets:
        parts.append(
            "A set that fills half or more of one tail of an input was treated as circular in the same way. "
            "New members of sets were ranked by their neighbours' memberships, taking lists to lack "
            f"{stages.unlisted(run):.0%} of their true members."
        )
    return " ".join(parts)
