"""Reads of each guide in each well, long or wide; and the gene of each guide."""

import re
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import pandas as pd

from screenroom.core.errors import InputError
from screenroom.core.plural import counted
from screenroom.core.readers.account import Account, shortened, some
from screenroom.core.readers.screens.choices import ScreenChoices
from screenroom.core.readers.screens.wells import (
    CELL_PATH,
    COLUMN,
    PLATE,
    ROW,
    WELL,
    Well,
    WellColumns,
    Wells,
    parse_well,
    well_columns,
    wells_of,
)
from screenroom.core.readers.tables.names import find, find_all, key, named, pick
from screenroom.core.readers.tables.table import Table, as_frame

GUIDE = "grna_name grna guide guide_name guide_id grna_id sgrna sgrna_name sgrna_id guides perturbation"
COUNT = (
    "count counts reads read_count read_counts n_reads num_reads umis umi_count n "
    "fraction frac share proportion frequency abundance"
)
GENE = "gene gene_id gene_name gene_symbol target_gene symbol target"


@dataclass(frozen=True)
class Counts:
    table: Table
    wells: Wells
    guides: pd.Series
    counts: np.ndarray
    genes: dict[str, str]  # where the file names them


def read_counts(table: Table, choices: ScreenChoices, known: Collection[Well], shared: list[str]) -> Counts:
    """A column of wells with an unusual name is told by the cells' `known` wells, or as a `shared` name."""
    if not len(table.head):
        raise InputError(f"{table.name} has column names but no rows.")
    places = {well.place for well in known}
    where = well_columns(table.columns, choices)
    guide = pick(table.columns, choices.guide_column, f"{GUIDE} {GENE} barcode name")
    count = pick(table.columns, choices.count_column, COUNT)
    text = [column for column in table.columns if column not in table.numeric]
    if not where.found:
        both = (
            each for each in table.columns if each not in (guide, count, where.plate) and named(shared, each)
        )
        well = _column_of_wells(table, text or table.columns[:1], places) or next(both, None)
        where = WellColumns(where.plate, well)
    if not where.found:
        headers = [each for each in table.numeric if _is_well(each, places)]
        if 2 * len(headers) > len(table.numeric) and (guide or text):
            return _guides_by_wells(table, guide or text[0], headers, choices)
        raise table.missing("wells", "well_column", " (rowID with columnID, prc, or a well such as A01)")
    naming = find_all(table.columns, f"{PLATE} {ROW} {COLUMN} {WELL} {CELL_PATH} total total_reads sum index")
    rest = [each for each in table.columns if each not in {*where.names, *naming, guide, count}]
    numbers = [each for each in rest if each in table.numeric and not re.fullmatch(r"column \d+", each)]
    labels = [each for each in rest if each not in table.numeric]
    if not guide and not count and len(numbers) > 1:
        return _wells_by_guides(table, where, numbers)
    guide = guide or (labels[0] if len(labels) == 1 else None)
    count = count or (numbers[0] if len(numbers) == 1 else None)
    if not guide:
        raise table.missing("guides", "guide_column", " (such as grna_name)")
    if not count:
        raise table.missing("read counts", "count_column", " (such as count or fraction)")
    gene = pick([each for each in table.columns if each != guide], choices.gene_column, GENE)
    read = table.read([*where.names, guide, count, *filter(None, [gene])])
    frame = as_frame(read)
    if frame[guide].isna().all():
        raise InputError(f"{table.name}: column {guide}, of guides, is empty.")
    _record(table.account, where, guide, count)
    counts = table.counts(read[count], count)
    return Counts(
        table, wells_of(frame, where, table.name), frame[guide], counts, _pairs(frame, guide, gene, table)
    )


def _is_well(text: str, places: Collection[object]) -> bool:
    place = parse_well(text).place
    return place in places or (not places and isinstance(place, tuple))


def _column_of_wells(table: Table, columns: list[str], places: Collection[object]) -> str | None:
    for column in columns:
        values = set(table.first(column).to_pylist())
        if 2 * sum(_is_well(value, places) for value in values) > len(values):
            return column
    return None


def _record(account: Account, where: WellColumns, guide: str | None, count: str | None) -> None:
    account.role("Well of the reads", *where.names)
    account.role("Guide", guide, choice="guide_column")
    account.role("Reads", count, choice="count_column")


