"""Headline numbers, cautions, and the cards of a finding and of a gene."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import pandas as pd
from dash import html

from screenroom.components.shared.widgets import (
    badge,
    change_button,
    facts,
    notice,
    outside_link,
    row,
    stat,
    stats,
)
from screenroom.core.discovery.analyses.family import ANALYSES
from screenroom.core.discovery.analyses.findings import surviving, yield_score
from screenroom.core.discovery.analyses.guilt import GUILT
from screenroom.core.discovery.analyses.layers import Clusters
from screenroom.core.discovery.prediction.predictions import INTERVAL
from screenroom.core.discovery.validation.circularity import CERTAIN
from screenroom.core.plural import counted

EXCERPT = 56  # letters of a description around a match
MOST_FOLDED = 6


def headline(
    findings: pd.DataFrame, tests: int, clusters: Clusters, alpha: float, source: str, doubt: str
) -> html.Div:
    """`doubt` is a word for why the numbers may not be trusted yet."""
    kept = surviving(findings, alpha)
    circular = (findings["q"] <= alpha).sum() - len(kept)
    mark, tone = (f" ({doubt})", "warn") if doubt else ("", "")
    rate = f"at q ≤ {alpha:g}" + (f", and {circular:,} circular" if circular else "")
    return stats(
        stat(f"{len(kept):,}", f"Findings{mark}", rate, tone=tone),
        stat(f"{tests:,}", f"Tests{mark}", "corrected as one family", tone=tone),
        stat(
            f"{yield_score(kept, alpha):,.1f}",
            f"Yield score{mark}",
            "strength times genes reached",
            tone=tone,
        ),
        stat(
            f"{len(clusters.names):,}",
            f"Clusters{mark}",
            f"{source}, of {len(clusters.codes):,} genes",
            tone=tone,
        ),
    )


def caution(text: str, *buttons: Any, tone: str = "warn") -> html.Div:
    return notice(html.Div([html.Span(text), row(*buttons)], className="spread"), tone=tone)


def finding_card(finding: Any, alpha: float) -> html.Div:
    """`finding` is a row of the findings, perhaps with its stability and its fate on a rebuilt map."""
    analysis = ANALYSES[finding.kind]
    badges = [
        badge(analysis.title, "info"),
        badge(f"q = {finding.q:.2g}", "good" if finding.q <= alpha else "warn"),
    ]
    if hasattr(finding, "stability"):
        tone = "good" if finding.stability > 0.5 else "warn"
        badges.append(badge(f"on {finding.stability:.0%} of reseeded maps", tone))
    parts = [
        html.P(finding.sentence, className="claim"),
        row(*badges),
        html.P(f"{analysis.purpose} p = {finding.p:.2g} if {analysis.null}.", className="soft"),
    ]
    if folded := finding.folded_sets:
        more = f"; and {len(folded) - MOST_FOLDED:,} more" if len(folded) > MOST_FOLDED else ""
        parts.append(html.P(f"Folded in: {'; '.join(folded[:MOST_FOLDED])}{more}.", className="soft"))
    if finding.circularity:
        verdict = "Circular. " if finding.circularity == CERTAIN else "Suspected circular. "
        parts.append(
            notice(html.Strong(verdict), finding.circular_reason, tone="bad" if finding.circular else "info")
        )
    if getattr(finding, "rechecked", False) and finding.still_there:
        counts = "" if finding.circular else ", so it counts"
        parts.append(
            notice(f"Still there without those inputs (q = {finding.q_rebuilt:.2g}){counts}.", tone="good")
        )
    elif getattr(finding, "rechecked", False):
        parts.append(notice("Gone without those inputs.", tone="warn"))
    return html.Div(parts, className="stack")


def claim_name(finding: Any) -> str:
    """A few words for what a row of the findings is about: "nucleus", "low fitness", "nucleus by phase"."""
    if finding.kind == GUILT.kind and pd.notna(finding.mean_in):
        return f"{finding.category} {finding.layer}"
    return (finding.category or finding.layer) + f" by {finding.other}" * bool(finding.other)


def gene_card(
    gene: str, description: str, labels: Mapping[str, Any], findings: pd.DataFrame, links: Mapping[str, str]
) -> html.Div:
    found = [
        change_button(
            f"{ANALYSES[each.kind].title}: {claim_name(each)}" + " (circular)" * each.circular,
            {"finding": each.link, "tab": None},
            look="link",
            help=each.sentence,
        )
        for each in findings.itertuples()
    ]
    head = html.Div(
        [html.Strong(gene), change_button("Close", {"gene": None}, look="quiet")], className="spread"
    )
    outside = row(*(outside_link(f"{name} ↗", address) for name, address in links.items()))
    listed = facts({**labels, "Findings": found or "None is about this gene."})
    return html.Div([head, html.P(description, className="soft"), outside, listed], className="gene-card")


def neighbours(genes: Iterable[str], labels: Iterable[str]) -> list[html.Div]:
    return [
        html.Div([change_button(gene, {"gene": gene, "finding": None}, look="link"), f" {label}"])
        for gene, label in zip(genes, labels, strict=True)
    ]


def predicted_label(call: Any) -> str:
    """`call` is a row of the predictions."""
    if pd.notna(call.estimate):
        return f"predicted about {call.estimate:.3g} ({INTERVAL:.0%}: {call.low:.3g} to {call.high:.3g})"
    named = f"{call.category}, {call.probability:.0%} likely"
    if call.none_of_these > call.probability:
        return f"predicted none of these, {call.none_of_these:.0%} likely; most like {call.category}"
    return f"predicted {named}" + (f"; none of these, {call.none_of_these:.0%}" if call.none_of_these else "")


def matches(genes: Sequence[tuple[str, str]], total: int, typed: str) -> html.Div:
    """`genes` holds the first few identifiers, each with its text that has what was typed."""
    if not total:
        return html.Div("No gene has this in its identifier or description.", className="soft")
    links = [
        change_button(f"{gene} {_excerpt(text, typed)}", {"gene": gene}, look="link", help=text)
        for gene, text in genes
    ]
    more = ". Type more to narrow them." if total > len(genes) else ":"
    return html.Div(
        [html.Div(counted(total, "gene") + more, className="soft"), *links], className="gene-card"
    )


def _excerpt(text: str, typed: str) -> str:
    """The start of the text, and the match too if it comes later."""
    start = max(text.lower().find(typed.lower()), 0)
    if start + len(typed) <= EXCERPT:
        return text[:EXCERPT] + "…" * (len(text) > EXCERPT)
    word = text[text.rfind(" ", 0, start) + 1 : start + len(typed)] + text[start + len(typed) :].split(" ")[0]
    return f"{text[: EXCERPT - 20].rstrip()}… {word[-EXCERPT:]}"
