"""Gene tables: an identifier, measurements and layers, with other tables joined on."""

from dataclasses import replace
from itertools import groupby
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import pyarrow as pa

from screenroom.core import limits
from screenroom.core.errors import InputError
from screenroom.core.plural import counted
from screenroom.core.readers.account import Account, files_named, shortened, some
from screenroom.core.readers.choices import NONE, GeneChoices, ask
from screenroom.core.readers.data import GeneSet, GeneTable
from screenroom.core.readers.genes.identifiers import GENE, IDENTIFIER, GeneIndex, symbol_columns
from screenroom.core.readers.genes.sets import (
    holds_sets,
    matched,
    members_in_lines,
    members_in_table,
    read_members,
)
from screenroom.core.readers.tables.features import corrected, not_a_gene_feature
from screenroom.core.readers.tables.formats import open_table, open_tables
from screenroom.core.readers.tables.names import check_chosen, distinct, find, find_all, key, named, pick
from screenroom.core.readers.tables.sources import Source, Sources, named_sources, stem
from screenroom.core.readers.tables.table import Table, as_frame
from screenroom.core.readers.tables.values import as_series, one_spelling

CLUSTER = "cluster clusters cluster_id cluster_label leiden louvain hdbscan seurat_clusters"
COORDINATES = (
    "umap_1 umap_2",
    "umap_0 umap_1",
    "umap_x umap_y",
    "x_umap y_umap",
    "tsne_1 tsne_2",
    "tsne_x tsne_y",
    "map_x map_y",
    "x y",
)
MOST_LABELS = 500
SHORT_RUN = 3


def read_genes(
    genes: Sources,
    join: Sources = (),
    sets: Sources = (),
    *,
    choices: GeneChoices = GeneChoices(),  # noqa: B008
) -> GeneTable:
    """Read a table of genes, with the tables and gene sets that go with it.

    Args:
        genes: A row for each gene. Files with the same columns are stacked, and any others are joined on.
        join: Tables to join on by identifier or symbol. A file of gene sets is read as under `sets`.
        sets: GMT files, lists of genes, and tables of genes and terms or of sets and their members.
        choices: Corrections to how the files are read.

    Returns:
        The genes with their features and sets, and an account of what was understood.
    """
    account = Account()
    tables = open_tables(genes, choices, account)
    beside = replace(choices, header_row=None, sheet=choices.join_sheet)
    if not tables:
        raise InputError("Give a gene table.")
    layout = set(map(key, tables[0].columns))
    stacked = [table for table in tables if set(map(key, table.columns)) == layout]
    name = files_named(table.name for table in stacked)
    check_chosen("gene_column", choices.gene_column, tables[0].columns, name)
    frame = _read_stacked(stacked, choices.gene_column)
    identifier = _identifier(frame, stacked[0], choices.gene_column)
    account.role("Gene", identifier, choice="gene_column")
    frame = _one_row_each(frame, identifier, name, choices, account)
    others = frame.drop(columns=identifier)
    others.columns = distinct(["gene_id", *others.columns])[1:]
    frame = pd.concat([frame[identifier].rename("gene_id"), others], axis=1)
    own = list(others.columns)
    frame, members = _with_joined(
        frame, [each for each in tables if each not in stacked], join, beside, account
    )
    symbols = symbol_columns(frame)
    gene_sets: list[GeneSet] = []
    index = GeneIndex(frame, symbols)
    for file, source in named_sources(sets, "sets"):
        members[source] = read_members(file, source, index, beside, account)
    for source, listed in members.items():
        gene_sets += matched(listed, source, index, account)
    if frame.shape[1] == 1:
        raise InputError(f"{name} has only one column, {identifier}. A gene table also needs measurements.")
    for choice in ("cluster_column", "coordinate_columns", "add_features", "drop_features"):
        check_chosen(choice, getattr(choices, choice), list(frame.columns), name)
    clusters = pick(frame.columns[1:].tolist(), choices.cluster_column, CLUSTER) or ""
    coordinates = _coordinates(frame, choices, name)
    account.role("Clusters", clusters, choice="cluster_column")
    account.role("Map", *coordinates, choice="coordinate_columns")
    features = _features(
        frame, own, {clusters: "clusters"} | dict.fromkeys(coordinates, "map"), choices, account
    )
    account.role("Features", some(features, 4))
    account.role("Labels", some((each for each in frame.select_dtypes("str") if each != "gene_id"), 8))
    if not features and not coordinates and not clusters:
        raise InputError(
            f"{name} has no columns of measurements to build a map from, and no clusters or coordinates. "
            f"Join a table that has them, or name some under {ask('add_features')}."
        )
    joined = tuple(frame.columns[1 + len(own) :])
    return GeneTable(
        frame, features, coordinates, clusters, account.reading(), _named_apart(gene_sets), joined, symbols
    )


