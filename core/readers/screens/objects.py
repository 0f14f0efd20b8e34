"""The tables of spaCR's database and of CellProfiler's exports, joined into a row for each cell."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from screenroom.core import limits
from screenroom.core.errors import InputError
from screenroom.core.plural import counted
from screenroom.core.readers.screens.cells import PARTS, SCORE, Cells, naming_columns, read_cells
from screenroom.core.readers.screens.choices import ScreenChoices
from screenroom.core.readers.screens.matching import parts_of, rows_in, shared_keys, with_scores
from screenroom.core.readers.screens.wells import well_columns, wells_of
from screenroom.core.readers.tables.formats import DatabaseTable
from screenroom.core.readers.tables.names import distinct, find, find_all, key, pick, words
from screenroom.core.readers.tables.sources import stem
from screenroom.core.readers.tables.table import Table

SPACR_CHILDREN = "cytoplasm nucleus pathogen organelle"
_OBJECT_KINDS = ("cells", "cell", "nuclei", "nucleus", "cytoplasm")


def read_cell_files(tables: list[Table], choices: ScreenChoices) -> list[Cells]:
    """A `Cells` for each file of cells, with the tables of their images, nuclei and so on joined in."""
    images = [table for table in tables if _is_of_images(table)]
    images = images if len(images) < len(tables) else []
    objects = [table for table in tables if table not in images]
    children = [table for table in objects if _parent_table(table, objects)]
    parts = []
    for table in (each for each in objects if each not in children):
        own_images = [each for each in images if each.path.parent == table.path.parent]
        own_images = own_images or (images if len(images) == 1 else [])
        own = [(each, _kind(each)) for each in children if _parent_table(each, objects) is table]
        scores = None
        if isinstance(table, DatabaseTable):
            own, own_images, scores = _tables_beside(table)
        cells = read_cells(table, choices)
        for each in own_images[:1]:
            cells = _with_images(cells, each, choices)
        cells = with_wells(cells, choices)
        for each, kind in own:
            cells = _with_children(cells, each, kind, choices)
        if (
            scores
            and (score := pick(scores.columns, choices.score_column, SCORE))
            and score not in cells.frame
        ):
            keep = [*naming_columns(scores.columns, choices), *find_all(scores.columns, SCORE), score]
            crops = read_cells(scores, choices, keep=[*keep, f"{_kind(table)}_id"], features=False)
            cells = with_scores(cells, with_wells(_crops_of(crops, _kind(table)), choices))
        parts.append(cells)
    return parts


def with_wells(cells: Cells, choices: ScreenChoices) -> Cells:
    where = well_columns(list(cells.frame.columns), choices)
    return replace(cells, wells=wells_of(cells.frame, where, cells.table.name)) if where.found else cells


def _kind(table: Table) -> str:
    name = table.table if isinstance(table, DatabaseTable) else stem(table.path.name)
    return re.split(r"[_ ]", name)[-1]


def _is_of_images(table: Table) -> bool:
    numbered = any(key(column).endswith("objectnumber") for column in table.columns)
    return bool(find(table.columns, "ImageNumber")) and not (numbered or find(table.columns, PARTS["object"]))


def _parent_table(table: Table, tables: list[Table]) -> Table | None:
    """The table of cells to which a CellProfiler table of nuclei, cytoplasm or spots belongs."""
    beside = [
        each for each in tables if each.path.parent == table.path.parent and find(each.columns, "ImageNumber")
    ]
    prefix = stem(table.path.name).removesuffix(_kind(table))
    beside = [each for each in beside if stem(each.path.name).removesuffix(_kind(each)) == prefix]
    main = next((each for kind in _OBJECT_KINDS for each in beside if _kind(each).casefold() == kind), None)
    return main if table in beside and main is not table else None


def _tables_beside(table: DatabaseTable) -> tuple[list[tuple[Table, str]], list[Table], Table | None]:
    """A database's tables of children, of images and of scores."""

    def opened(names: list[str]) -> list[Table]:
        others = (name for name in names if name != table.table)
        found = [DatabaseTable(table.path, table.name, table.choices, table.account, name) for name in others]
        return [each for each in found if len(each.head)]

    images = [name for name in table.tables if key(name).endswith("perimage") or key(name) == "image"]
    children = find_all(table.tables, SPACR_CHILDREN) if key(table.table) == "cell" else []
    if key(table.table).endswith("cells"):
        children = [name for name in table.tables if key(name).endswith(("nuclei", "cytoplasm"))]
    scores = opened(find_all(table.tables, "png_list"))
    return [(each, _kind(each)) for each in opened(children)], opened(images), next(iter(scores), None)


