"""The first rows of a data set's files as they are written: what to go by when correcting their reading."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from screenroom.core.errors import InputError
from screenroom.core.readers.account import Account
from screenroom.core.readers.choices import FileChoices
from screenroom.core.readers.repertoires.columns import open_sequence_table
from screenroom.core.readers.tables.formats import beside_main, sheets_of
from screenroom.core.readers.tables.sources import names_of
from screenroom.core.readers.tables.values import as_series

ROWS = 8
MOST_FILES = 12  # of one role; more plates look the same


@dataclass(frozen=True)
class Glance:
    role: str
    name: str
    rows: pd.DataFrame = field(default_factory=pd.DataFrame)  # no columns if the file cannot be opened
    sheets: tuple[str, ...] = ()


def glance_at(
    files: Sequence[tuple[str, str]], choices: FileChoices, _versions: object = None
) -> list[Glance]:
    """`files` are roles and paths, the main role first. `_versions` only names the stage."""
    glances = []
    for place, role in enumerate(dict.fromkeys(role for role, _ in files)):
        paths = [Path(path) for each, path in files if each == role]
        for number, (path, name) in enumerate(zip(paths, names_of(paths), strict=True)):
            glance = Glance(role, name)
            with suppress(InputError):
                if number < MOST_FILES:
                    glance = Glance(role, name, sheets=tuple(sheets_of(path)))
                    own = beside_main(path, choices, role) if place else choices
                    table = open_sequence_table(path, name, own, Account())
                    rows = {column: as_series(table.first(column)[:ROWS]) for column in table.columns}
                    glance = Glance(role, name, pd.DataFrame(rows), glance.sheets)
            glances.append(glance)
    return glances
