"""Adds to an analysis page what every meeting needs: data sets, pin and compare, marks, review and report."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date
from functools import partial
from typing import Any

from screenroom.callbacks.framework.page_run import EVERYTHING, PageRun, Pending
from screenroom.callbacks.home.page import DATA_SECTION, template_file
from screenroom.callbacks.meeting import pin
from screenroom.callbacks.meeting.report import build_report
from screenroom.components.shared import review as shown
from screenroom.components.shared.page import Adapted, Control, Outcome, Page, Panel, Press, Tab
from screenroom.components.shared.tables import Table
from screenroom.components.shared.widgets import address
from screenroom.core.analyses import ANALYSES
from screenroom.core.engine.settings import Settings, setting
from screenroom.core.engine.tasks import digest
from screenroom.core.errors import InputError
from screenroom.core.workspace.datasets import EXAMPLE, example
from screenroom.core.workspace.reviews.notes import notes_on
from screenroom.core.workspace.reviews.reproduce import all_settings
from screenroom.core.workspace.reviews.transfer import export_review, import_review
from screenroom.core.workspace.workspace import Workspace

NOT_SAVED = ("review", "theme", "present")


@dataclass(frozen=True)
class DataChoice(Settings):
    data: str = setting(EXAMPLE, "Data", "The data set on this page. Open your own on the home page.")


def for_meetings(page: Page) -> Page:
    changes = Tab(
        "changes", "Changes", [Panel("changes", pin.changes, "Gained and lost since the pin", slow=True)]
    )
    record = Tab(
        "review",
        "Review",
        [
            Panel("review", _review_card, "This review", width=5),
            Panel("history", _history, "Saved views and selections", width=7),
            Panel("decisions", _decisions, "Decisions", "Click a row to see the page as it was at the time."),
        ],
    )
    return replace(
        page,
        sections=[*page.sections, DATA_SECTION],
        toolbar=[Control(DataChoice, "data"), Panel("tools", _tools)],
        top=[
            *page.top,
            Panel("comparison", pin.comparison, slow=True),
            Panel("saved", _save_view, slow=True),
        ],
        tabs=[*page.tabs, changes, record],
        footer=[
            Panel("subject", partial(_subject, page)),
            # The form reads no setting, so it is never redrawn under someone who is typing.
            Panel("decide", lambda _: shown.decision_form(page.subject_settings)),
        ],
        adapt=[*page.adapt, _data_sets],
        actions={
            **page.actions,
            "pin": pin.pin,
            "mark": partial(_mark, page),
            "name_review": _name_review,
            "recall": _recall,
        },
        downloads={
            **page.downloads,
            "report": partial(_report, page),
            "review": _review_file,
            "template": template_file,
        },
    )


def with_reviews(home: Page) -> Page:
    return replace(
        home,
        top=[*home.top, Panel("reviews", _review_list, "Reviews")],
        actions={**home.actions, "start_review": _start_review, "import_review": _import_review},
        downloads={**home.downloads, "review": _review_file},
    )


def resumed(workspace: Workspace, page: Page, state: Mapping[str, Any]) -> dict[str, Any]:
    """An address that names a review and no data opens the page as that review last had it."""
    if page.name not in ANALYSES or "data" in state:
        return dict(state)
    views = [view for view in workspace.reviews.views(str(state.get("review"))) if view.page == page.name]
    return {**(views[-1].state if views else {"data": EXAMPLE}), **state}


def save_selection(run: PageRun, press: Press, members: list[str]) -> Outcome:
    """For a page's action: keep these identifiers under the name that was typed."""
    if not members:
        raise InputError("Nothing is selected. Draw a lasso first.")
    review, state = _open_review(run), _state_to_save(run)
    run.workspace.reviews.add_selection(
        review, press.text, members, author=press.author, page=run.page, state=state
    )
    return Outcome(f"Saved {len(members):,} as “{press.text.strip()}”.", {"review": review})


def _data_sets(run: PageRun) -> dict[str, Adapted]:
    datasets = [example(run.page), *run.workspace.datasets.listed(run.page)]
    with suppress(InputError):
        datasets.append(run.dataset)
    return {"data": Adapted(options={dataset.id: dataset.name for dataset in datasets})}


def _tools(run: PageRun) -> Any:
    review = run.text("review")
    return shown.tools(run.workspace.reviews.get(review) if review else None, bool(run.text("pin")))