def _crops_of(crops: Cells, kind: str) -> Cells:
    """spaCR lists the crops of nuclei and parasites too, and those that overlap several cells or none."""
    if f"{kind}_id" not in crops.frame:
        return crops
    own = crops.frame[f"{kind}_id"].astype("str").str.fullmatch(r"o?\d+(\.0)?").to_numpy(bool)
    if not own.any():
        return crops
    crops.table.account.set_aside(f"crops that are not of one {kind}", (~own).sum())
    return replace(crops, frame=crops.frame[own].reset_index(drop=True), features=crops.features[own])


def _with_images(cells: Cells, table: Table, choices: ScreenChoices) -> Cells:
    wanted = [
        each for each in table.columns if "metadata" in words(each) or each in naming_columns([each], choices)
    ]
    images = read_cells(table, choices, keep=wanted, features=False)
    ours, theirs = (parts_of(each, only=("table", "image")) for each in (cells, images))
    if "image" not in ours.keys() & theirs.keys():
        raise InputError(f"{table.name} cannot be joined to {cells.table.name}: both need an ImageNumber.")
    rows = rows_in(*shared_keys(ours, theirs))
    own = set(map(key, cells.frame.columns))
    added = images.frame[[each for each in images.frame.columns if key(each) not in own]].reindex(rows)
    table.account.note(f"{table.name} gave the cells of {cells.table.name} their image's metadata.")
    return replace(cells, frame=pd.concat([cells.frame, added.reset_index(drop=True)], axis=1))


def _with_children(cells: Cells, table: Table, kind: str, choices: ScreenChoices) -> Cells:
    """Adds the mean of each cell's nuclei, parasites or spots, and how many it has."""
    parent = _kind(cells.table)
    pointer = find(table.columns, f"cell_id Parent_{parent} {kind}_Parent_{parent}")
    keep = [*naming_columns(table.columns, choices), pointer or ""]
    children = with_wells(read_cells(table, choices, keep=keep), choices)
    ours, theirs = parts_of(cells), parts_of(children)
    if pointer:
        theirs["object"] = children.frame[pointer]
    elif back := find(cells.frame.columns, f"Parent_{kind} {parent}_Parent_{kind}"):
        ours["object"] = cells.frame[back]
    elif key(kind) != "cytoplasm" and not (key(kind) == "nuclei" and len(children.frame) == len(cells.frame)):
        theirs.pop("object", None)  # only these are numbered as their cells are
    if "object" not in ours.keys() & theirs.keys():
        table.account.warn(f"{table.name} was left out: no column says which cell its rows belong to.")
        return cells
    child_keys, cell_keys = shared_keys(theirs, ours)
    owners = rows_in(child_keys, cell_keys)
    table.account.set_aside(f"{kind} rows outside any cell", (owners < 0).sum())
    names = [each if key(each).startswith(key(kind)) else f"{kind}_{each}" for each in children.feature_names]
    number = np.bincount(owners[owners >= 0], minlength=len(cells.frame))
    width = len(cells.feature_names)
    limits.check_memory(4 * len(number) * (width + len(names)), f"Joining {table.name}")
    features = np.empty((len(number), width + len(names) + 1), np.float32)
    features[:, :width], features[:, -1] = cells.features, number
    _mean_by_owner(children.features, owners, features[:, width:-1])
    table.account.note(
        f"{table.name}: {counted(int(number.sum()), 'row')} joined to "
        f"{counted(int((number > 0).sum()), 'cell')}"
        + (", and averaged where a cell has several." if number.max() > 1 else ".")
    )
    names = distinct([*cells.feature_names, *names, f"{kind}_count"])
    return replace(cells, features=features, feature_names=names)


def _mean_by_owner(values: np.ndarray, owners: np.ndarray, means: np.ndarray) -> None:
    from scipy import sparse

    owned = np.flatnonzero(owners >= 0)
    summing = sparse.csr_array(
        (np.ones(len(owned), np.float32), (owners[owned], owned)), (len(means), len(owners))
    )
    for start in range(0, values.shape[1], 32):
        block = values[:, start : start + 32]
        known = ~np.isnan(block)
        with np.errstate(invalid="ignore"):
            means[:, start : start + 32] = (summing @ np.where(known, block, 0)) / (
                summing @ known.astype(np.float32)
            )
