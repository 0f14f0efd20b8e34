"""Tables about the same cells, joined: spaCR's database, CellProfiler's exports, and score files."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from screenroom.core import limits
from screenroom.core.errors import InputError
from screenroom.core.readers.account import counted, some
from screenroom.core.readers.cells import PARTS, SCORE, WHOLE_NAME, Cells, naming_columns, read_cells
from screenroom.core.readers.choices import ScreenChoices
from screenroom.core.readers.formats import DatabaseTable
from screenroom.core.readers.names import distinct, find, find_all, key, pick, words
from screenroom.core.readers.sources import stem
from screenroom.core.readers.tables import Table
from screenroom.core.readers.wells import Well, well_columns, wells_of

SPACR_CHILDREN = "cytoplasm nucleus pathogen organelle"
_OBJECT_KINDS = ("cells", "cell", "nuclei", "nucleus", "cytoplasm")


def read_cell_files(tables: list[Table], choices: ScreenChoices) -> list[Cells]:
    """A `Cells` for each file of cells, with the tables of their images, nuclei and so on joined in."""
    images = [table for table in tables if _is_of_images(table)] if len(tables) > 1 else []
    objects = [table for table in tables if table not in images]
    if not objects:
        raise InputError(
            f"{some(table.name for table in images)}: these list images. Add the table of objects."
        )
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
            cells = with_scores(
                cells, with_wells(read_cells(scores, choices, keep=keep, features=False), choices)
            )
        parts.append(cells)
    return parts


def with_wells(cells: Cells, choices: ScreenChoices) -> Cells:
    where = well_columns(list(cells.frame.columns), choices)
    return replace(cells, wells=wells_of(cells.frame, where, cells.table.name)) if where.found else cells


def _kind(table: Table) -> str:
    name = table.table if isinstance(table, DatabaseTable) else stem(table.path.name)
    return re.split(r"[_ ]", name)[-1]


def _is_of_images(table: Table) -> bool:
    return bool(find(table.columns, "ImageNumber")) and not any(
        key(column).endswith("objectnumber") for column in table.columns
    )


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


def _with_images(cells: Cells, table: Table, choices: ScreenChoices) -> Cells:
    wanted = [
        each for each in table.columns if "metadata" in words(each) or each in naming_columns([each], choices)
    ]
    images = read_cells(table, choices, keep=wanted, features=False)
    ours, theirs = (_parts_of(each, only=("table", "image")) for each in (cells, images))
    rows = _rows_in(*_shared_keys(ours, theirs))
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
    ours, theirs = _parts_of(cells), _parts_of(children)
    if pointer:
        theirs["object"] = children.frame[pointer]
    elif back := find(cells.frame.columns, f"Parent_{kind} {parent}_Parent_{kind}"):
        ours["object"] = cells.frame[back]
    child_keys, cell_keys = _shared_keys(theirs, ours)
    owners = _rows_in(child_keys, cell_keys)
    table.account.set_aside(f"{kind} rows outside any cell", (owners < 0).sum())
    names = [each if key(each).startswith(key(kind)) else f"{kind}_{each}" for each in children.feature_names]
    number = np.bincount(owners[owners >= 0], minlength=len(cells.frame))
    width = len(cells.feature_names)
    limits.check_memory(4 * len(number) * (width + len(names)), f"Joining {table.name}")
    features = np.empty((len(number), width + len(names) + 1), np.float32)
    features[:, :width], features[:, -1] = cells.features, number
    _mean_by_owner(children.features, owners, features[:, width:-1])
    table.account.note(
        f"{table.name}: {counted(int(number.sum()), 'row')} joined to {counted(int((number > 0).sum()), 'cell')}"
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


def with_scores(cells: Cells, scores: Cells) -> Cells:
    """Adds the columns of `scores` to the cells that they are about."""
    name, account = scores.table.name, scores.table.account
    ours, theirs = _parts_of(cells), _parts_of(scores)
    whole = find([each for each in scores.frame.columns if find(cells.frame.columns, key(each))], WHOLE_NAME)
    if whole and key(whole) != "prcfo" and scores.frame[whole].is_unique:
        mine = cells.frame[str(find(cells.frame.columns, whole))]
        ours, theirs = ({"name": mine}, {"name": scores.frame[whole]}) if mine.is_unique else (ours, theirs)
    if not ({"object", "name"} & ours.keys() & theirs.keys()):
        raise InputError(
            f"{name} shares no cell identifier with {cells.table.name}. Both need prcfo, a cell_id, "
            f"or the well with field and object. It has {some(scores.table.columns, 8)}"
        )
    cell_keys, score_keys = _shared_keys(ours, theirs)

    def examples(parts: dict[str, pd.Series], where: np.ndarray) -> str:
        shown = [parts[role].iloc[np.flatnonzero(where)[:4]] for role in ours if role in theirs]
        return some(
            " ".join(str(getattr(each, "name", each)) for each in row) for row in zip(*shown, strict=True)
        )

    for keys, parts, file in ((score_keys, theirs, name), (cell_keys, ours, cells.table.name)):
        if (repeated := pd.Series(keys).duplicated().to_numpy() & (keys >= 0)).any():
            shared = ", ".join(role for role in ours if role in theirs)
            raise InputError(
                f"{file}: {counted(int(repeated.sum()), 'row')} cannot be told from another by {shared} "
                f"({examples(parts, repeated)}), so scores cannot be matched to cells."
            )
    rows = _rows_in(cell_keys, score_keys)
    unused = np.ones(len(score_keys), bool)
    unused[rows[rows >= 0]] = False
    if unused.all():
        raise InputError(
            f"No row of {name} matches a cell of {cells.table.name}: it has {examples(theirs, unused)} "
            f"and the cells are {examples(ours, rows < 0)}"
        )
    text = f"{name} gave scores to {int((rows >= 0).sum()):,} of {counted(len(rows), 'cell')}."
    text += f" {int((rows < 0).sum()):,} have none ({examples(ours, rows < 0)})." if rows.min() < 0 else ""
    text += (
        f" {counted(int(unused.sum()), 'score')} match no cell ({examples(theirs, unused)})."
        if unused.any()
        else ""
    )
    (account.warn if unused.any() or rows.min() < 0 else account.note)(text)
    account.set_aside("scores that match no cell", unused.sum())
    naming = set(naming_columns(list(scores.frame.columns), ScreenChoices())) - set(
        find_all(scores.frame.columns, "prcfo")
    )
    taken = set(map(key, naming_columns(list(cells.frame.columns), ScreenChoices())))
    added = scores.frame[
        [each for each in scores.frame.columns if each not in naming and key(each) not in taken]
    ]
    frame = cells.frame.rename(columns={each: f"{each} ({stem(cells.table.name)})" for each in added.columns})
    return replace(cells, frame=pd.concat([frame, added.reindex(rows).reset_index(drop=True)], axis=1))


def _parts_of(cells: Cells, only: tuple[str, ...] = ()) -> dict[str, pd.Series]:
    """The values that place each row, by role: well, field, object and so on."""
    frame, parts = cells.frame, {}
    if cells.wells and not only:
        codes, wells = pd.factorize(np.array([*cells.wells.wells, None], object))
        parts["well"] = pd.Series(
            pd.Categorical.from_codes(codes[cells.wells.codes], pd.Index(wells, object))
        )
    for role, aliases in PARTS.items():
        column = find(frame.columns, aliases)
        if role == "object":
            column = column or next(
                (each for each in frame.columns if key(each).endswith("numberobjectnumber")), None
            )
        if column and (not only or role in only):
            parts[role] = frame[column]
    if not only and (joined := find(frame.columns, "prcfo")):
        for role, pattern in (("field", r"^.*_f(\d+)_.*$"), ("object", r"^.*_o?(\d+)$")):
            parts[role] = frame[joined].str.lower().str.replace(pattern, r"\1", regex=True)
    return parts


def _shared_keys(ours: dict[str, pd.Series], theirs: dict[str, pd.Series]) -> tuple[np.ndarray, np.ndarray]:
    """A number for each row of two tables, equal where all their shared parts are; -1 if one is missing."""
    size = len(next(iter(ours.values())))
    keys = np.zeros(size + len(next(iter(theirs.values()))), np.int64)
    missing = np.zeros(len(keys), bool)
    for role in (role for role in ours if role in theirs):
        (first, mine), (second, yours) = pd.factorize(ours[role]), pd.factorize(theirs[role])
        values = [*mine, *yours] if role == "well" else pd.concat([_plain(mine), _plain(yours)])
        if role == "well" and not all(well.plate for well in values):
            values = [Well.on(well, "") for well in values]
        codes = np.append(pd.factorize(pd.Series(values))[0], -1)
        both = codes[np.concatenate([first, np.where(second < 0, -1, second + len(mine))])]
        missing |= both < 0
        keys = pd.factorize(keys * (len(codes) + 1) + both + 1)[0]
    keys[missing] = -1
    return keys[:size], keys[size:]


def _plain(values: pd.Index) -> pd.Series:
    """o7, f07, 7 and 7.0 are all 7."""
    return pd.Series(values.astype("str")).str.replace(r"^[ofOFtT]?0*(\d+)(\.0)?$", r"\1", regex=True)


def _rows_in(keys: np.ndarray, among: np.ndarray) -> np.ndarray:
    """For each key, the first row of `among` that has it, or -1."""
    rows = np.full(max(keys.max(), among.max()) + 2, -1)
    rows[among[::-1]] = np.arange(len(among))[::-1]
    rows[-1] = -1
    return rows[keys]