def with_pasted_sets(table: GeneTable, text: str, name: str = "Pasted list") -> GeneTable:
    """Add gene sets from text, in any layout that a file of sets may have.

    Args:
        table: The genes.
        text: Such as a list of genes, parted by spaces, commas or lines.
        name: What to call the text, and its set if it is a plain list.

    Returns:
        The table with these sets after its own. The last note of its reading says what matched.
    """
    account, index = Account(table.reading), GeneIndex(table.genes, table.symbols)
    with TemporaryDirectory() as folder:
        path = Path(folder, "pasted")
        path.write_bytes(text.encode(errors="replace"))
        members = read_members(path, name, index, GeneChoices(encoding="utf-8"), account)
    sets = [*table.sets, *matched(members, name, index, account)]
    return replace(table, sets=_named_apart(sets), reading=account.reading())


def _named_apart(sets: list[GeneSet]) -> tuple[GeneSet, ...]:
    names = distinct(each.name for each in sets)
    return tuple(replace(each, name=name) for each, name in zip(sets, names, strict=True))


def _with_joined(
    frame: pd.DataFrame, opened: list[Table], join: Sources, choices: GeneChoices, account: Account
) -> tuple[pd.DataFrame, dict[str, pd.DataFrame]]:
    """The genes with the tables joined on; and by file, the members of those that hold gene sets instead."""
    members, columns = {}, []
    files: list[tuple[Table | Source, str]] = [(table, table.name) for table in opened]
    for file, name in [*files, *named_sources(join, "joined")]:
        index = GeneIndex(frame, symbol_columns(frame))
        if not isinstance(file, Table):
            if (listed := members_in_lines(file, name, index, choices)) is not None:
                members[name] = listed
                continue
            file = open_table(file, name, choices, account)
        columns += file.columns
        if choices.repeated_genes == "refuse" and holds_sets(file, index):
            members[name] = members_in_table(file, index)
        else:
            frame = _join(frame, file, index, choices, account)
    check_chosen("join_column", choices.join_column, columns, "Joined tables")
    return frame, members


def _read_stacked(tables: list[Table], identifier: str | None) -> pd.DataFrame:
    names = {key(column): column for column in tables[0].columns}
    frames = [_read(table, identifier) for table in tables]
    later = [frame.rename(columns=lambda column: names[key(column)]) for frame in frames[1:]]
    return pd.concat([frames[0], *later], ignore_index=True) if later else frames[0]


def _read(table: Table, identifier: str | None) -> pd.DataFrame:
    """Every column, as numbers if all its rows bear that out, and otherwise as text."""
    table.limit_rows(limits.GENES, "genes")
    as_text = {pick(table.columns, identifier, ""), *find_all(table.columns, GENE)}
    stored = table.head.schema
    typed = [
        each.name
        for each in stored
        if each.name not in as_text and (pa.types.is_floating(each.type) or pa.types.is_integer(each.type))
    ]
    read = table.read(numeric=typed)
    columns = {}
    for name, column in zip(table.columns, read.columns, strict=True):
        if name not in typed and name not in as_text and table.holds_numbers(column, name):
            column = table.numbers_or_gaps(column, name)
        columns[name] = column
    table.report_strays()
    frame = as_frame(pa.table(columns))
    for name in frame.select_dtypes("str"):
        if name not in as_text and frame[name].nunique() <= min(MOST_LABELS, frame[name].count() * 0.7):
            frame[name], changes = one_spelling(frame[name])
            if changes:
                merged = some(f"“{odd}” as “{usual}”" for odd, usual in changes.items())
                table.account.note(f"{table.name}: in column {name}, read {merged}.")
    return frame


def _identifier(frame: pd.DataFrame, table: Table, chosen: str | None) -> str:
    if chosen and (column := named(table.columns, chosen)):
        return column

    def distinct_share(column: str) -> float:
        return frame[column].nunique() / len(frame)

    usual = [column for column in find_all(table.columns, GENE) if distinct_share(column) > 0.5]
    if found := find(usual, IDENTIFIER):
        return found
    # Descriptions are nearly unique too, but have spaces.
    codes = [
        column
        for column in frame.select_dtypes("str")
        if distinct_share(column) > 0.8 and frame[column].str.contains(" ").mean() < 0.2
    ]
    candidates = [*usual, *codes] or find_all(table.columns, GENE)
    if not candidates:
        raise table.missing("gene identifiers", "gene_column")
    found = next((column for column in candidates if distinct_share(column) == 1), candidates[0])
    if found != candidates[0]:
        table.account.warn(
            f"{table.name}: column {candidates[0]} has gaps or repeats, so genes are named by {found}."
        )
    return found


def _one_row_each(
    frame: pd.DataFrame, column: str, name: str, choices: GeneChoices, account: Account
) -> pd.DataFrame:
    if frame[column].isna().all():
        raise InputError(f"{name}: column {column}, of gene identifiers, is empty.")
    account.set_aside(f"no identifier in {name}", frame[column].isna().sum())
    frame = frame[frame[column].notna()]
    repeated = frame[column].duplicated()
    dates = frame[column][frame[column].str.fullmatch(r"\d{4}-\d\d-\d\d|\d\d?-(Mar|Sep|Oct|Dec)")]
    dated = f"Excel seems to have turned some genes of column {column} into dates ({some(dates)})."
    if repeated.any() and choices.repeated_genes == "refuse":
        first = frame[column][repeated].iloc[0]
        rows = some(frame.index[frame[column] == first] + 1)
        raise InputError(
            f"{name}: column {column} repeats {counted(frame[column][repeated].nunique(), 'identifier')}, "
            f"such as “{shortened(first)}” in data rows {rows}. {dated + ' ' if len(dates) else ''}"
            f"Give each gene one row, or set {ask('repeated_genes')} to first."
        )
    if len(dates):
        account.warn(f"{name}: {dated}")
    account.set_aside(f"repeated identifier in {name}", repeated.sum())
    return frame[~repeated].reset_index(drop=True)


