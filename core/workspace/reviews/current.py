"""Each data set's current review, which every browser that shows the data set is in.

Data sets with the same main files (the cells, the gene table or the samples) are versions of one another, so
correcting a column or replacing the counts stays in the same review and keeps its marks.
"""

import sqlite3
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence

from screenroom.core.analyses import ANALYSES
from screenroom.core.workspace.reviews.notes import Note
from screenroom.core.workspace.reviews.records import LONGEST_NAME, Reviews, data_of, insert_review
from screenroom.core.workspace.store import Store, now

_SOURCES = """SELECT datasets.id, json_extract(value, '$.role'), json_extract(value, '$.sha256')
    FROM datasets, json_each(record, '$.sources')"""
_CURRENT = """SELECT data, review, removed FROM current_reviews JOIN reviews ON review = reviews.id
    WHERE page = ? ORDER BY since DESC"""
_LISTED = "SELECT 1 FROM reviews WHERE id = ? AND NOT removed"


class Versions:
    """Tells which of a workspace's data sets are versions of one another."""

    def __init__(self, store: Store) -> None:
        main_roles = {analysis.main_role for analysis in ANALYSES.values()}
        self._main_files: dict[str, set[str]] = defaultdict(set)
        for data, role, sha256 in store.rows(_SOURCES):
            if role in main_roles:
                self._main_files[data].add(sha256)

    def origin(self, page: str, data: str) -> Hashable:
        """Equal for all versions of a data set."""
        return page, frozenset(self._main_files.get(data, [data]))

    def group(self, notes: Iterable[Note]) -> dict[Hashable, list[Note]]:
        """The notes by the `origin` of their data set."""
        grouped = defaultdict(list)
        for note in notes:
            grouped[self.origin(note.page, data_of(note))].append(note)
        return grouped


def current_review(reviews: Reviews, page: str, data: str, otherwise: str = "") -> str:
    """The id of the data set's current review. If it has none: `otherwise`, if that is a listed review."""
    versions = Versions(reviews.store)
    for version, review, removed in reviews.store.rows(_CURRENT, page):
        if versions.origin(page, version) == versions.origin(page, data):
            if not removed:
                return review
            break
    return otherwise if reviews.store.rows(_LISTED, otherwise) else ""


def join_review(reviews: Reviews, page: str, data: str, otherwise: str, name: str) -> str:
    """Like `current_review`, but makes the answer current, and starts a review of this name if need be."""
    # In one transaction, so that two people's first marks cannot start two reviews.
    with reviews.store.changing() as database:
        review = current_review(reviews, page, data, otherwise) or insert_review(
            database, name[:LONGEST_NAME]
        )
        _set_current(database, review, [(page, data)])
    return review


def make_current(reviews: Reviews, review: str, datasets: Sequence[tuple[str, str]]) -> None:
    """Move these data sets, each a page and an id, to this review."""
    reviews.get(review)
    with reviews.store.changing() as database:
        _set_current(database, review, datasets)


def offer_review(reviews: Reviews, review: str) -> None:
    """Make the review current for those of its data sets that have none."""
    free = [each for each in datasets_in(reviews, review) if not current_review(reviews, *each)]
    make_current(reviews, review, free)


def datasets_in(reviews: Reviews, review: str) -> list[tuple[str, str]]:
    """The page and id of each data set that the review has seen."""
    return list(dict.fromkeys((entry.page, data_of(entry)) for entry in reviews.entries(review)))


def _set_current(database: sqlite3.Connection, review: str, datasets: Sequence[tuple[str, str]]) -> None:
    rows = [(page, data, review, now()) for page, data in datasets]
    database.executemany("INSERT OR REPLACE INTO current_reviews VALUES (?, ?, ?, ?)", rows)
