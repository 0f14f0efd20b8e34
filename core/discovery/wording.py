"""A run in words: where its map came from, what was done, and why nothing was found."""

from typing import Any

from screenroom.core.discovery import stages
from screenroom.core.discovery.analyses.sentences import counted
from screenroom.core.discovery.maps.clustering import usual_cluster_size
from screenroom.core.discovery.plan import Suggestion
from screenroom.core.discovery.prediction.predictions import FOLDS, INTERVAL
from screenroom.core.discovery.settings import PCA, Claims, Clustering, Embedding, HeldOut, Threshold
from screenroom.core.engine.run import Run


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


def suspicion(run: Run, suggestion: Suggestion) -> str:
    inputs = [name for name in stages.planned(run).built_by if name in suggestion.columns]
    named = inputs[0] + (f" and {counted(len(inputs) - 1, 'other input')}" if len(inputs) > 1 else "")
    return f"{suggestion.layer} may be one experiment with {named}: {suggestion.why}."


def recovered(row: Any) -> str:
    """`row` is one of the recovery table."""
    text = (
        f"{counted(row.predicted, 'gene')}. Of {row.hidden:,} hidden labels, {row.right:.0%} were called "
        f"right; guessing gives {row.baseline:.0%}."
    )
    return text + (
        f" The {INTERVAL:.0%} intervals held {row.covered:.0%} of them." if row.covered >= 0 else ""
    )


def why_nothing(run: Run, mapped: stages.Mapped) -> str:
    """Why no finding counts, and what to try."""
    found, clusters = run.result(mapped.survey), run.result(mapped.clusters)
    claims, level = run.settings(Claims), run.settings(Threshold).alpha
    genes = counted(len(clusters.codes), "gene")
    if not clusters.names:
        return f"The map has no clusters among its {genes}. Allow smaller ones, or choose other features."
    if not clusters.may_claim(claims.min_cluster, claims.max_share).any():
        return (
            f"No cluster has at least {claims.min_cluster} genes and at most {claims.max_share:.0%} of the "
            f"{genes}. Change the clustering, or these limits under What a claim needs."
        )
    if not sum(found.tests.values()):
        return (
            f"No cluster has {claims.min_category} labelled genes and also unmeasured ones to speak for. "
            "Try larger clusters, a fuller layer, or lower limits for a claim."
        )
    if (found.findings["q"] <= level).any():
        return "Every significant claim is circular. Rebuild the map without the inputs that it repeats."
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
        parts.append(f"Features were replaced by their normal scores, with gaps at the centre, and {layout}.")
    if not chosen.clusters:
        parts.append(f"Clusters were found by HDBSCAN, with at least {size} genes each.")
    parts += [
        f"Following starplast (Olafsson), clusters of {claims.min_cluster} genes to "
        f"{claims.max_share:.0%} of the map were tested against "
        f"{', '.join(run.result(mapped.questions).everything)}.",
        "Categories and pairs of them were tested by one-sided hypergeometric tests among labelled genes, "
        "quantities by two-sided Mann-Whitney tests, splits against random sets of as many genes, and "
        "fragmentation by permutation.",
        f"All {sum(found.tests.values()):,} tests were corrected as one family (Benjamini-Hochberg) before "
        f"any filter on effect, and findings are reported at q ≤ {run.settings(Threshold).alpha:g}.",
        "Findings on a layer that built the map, copies an input or shares a declared family with one are "
        "marked circular and not counted.",
    ]
    if run.settings(HeldOut).held_out:
        parts.append("Only the half of the labels that the map search never sees was tested.")
    parts.append(
        "Per-gene predictions average a linear model and extra trees on the independent features, and are "
        f"calibrated on {FOLDS}-fold cross-validation."
    )
    return " ".join(parts)
