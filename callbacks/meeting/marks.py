"""Marking what is in focus, and the lists of what was decided."""

from typing import Any

from screenroom.callbacks.meeting.reviews import joined_review
from screenroom.callbacks.meeting.views import state_to_save
from screenroom.components.meeting import decisions as shown
from screenroom.components.shared.page import Outcome, Page, PageRun, Press
from screenroom.components.shared.tables import Table
from screenroom.components.shared.widgets import address
from screenroom.core.engine.tasks import digest
from screenroom.core.errors import InputError
from screenroom.core.results.exports import csv_chunks
from screenroom.core.workspace.reviews.current import Versions
from screenroom.core.workspace.reviews.notes import Decision, Note, Subject, decisions, notes_on
from screenroom.core.workspace.reviews.records import data_of


def subject_bar(page: Page, run: PageRun) -> Any:
    subject = page.subject(run) if page.subject else None
    return subject and shown.decision_head(subject, notes_on(run.notes(), subject), _draft_key(run, subject))


def mark(page: Page, run: PageRun, press: Press) -> Outcome:
    subject = page.subject(run) if page.subject else None
    if subject is None:
        raise InputError("Choose a guide, finding or sequence first.")
    if press.about not in ("", _draft_key(run, subject)):
        raise InputError(f"The focus has moved to {subject.label}, so nothing was saved.")
    run.workspace.reviews.add_note(
        joined_review(run),
        subject,
        press.argument,
        press.text,
        author=press.author,
        page=run.page,
        state=state_to_save(run),
    )
    return Outcome("Saved.")


def all_decisions(run: PageRun) -> list[Decision]:
    """On every data set of the current review."""
    by_origin = Versions(run.workspace.store).group(run.workspace.reviews.notes(run.review))
    return decisions((_dataset_name(run, notes[-1]), notes) for notes in by_origin.values())


def decision_list(run: PageRun) -> Table:
    return shown.decisions_table(all_decisions(run))


def note_list(run: PageRun) -> Table | None:
    notes = run.workspace.reviews.notes(run.review)
    return shown.notes_table(notes) if notes else None


def follow_up_sheet(run: PageRun, _: Press) -> tuple[str, bytes]:
    return "follow-up.csv", b"".join(csv_chunks(decision_list(run).rows))


def recall(run: PageRun, press: Press) -> Outcome:
    for note in run.workspace.reviews.notes(run.review):
        if note.id == press.argument:
            return Outcome(go=address(note.page, note.state))
    raise InputError("That note is not in the current review.")


def _dataset_name(run: PageRun, note: Note) -> str:
    dataset = run.workspace.datasets.get(data_of(note), note.page)
    return dataset.name if dataset.sources else f"{dataset.name} ({note.page.capitalize()})"


def _draft_key(run: PageRun, subject: Subject) -> str:
    return digest([run.page, run.dataset.id, subject.kind, subject.key, subject.members])
