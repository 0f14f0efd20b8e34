"""Headline numbers, cautions, and the cards of a finding and of a gene."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd
from dash import html

from screenroom.components.shared.widgets import badge, change_button, facts, notice, row, stat, stats
from screenroom.core.discovery.analyses.family import Survey
from screenroom.core.discovery.analyses.findings import surviving, yield_score
from screenroom.core.discovery.analyses.layers import Clusters
from screenroom.core.discovery.analyses.sentences import counted
from screenroom.core.discovery.prediction.predictions import INTERVAL

NULLS = {
    "guilt": "the layer's labels fall on genes at random",
    "disagreement": "these genes are a random draw from the second layer, cut at their best",
    "conjunction": "at least one of the two layers falls on genes at random",
    "fragmentation": "the second layer falls at random on this category's genes",
}


def headline(found: Survey, clusters: Clusters, alpha: float, source: str, *, provisional: bool) -> html.Div:
    kept = surviving(found.findings, alpha)
    circular = (found.findings["q"] <= alpha).sum() - len(kept)
    mark, tone = (" (provisional)", "warn") if provisional else ("", "")
    rate = f"at q ≤ {alpha:g}" + (f", and {circular:,} circular" if circular else "")
    return stats(
        stat(f"{len(kept):,}", f"Findings{mark}", rate, tone=tone),
        stat(f"{sum(found.tests.values()):,}", f"Tests{mark}", "corrected as one family", tone=tone),
        stat(
            f"{yield_score(kept, alpha):,.1f}",
            f"Yield score{mark}",
            "strength times genes reached",
            tone=tone,
        ),
        stat(f"{len(clusters.names):,}", f"Clusters{mark}", source, tone=tone),
    )


def caution(text: str, *buttons: Any, tone: str = "warn") -> html.Div:
    return notice(html.Div([html.Span(text), row(*buttons)], className="spread"), tone=tone)


def finding_card(finding: Any, alpha: float, rebuild: Any) -> html.Div:
    """`finding` is a row of the findings, perhaps with its stability and its fate on a rebuilt map."""
    badges = [
        badge(finding.kind, "info"),
        badge(f"q = {finding.q:.2g}", "good" if finding.q <= alpha else "warn"),
    ]
    if hasattr(finding, "stability"):
        tone = "good" if finding.stability > 0.5 else "warn"
        badges.append(badge(f"on {finding.stability:.0%} of reseeded maps", tone))
    parts = [
        html.P(finding.sentence, className="claim"),
        row(*badges),
        html.P(f"p = {finding.p:.2g} if {NULLS[finding.kind]}.", className="soft"),
    ]
    if finding.circular:
        parts.append(notice(html.Strong("Circular. "), finding.circular_reason, tone="bad"))
        if not hasattr(finding, "still_there"):
            parts.append(row(rebuild if finding.circular_columns else None))
        elif finding.still_there:
            parts.append(
                notice(f"Still there without those inputs (q = {finding.q_rebuilt:.2g}).", tone="good")
            )
        else:
            parts.append(notice("Gone without those inputs.", tone="warn"))
    return html.Div(parts, className="stack")


def gene_card(gene: str, description: str, labels: Mapping[str, Any], findings: pd.DataFrame) -> html.Div:
    links = [
        change_button(
            f"{each.kind.title()}: {each.category or each.layer}" + " (circular)" * each.circular,
            {"finding": each.finding, "tab": None},
            look="link",
            help=each.sentence,
        )
        for each in findings.itertuples()
    ]
    head = html.Div(
        [html.Strong(gene), change_button("Close", {"gene": None}, look="quiet")], className="spread"
    )
    return html.Div(
        [head, html.P(description, className="soft"), facts(labels), *links], className="gene-card"
    )


def predicted_label(prediction: Any) -> html.Span:
    text = f"{prediction.category}, {prediction.probability:.0%} likely"
    if pd.notna(prediction.estimate):
        text = (
            f"about {prediction.estimate:.3g} ({INTERVAL:.0%}: {prediction.low:.3g} to {prediction.high:.3g})"
        )
    return html.Span([badge("predicted", "warn"), " ", text])


def matches(genes: Sequence[tuple[str, str]], total: int) -> html.Div:
    if not total:
        return html.Div("No gene has this in its identifier or description.", className="soft")
    links = [
        change_button(f"{gene} {description}"[:70], {"gene": gene}, look="link")
        for gene, description in genes
    ]
    more = ". Type more to narrow them." if total > len(genes) else ":"
    return html.Div(
        [html.Div(counted(total, "gene") + more, className="soft"), *links], className="gene-card"
    )