def _stacked(
    table: Table, others: list[str], columns: list[str]
) -> tuple[pd.DataFrame, np.ndarray, np.ndarray, np.ndarray]:
    """The `others`, and the row, column and value of each count that is not zero."""
    read = table.read([*others, *columns])
    rows, values = [], []
    for column in columns:
        counts = table.counts(read[column], column)
        rows.append(np.flatnonzero(counts > 0))
        values.append(counts[rows[-1]])
    places = np.repeat(np.arange(len(columns)), list(map(len, rows)))
    return as_frame(read.select(others)), np.concatenate(rows), places, np.concatenate(values)


def _wells_by_guides(table: Table, where: WellColumns, guides: list[str]) -> Counts:
    first = pd.DataFrame({column: table.first(column).to_pylist() for column in where.names})
    if first.duplicated().mean() > 1 / 3:  # not a row for each well
        raise table.missing("guides", "guide_column", " (such as grna_name)")
    frame, rows, columns, counts = _stacked(table, where.names, guides)
    wells = wells_of(frame, where, table.name)
    _record(table.account, where, None, None)
    table.account.note(
        f"{table.name} has a row for each well and a column for each of {len(guides):,} guides."
    )
    names = pd.Series(guides, dtype="str").take(columns).reset_index(drop=True)
    return Counts(table, Wells(wells.codes[rows], wells.wells), names, counts, {})


def _guides_by_wells(table: Table, guide: str, wells: list[str], choices: ScreenChoices) -> Counts:
    gene = pick([each for each in table.columns if each != guide], choices.gene_column, GENE)
    frame, rows, columns, counts = _stacked(table, [guide, *filter(None, [gene])], wells)
    _record(table.account, WellColumns(), guide, None)
    table.account.note(
        f"{table.name} has a row for each guide and a column for each of {len(wells):,} wells."
    )
    names = frame[guide].take(rows).reset_index(drop=True)
    return Counts(
        table, Wells(columns, list(map(parse_well, wells))), names, counts, _pairs(frame, guide, gene, table)
    )


def read_library(table: Table, choices: ScreenChoices) -> dict[str, str]:
    guide = pick(table.columns, choices.guide_column, f"{GUIDE} name id")
    gene = pick([each for each in table.columns if each != guide], choices.gene_column, GENE)
    if not guide:
        raise table.missing("guides", "guide_column", " (such as grna_name)")
    if not gene:
        raise table.missing("genes", "gene_column")
    return _pairs(as_frame(table.read([guide, gene])), guide, gene, table)


def _pairs(frame: pd.DataFrame, guide: str, gene: str | None, table: Table) -> dict[str, str]:
    if not gene:
        return {}
    pairs = frame[[guide, gene]].dropna().drop_duplicates()
    if len(twice := pairs[guide][pairs[guide].duplicated()]):
        genes = some(pairs[gene][pairs[guide] == twice.iloc[0]])
        raise InputError(
            f"{table.name}: guide “{shortened(twice.iloc[0])}” has more than one gene "
            f"in column {gene} ({genes})."
        )
    table.account.role("Gene", gene, choice="gene_column")
    return dict(zip(pairs[guide], pairs[gene], strict=True))


def genes_of(guides: list[str], stated: dict[str, str], account: Account) -> dict[str, str]:
    """Each guide's gene: as a file states it, and otherwise from the guide's name."""
    stated = {key(guide): gene for guide, gene in stated.items()} | stated
    found = {guide: stated.get(guide) or stated.get(key(guide)) for guide in guides}
    derived = {guide: gene_in_name(guide) for guide in guides if not found[guide]}
    if len(derived) > 1 and len(set(derived.values())) == 1 and not stated:
        derived = {guide: guide for guide in derived}  # lib_1, lib_2… are numbered guides, not one gene's
    if stated and derived:
        account.warn(
            f"No gene is given for {counted(len(derived), 'guide')} ({some(derived)}); "
            "their genes were taken from their names."
        )
    return {guide: found[guide] or derived[guide] for guide in guides}


def gene_in_name(guide: str) -> str:
    if found := re.fullmatch(r"TG[A-Z0-9]+_(\d{5,6}[A-Z]?)(_\w+)?", guide, re.IGNORECASE):
        return found[1]
    found = re.fullmatch(r"(?:sg(?=[A-Z]))?(.+?)(?:_|[_.-](?i:sg|g|grna|sgrna|guide)[_-]?)\d{1,3}", guide)
    found = found or re.fullmatch(r"sg([A-Z].+?)[.#-]\d{1,2}", guide)
    return found[1] if found and not find([found[1]], f"{GUIDE} g sg gene") else guide