def _join(
    frame: pd.DataFrame, table: Table, index: GeneIndex, choices: GeneChoices, account: Account
) -> pd.DataFrame:
    other = _read(table, choices.join_column)
    chosen = pick(table.columns, choices.join_column, "")
    candidates = [chosen] if chosen else list(other.select_dtypes("str")) or table.columns[:1]
    # Symbols are often shared, so a column of them is used only if it finds twice as many genes.
    found = {each: index.match(_text(other[each])).drop_duplicates("gene") for each in candidates}
    column = max(found, key=lambda each: len(found[each]) - found[each]["by_symbol"].sum() / 2)
    other[column] = _text(other[column])
    if found[column].empty:
        raise InputError(
            f"{table.name} shares no identifier with the gene table: its column {column} "
            f"({some(other[column].dropna())}) is unlike the genes ({some(frame['gene_id'])}). "
            f"Choose the {ask('join_column')}."
        )
    account.role("Joined by", column, choice="join_column")
    other = _one_row_each(other, column, table.name, choices, account)
    pairs = index.match(other[column]).sort_values("rank", kind="stable").drop_duplicates("gene")
    unmatched, lacking = other[column].drop(pairs["entry"]), frame["gene_id"].drop(pairs["gene"])
    account.set_aside(f"gene of {table.name} not in the gene table", len(unmatched))
    text = f"{table.name} joined {len(pairs):,} of {counted(len(frame), 'gene')} by {column}."
    text += f" It lacks {len(lacking):,} ({some(lacking)})." if len(lacking) else ""
    text += (
        f" {len(unmatched):,} of its own are not in the gene table ({some(unmatched)})."
        if len(unmatched)
        else ""
    )
    (account.warn if len(unmatched) or len(lacking) else account.note)(text)
    added = other.drop(columns=column).iloc[pairs["entry"]].set_axis(pairs["gene"]).reindex(frame.index)
    names = [f"{each} ({stem(table.name)})" if each in frame.columns else each for each in added.columns]
    added.columns = distinct([*frame.columns, *names])[frame.shape[1] :]
    return pd.concat([frame, added.reset_index(drop=True)], axis=1)


def _text(column: pd.Series) -> pd.Series:
    return (
        column if column.dtype == "str" else as_series(pa.array(column, from_pandas=True).cast(pa.string()))
    )


def _coordinates(frame: pd.DataFrame, choices: GeneChoices, name: str) -> tuple[str, ...]:
    numeric = list(frame.select_dtypes("number"))
    if choices.coordinate_columns == (NONE,):
        return ()
    if choices.coordinate_columns:
        chosen = tuple(filter(None, (named(numeric, each) for each in choices.coordinate_columns)))
        if len(set(chosen)) != 2:
            raise InputError(f"{name}: {ask('coordinate_columns')} must be two columns of numbers.")
        return chosen
    pairs = [find_all(numeric, pair) for pair in COORDINATES]
    return tuple(next((pair for pair in (pairs[1], *pairs) if len(pair) == 2), ()))


def _features(
    frame: pd.DataFrame, own: list[str], roles: dict[str, str], choices: GeneChoices, account: Account
) -> tuple[str, ...]:
    numeric = list(frame.select_dtypes("number"))
    labels = [column for column in frame.columns[1:] if column not in set(numeric)]
    reasons = {}
    for column in numeric:
        values = frame[column].to_numpy(float)
        known = values[~np.isnan(values)]
        if not len(known) or known.min() == known.max():
            reasons[column] = "constant or empty"
        elif column in roles:
            reasons[column] = f"the table's own {roles[column]}"
        elif reason := not_a_gene_feature(column, labels):
            reasons[column] = reason
        elif len(known) > 20 and known.min() in (0, 1) and (np.diff(known) == 1).all():
            reasons[column] = "identifier"
    coverage = frame[[column for column in numeric if column not in reasons]].count()
    reasons |= dict.fromkeys(coverage.index[coverage < coverage.median() / 2], "mostly empty")
    # Supplements put a few facts, such as mass and length, among the annotations, and then the data.
    runs = [
        list(run) for kept, run in groupby(own, lambda each: each in coverage and each not in reasons) if kept
    ]
    loose = [column for run in runs if len(run) <= SHORT_RUN for column in run]
    if 4 * len(loose) <= max(map(len, runs), default=0):
        reasons |= dict.fromkeys(loose, "stands among the annotations")
    return tuple(corrected(numeric, reasons, choices, account))
