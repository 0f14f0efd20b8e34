"""What a meeting adds to a page: the pin, the box for decisions, and the review's record."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any

import pandas as pd
from dash import html

from screenroom.components.shared.tables import Table
from screenroom.components.shared.widgets import (
    action_button,
    ask,
    badge,
    change_button,
    download_button,
    empty,
    link,
    notice,
    row,
    upload_button,
)
from screenroom.core.workspace.reviews.notes import Note, Subject, standing_verdict
from screenroom.core.workspace.reviews.records import Review, Selection, View

TONES = {"accepted": "good", "rejected": "bad", "follow up": "warn", "gained": "good", "lost": "bad"}
NOTES_IN_BOX = 3


def when(written: str) -> str:
    return datetime.fromisoformat(written).astimezone().strftime("%Y-%m-%d %H:%M")


def setting_value(value: Any) -> str:
    if isinstance(value, tuple | list):
        return f"{len(value)} chosen" if len(value) > 3 else ", ".join(value) or "none"
    if isinstance(value, bool):
        return "on" if value else "off"
    return "automatic" if value in (None, "") else f"{value:g}" if isinstance(value, float) else str(value)


def tools(review: Review | None, pinned: bool) -> html.Div:
    return row(
        action_button(
            "Pin again" if pinned else "Pin", "pin", help="Hold these settings, to see what a change does"
        ),
        download_button("Report", "report"),
        review
        and change_button(review.name, {"tab": "review"}, look="chip on review-name", help="The open review"),
    )


def comparison(counts: Mapping[str, int], differences: Sequence[str], pinned: Mapping[str, Any]) -> html.Div:
    if not differences:
        summary: list[Any] = ["Move a control to see what is gained and lost."]
    else:
        summary = [
            badge(f"{count:,} {change}", TONES.get(change, "warn")) for change, count in counts.items()
        ]
        summary.append(html.Span("; ".join(differences), className="soft"))
    buttons = [
        change_button("List them", {"tab": "changes"}) if differences else None,
        change_button("Go back", pinned, look="quiet", help="Restore the pinned settings")
        if differences
        else None,
        change_button("Unpin", {"pin": None}, look="quiet"),
    ]
    return notice(row(html.Strong("Against the pin"), *summary), row(*buttons), tone="info spread")


def decision_head(subject: Subject, notes: Sequence[Note]) -> html.Div:
    earlier = len(notes) - NOTES_IN_BOX
    return html.Div(
        [
            _standing(subject, notes),
            *([html.Div(f"{earlier} earlier, in the Review tab", className="soft")] if earlier > 0 else []),
            *map(_note_line, notes[-NOTES_IN_BOX:]),
        ]
    )


def decision_form(subject_settings: Sequence[str]) -> html.Div:
    return ask(
        "note",
        "Why? Add a note",
        action_button("Save note", "mark", ""),
        action_button("Accept", "mark", "accepted", look="good"),
        action_button("Reject", "mark", "rejected", look="bad"),
        action_button("Follow up", "mark", "follow up", look="warn"),
        change_button("×", dict.fromkeys(subject_settings), look="quiet", help="Clear the focus"),
    )


def _standing(subject: Subject, notes: Sequence[Note]) -> html.Div:
    verdict = standing_verdict(notes)
    mark = badge(verdict, TONES[verdict]) if verdict else None
    return html.Div([html.Strong(subject.label), " ", mark], className="subject")


def _note_line(note: Note) -> html.Div:
    signature = " · ".join(filter(None, [when(note.written), note.author, note.verdict]))
    return html.Div([html.Span(signature, className="soft"), " ", note.text], className="note")


def review_card(review: Review | None) -> html.Div:
    author = ask("author", "Your name, to sign your notes")
    if review is None:
        words = "A review keeps the data, settings, marks and notes of a meeting. Any mark starts one."
        start = ask(
            "review", "Name the review", action_button("Start a review", "name_review", look="primary")
        )
        return html.Div([html.P(words, className="soft"), start, author], className="stack")
    return html.Div(
        [
            row(
                html.H3(review.name),
                html.Span(f"Started {when(review.created)}. Saves itself.", className="soft"),
            ),
            ask("review", "Another name for this review", action_button("Rename", "name_review")),
            author,
            row(
                download_button("Save as a file", "review"),
                change_button("Leave this review", {"review": None}, look="quiet"),
            ),
        ],
        className="stack",
    )


def decisions_table(notes: Sequence[Note]) -> Table:
    records = [
        (
            when(n.written),
            n.subject.label,
            n.verdict,
            n.text,
            n.author,
            n.subject.kind,
            n.subject.key,
            n.subject.members,
            n.id,
        )
        for n in reversed(notes)
    ]
    columns = ["when", "about", "decision", "note", "by", "kind", "identifier", "genes", "id"]
    return Table(
        pd.DataFrame(records, columns=columns),
        action="recall",
        key="id",
        shown=["about", "note", "by", "when"],
        wide=["about", "note"],
        empty="Nothing is marked yet. Choose a guide, finding or sequence, and a bar for marks appears.",
    )


def decisions_in_full(notes: Sequence[Note]) -> Any:
    if not notes:
        return html.P("No marks or notes.", className="soft")
    by_subject: dict[Subject, list[Note]] = {}
    for note in notes:
        by_subject.setdefault(note.subject, []).append(note)
    blocks = [
        html.Div(
            [
                _standing(subject, about),
                *map(_note_line, about),
                html.Small(", ".join(subject.members), className="soft"),
            ]
        )
        for subject, about in by_subject.items()
    ]
    return html.Div(blocks, className="stack")


def history(
    review: str, views: Sequence[View], selections: Sequence[Selection], names: Mapping[str, str]
) -> Any:
    """Links back to each view that the review holds, and to its saved selections."""

    def line(title: str, entry: View | Selection, detail: str, **extra: str) -> html.Div:
        target = link(title, entry.page, {**entry.state, **extra, "review": review})
        about = f"{when(entry.written)} · {names.get(entry.state.get('data', ''), '')}"
        return html.Div([target, " ", html.Span(about, className="soft"), html.Div(detail, className="soft")])

    lines = [line(f"Selection “{s.name}”", s, f"{s.size:,} selected", selection=s.name) for s in selections]
    lines += [
        line(view.page.capitalize(), view, " · ".join(f"{k}: {v}" for k, v in list(view.summary.items())[:4]))
        for view in reversed(views)
    ]
    return html.Div(lines, className="stack") if lines else empty("Nothing is saved yet.")


def drift(saved: View, now: Mapping[str, str]) -> Any:
    """Says so if the settings of a saved view no longer give its numbers."""
    differing = [f"{k} was {v}, and is now {now[k]}" for k, v in saved.summary.items() if now.get(k, v) != v]
    if not differing:
        return None
    words = f"These numbers differ from those saved on {when(saved.written)} by Screenroom {saved.version}: "
    return notice(html.Strong(words), "; ".join(differing), ".", tone="warn")


def review_list(reviews: Sequence[Review], last_pages: Mapping[str, str]) -> html.Div:
    lines = [
        html.Div(
            [
                link(review.name, last_pages[review.id], {"review": review.id}),
                html.Span(f"{review.notes} notes · last used {when(review.changed)}", className="soft"),
                download_button("Save as a file", "review", review.id, look="quiet"),
            ],
            className="review-line",
        )
        for review in reviews
    ]
    none = html.P(
        "None yet. Mark a guide, finding or sequence on any page, and it is kept here.", className="soft"
    )
    buttons = row(
        ask("review", "Name a new review", action_button("Start a review", "start_review")),
        upload_button("Import a review file", "import_review"),
    )
    return html.Div([html.Div(lines) if lines else none, buttons], className="stack")
