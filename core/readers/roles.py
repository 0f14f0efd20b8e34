"""What a file is for, guessed from its first rows. The user has the last word."""

from pathlib import Path

from screenroom.core.readers.account import Account
from screenroom.core.readers.choices import FileChoices
from screenroom.core.readers.genes.sets import is_table_of_sets
from screenroom.core.readers.repertoires.columns import open_sequence_table, sequence_columns
from screenroom.core.readers.screens.cells import PARTS, SCORE, WHOLE_NAME
from screenroom.core.readers.screens.choices import ScreenChoices
from screenroom.core.readers.screens.counts import COUNT, GENE, GUIDE
from screenroom.core.readers.screens.features import not_a_cell_feature
from screenroom.core.readers.screens.vendors.cellprofiler import is_settings
from screenroom.core.readers.screens.wells import well_columns, wells_in
from screenroom.core.readers.tables.names import find, words
from screenroom.core.readers.tables.table import Table

FEWEST_WELLS = 24


def guess_role(path: Path) -> str:
    """The name of a reader's parameter, judged from this file alone. Raises if the file is no table."""
    if path.suffix.lower() == ".json":
        return "calibration"
    if {".gmt", ".gmx", ".gaf", ".grp"} & set(map(str.lower, path.suffixes)):
        return "sets"
    table = open_sequence_table(path, path.name, FileChoices(), Account())
    columns = table.columns
    if is_settings(table):
        return "cells"
    in_wells = well_columns(columns, ScreenChoices()).found
    of_cells = find(columns, f"{PARTS['object']} ImageNumber {WHOLE_NAME.split(' id ')[0]}")
    measured = [each for each in table.numeric if not not_a_cell_feature(each) and not find([each], COUNT)]
    if not in_wells and len(measured) < 100 and _holds_receptors(table):
        named = set(words(path.name))
        return "clean" if "clean" in named else "reference" if named & {"reference", "ref"} else "query"
    if in_wells and not of_cells and not find(columns, SCORE) and _holds_reads(table, measured):
        return "counts"
    if in_wells or of_cells or (find(columns, SCORE) and find(columns, "path png_path")):
        return "scores" if find(columns, SCORE) and not measured else "cells"
    if _are_wells(measured, of_guides=bool(find(columns, GUIDE))):
        return "counts"
    if find(columns, GUIDE) and find(columns, GENE):
        return "library"
    return "sets" if is_table_of_sets(table) else "genes" if len(table.numeric) > 1 else "join"


def _are_wells(headers: list[str], *, of_guides: bool) -> bool:
    """Replicates (`liver_r1`) and times (`t12`) read as wells too, but do not fill rows of a plate."""
    places = [well.place for well in wells_in(headers, ()) if isinstance(well.place, tuple)]
    rows = {row for row, _ in places}
    fills_rows = len(set(places)) >= FEWEST_WELLS and len(rows) > 1 and min(rows) <= 3
    return 2 * len(places) > len(headers) and (of_guides or fills_rows)


def _holds_receptors(table: Table) -> bool:
    # Libraries list their guides' sequences, and gene tables their proteins'.
    return bool(sequence_columns(table)) and not find(table.columns, f"{GUIDE} gene_id accession")


def _holds_reads(table: Table, measured: list[str]) -> bool:
    if find(table.columns, GUIDE) or (find(table.columns, COUNT) and not measured):
        return len(measured) < 3
    wells = table.head.select(well_columns(table.columns, ScreenChoices()).names)
    return len(wells.to_pandas().drop_duplicates()) == len(wells)


def settle_roles(guesses: list[str]) -> list[str]:
    """Roles for files opened together, where one's role depends on the others'."""
    roles = list(guesses)
    if "cells" not in roles:
        roles = ["cells" if role == "scores" else role for role in roles]
    if "query" not in roles and "reference" in roles:
        roles[roles.index("reference")] = "query"
    if "genes" not in roles and "join" in roles:
        roles[roles.index("join")] = "genes"
    if "genes" in roles:
        first = roles.index("genes")
        roles = ["join" if role == "genes" and index > first else role for index, role in enumerate(roles)]
    return roles
