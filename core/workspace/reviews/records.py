"""Reviews in the store: their notes, saved selections and the views that were on screen."""

import json
import secrets
import sqlite3
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from screenroom import __version__
from screenroom.core.errors import InputError
from screenroom.core.workspace.reviews.notes import VERDICTS, Note, Subject
from screenroom.core.workspace.store import Store, now

LONGEST_NAME = 200
LONGEST_NOTE = 20_000


@dataclass(frozen=True)
class Review:
    id: str
    name: str
    created: str
    changed: str
    notes: int


@dataclass(frozen=True)
class View:
    """A data set as one browser left it on one day. Later visits add views, and never replace this one."""

    id: str
    written: str
    page: str
    state: dict[str, Any]  # the data set, every setting and seed, and the focus
    summary: dict[str, str]  # the headline numbers; empty until they were computed
    version: str


@dataclass(frozen=True)
class Selection:
    id: str
    written: str
    author: str
    name: str
    page: str
    state: dict[str, Any]
    size: int


Entry = Note | View | Selection
KINDS: dict[type[Entry], str] = {Note: "note", View: "view", Selection: "selection"}

_REVIEWS = """SELECT reviews.id, name, created, max(created, coalesce(max(written), '')) AS changed,
    count(CASE WHEN kind = 'note' THEN 1 END) FROM reviews LEFT JOIN entries ON review = reviews.id"""


class Reviews:
    def __init__(self, store: Store) -> None:
        self.store = store

    def listed(self) -> list[Review]:
        return [Review(*row) for row in self.store.rows(f"{_REVIEWS} GROUP BY 1 ORDER BY changed DESC")]

    def get(self, review: str) -> Review:
        for row in self.store.rows(f"{_REVIEWS} WHERE reviews.id = ? GROUP BY 1", review):
            return Review(*row)
        raise InputError(f"This workspace has no review {review!r}. Import its file on the home page.")

    def start(self, name: str) -> str:
        review = secrets.token_hex(6)
        with self.store.changing() as database:
            database.execute("INSERT INTO reviews VALUES (?, ?, ?)", [review, _name(name, "review"), now()])
        return review

    def rename(self, review: str, name: str) -> None:
        with self.store.changing() as database:
            database.execute("UPDATE reviews SET name = ? WHERE id = ?", [_name(name, "review"), review])

    def notes(self, review: str) -> tuple[Note, ...]:
        return self._entries(review, Note)

    def views(self, review: str) -> tuple[View, ...]:
        return self._entries(review, View)

    def selections(self, review: str) -> tuple[Selection, ...]:
        return self._entries(review, Selection)

    def members(self, review: str, name: str) -> tuple[str, ...]:
        query = "SELECT members FROM entries WHERE review = ? AND kind = 'selection' AND id = ?"
        for selection in self.selections(review):
            if selection.name == name:
                return tuple(json.loads(self.store.rows(query, review, selection.id)[0][0]))
        raise InputError(f"This review has no selection named {name!r}.")

    def add_note(
        self, review: str, subject: Subject, verdict: str, text: str, *, author: str, page: str, state: Any
    ) -> None:
        if verdict not in (*VERDICTS, ""):
            raise InputError(f"A mark is one of {', '.join(VERDICTS)}, not {verdict!r}.")
        if not verdict and not text.strip():
            raise InputError("Write the note first.")
        if len(text) > LONGEST_NOTE:
            raise InputError(f"A note can hold {LONGEST_NOTE:,} characters; this one has {len(text):,}.")
        note = Note(secrets.token_hex(8), now(), author[:LONGEST_NAME], subject, verdict, text, page, state)
        with self.store.changing() as database:
            insert_entry(database, review, note)

    def add_selection(
        self, review: str, name: str, members: Sequence[str], *, author: str, page: str, state: Any
    ) -> None:
        name = _name(name, "selection")
        selection = Selection(
            secrets.token_hex(8), now(), author[:LONGEST_NAME], name, page, state, len(members)
        )
        with self.store.changing() as database:
            if any(earlier.name == name for earlier in self.selections(review)):
                raise InputError(f"This review already has a selection named {name!r}. Choose another name.")
            insert_entry(database, review, selection, members)

    def save_view(
        self, review: str, visitor: str, page: str, state: dict[str, Any], summary: dict[str, str]
    ) -> None:
        written = now()
        visit = f"{written[:10]} {page} {state.get('data')} {visitor}"
        view = View(visit, written, page, state, summary, __version__)
        with self.store.changing(announce=False) as database:
            database.execute(
                "DELETE FROM entries WHERE (review, kind, id) = (?, 'view', ?)", [review, view.id]
            )
            insert_entry(database, review, view)

    def _entries(self, review: str, kind: type[Entry]) -> tuple[Any, ...]:
        query = "SELECT record FROM entries WHERE review = ? AND kind = ? ORDER BY written, rowid"
        return tuple(
            entry_from(kind, json.loads(row[0])) for row in self.store.rows(query, review, KINDS[kind])
        )


def entry_from(kind: type[Entry], record: Mapping[str, Any]) -> Entry:
    if kind is Note:
        subject = record["subject"]
        record = {**record, "subject": Subject(**{**subject, "members": tuple(subject["members"])})}
    return kind(**record)


def insert_entry(
    database: sqlite3.Connection, review: str, entry: Entry, members: Sequence[str] | None = None
) -> None:
    listed = None if members is None else json.dumps(list(members))
    database.execute(
        "INSERT OR IGNORE INTO entries VALUES (?, ?, ?, ?, ?, ?)",
        [entry.id, review, KINDS[type(entry)], entry.written, json.dumps(asdict(entry)), listed],
    )


def _name(name: str, what: str) -> str:
    if not 0 < len(name.strip()) <= LONGEST_NAME:
        raise InputError(f"Give the {what} a name of 1 to {LONGEST_NAME} characters.")
    return name.strip()