def _subject(page: Page, run: PageRun) -> Any:
    subject = page.subject(run) if page.subject else None
    return subject and shown.decision_head(subject, notes_on(run.notes(), subject))


def _mark(page: Page, run: PageRun, press: Press) -> Outcome:
    subject = page.subject(run) if page.subject else None
    if subject is None:
        raise InputError("Choose a guide, finding or sequence first.")
    review, state = _open_review(run), _state_to_save(run)
    run.workspace.reviews.add_note(
        review, subject, press.argument, press.text, author=press.author, page=run.page, state=state
    )
    return Outcome("Saved.", {"review": review})


def _open_review(run: PageRun) -> str:
    reviews, review = run.workspace.reviews, run.text("review")
    return reviews.get(review).id if review else reviews.start(f"Review of {date.today()}")


def _state_to_save(run: PageRun) -> dict[str, Any]:
    state = {name: value for name, value in run.state.items() if name not in NOT_SAVED}
    return json.loads(json.dumps({**state, **all_settings(run.page, state), "data": run.dataset.id}))


def _save_view(run: PageRun) -> Any:
    """Keep the settings on screen in the open review, and check saved numbers against today's."""
    review = run.text("review")
    if not review:
        return None
    pipeline, reviews, state = ANALYSES[run.page].pipeline, run.reviews, _state_to_save(run)
    run.trail.reads.add(EVERYTHING)

    def numbers_of(saved: Mapping[str, Any]) -> str:
        return digest([saved.get("data"), all_settings(run.page, saved)])

    views = [view for view in reviews.views(reviews.get(review).id) if view.page == run.page]
    same = next((v for v in views if v.summary and numbers_of(v.state) == numbers_of(state)), None)
    is_new = not views or views[-1].state != state
    try:
        summary = pipeline.summary(run)
    except Pending:
        if is_new:
            reviews.save_view(review, run.client, run.page, state, {})
        raise
    if is_new or not views[-1].summary:
        reviews.save_view(review, run.client, run.page, state, same.summary if same else summary)
    return same and shown.drift(same, summary)


def _review_card(run: PageRun) -> Any:
    review = run.text("review")
    return shown.review_card(run.reviews.get(review) if review else None)


def _history(run: PageRun) -> Any:
    review, workspace = run.text("review"), run.workspace
    if not review:
        return None
    views, selections = workspace.reviews.views(review), workspace.reviews.selections(review)
    used = {(view.state.get("data", ""), view.page) for view in views} | {
        (s.state.get("data", ""), s.page) for s in selections
    }
    names = {data: workspace.datasets.get(data, page).name for data, page in used}
    return shown.history(review, views, selections, names)


def _decisions(run: PageRun) -> Table:
    return shown.decisions_table(run.notes())


def _recall(run: PageRun, press: Press) -> Outcome:
    note = next(note for note in run.notes() if note.id == press.argument)
    return Outcome(go=address(note.page, {**note.state, "review": run.text("review")}))


def _name_review(run: PageRun, press: Press) -> Outcome:
    if review := run.text("review"):
        run.reviews.rename(review, press.text)
        return Outcome("Renamed.", go=address(run.page, run.state))
    return Outcome("The review has started, and saves itself.", {"review": run.reviews.start(press.text)})


def _start_review(run: PageRun, press: Press) -> Outcome:
    review = run.reviews.start(press.text)
    return Outcome("The review has started, and saves itself.", go=address("cells", {"review": review}))


def _import_review(run: PageRun, press: Press) -> Outcome:
    review = run.reviews.get(import_review(run.reviews, run.workspace.folders.file(press.files[0])))
    return Outcome(f"Imported “{review.name}”.")


def _review_list(run: PageRun) -> Any:
    reviews = run.workspace.reviews.listed()
    last_pages = {
        each.id: next((v.page for v in reversed(run.reviews.views(each.id))), "cells") for each in reviews
    }
    return shown.review_list(reviews, last_pages)


def _review_file(run: PageRun, press: Press) -> tuple[str, bytes]:
    review = run.reviews.get(press.argument or run.text("review"))
    content = export_review(run.reviews, run.workspace.datasets, review.id)
    return re.sub(r"\W+", "-", review.name).strip("-") + ".review.json", content


def _report(page: Page, run: PageRun, _: Press) -> tuple[str, bytes]:
    review = run.text("review")
    title = run.reviews.get(review).name if review else ""
    return "report.html", build_report(page, run, run.dataset, title).encode()
