"""What is particular to one program's files, a module for each.

A module's `NOT_FEATURES` has a pattern for each reason, which `features.py` searches for in a column's words.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from screenroom.core.readers.tables.table import Table


@dataclass(frozen=True)
class Objects:
    """A table with a row for each cell, nucleus, parasite or spot."""

    table: Table
    name: str
    # A parent's name, as a key: the column of its number.
    parents: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Export:
    """The tables that one run of a program wrote about one set of cells."""

    cells: Objects
    others: tuple[Objects, ...] = ()
    images: Table | None = None  # a row for each field
    crops: Table | None = None  # a row for each saved picture, perhaps with its score
    # For a measurement's name, the pandas aggregation that makes one value of a cell's several objects.
    summary: Callable[[str], str] = lambda column: "mean"
