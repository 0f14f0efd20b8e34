"""Gene tables: an identifier, measurements and layers, with other tables joined on."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from screenroom.core.errors import InputError
from screenroom.core.readers.account import Account, files_named, some
from screenroom.core.readers.choices import NONE, GeneChoices, ask
from screenroom.core.readers.data import GeneSet, GeneTable
from screenroom.core.readers.genes.features import reasons_left_out
from screenroom.core.readers.genes.identifiers import GeneIndex, symbol_columns
from screenroom.core.readers.genes.joining import Joined, join_all
from screenroom.core.readers.genes.rows import identifier_of, one_row_each, read_rows
from screenroom.core.readers.genes.sets import matched, members_of, read_members
from screenroom.core.readers.tables.features import corrected
from screenroom.core.readers.tables.formats import open_tables
from screenroom.core.readers.tables.names import check_chosen, distinct, find_all, key, named, pick
from screenroom.core.readers.tables.sources import Sources, named_sources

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


def read_genes(
    genes: Sources,
    join: Sources = (),
    sets: Sources | Mapping[str, Iterable[str]] = (),
    *,
    choices: GeneChoices = GeneChoices(),  # noqa: B008
) -> GeneTable:
    """Read a table of genes, with the tables and gene sets that go with it.

    Each table may be a path, a DataFrame or an AnnData object, or a list of them.

    Parameters
    ----------
    genes
        A row for each gene. Files with the same columns are stacked, and any others are joined on.
    join
        Tables to join on by identifier or symbol. A file of gene sets is read as under `sets`.
    sets
        GMT files, lists of genes, and tables of genes and terms or of sets and their members.
        Or a dictionary of each set's genes.
    choices
        Corrections to how the files are read.

    Returns
    -------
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
    rows = read_rows(stacked, name, choices.gene_column)
    identifier = rows.identifier or identifier_of(rows.frame, stacked[0])
    account.role("Gene", identifier, choice="gene_column")
    frame = one_row_each(rows.frame, identifier, name, choices, account)
    others = frame.drop(columns=identifier)
    others.columns = distinct(["gene_id", *others.columns])[1:]
    frame = pd.concat([frame[identifier].rename("gene_id"), others], axis=1)
    own = list(others.columns)
    joined = Joined(frame, rows.reasons)
    join_all(joined, [each for each in tables if each not in stacked], join, beside, account)
    frame, symbols = joined.frame, symbol_columns(joined.frame)
    gene_sets = _gene_sets(sets, joined.members, GeneIndex(frame, symbols), beside, account)
    if frame.shape[1] == 1:
        raise InputError(f"{name} has only one column, {identifier}. A gene table also needs measurements.")
    for choice in ("cluster_column", "coordinate_columns", "add_features", "drop_features"):
        check_chosen(choice, getattr(choices, choice), list(frame.columns), name)
    clusters = pick(frame.columns[1:].tolist(), choices.cluster_column, CLUSTER) or ""
    coordinates = _coordinates(frame, choices, name)
    account.role("Clusters", clusters, choice="cluster_column")
    account.role("Map", *coordinates, choice="coordinate_columns")
    roles = {clusters: "the table's own clusters"} | dict.fromkeys(coordinates, "the table's own map")
    reasons = reasons_left_out(frame, own, joined.reasons | roles)
    features = tuple(corrected(list(frame.select_dtypes("number")), reasons, choices, account))
    account.role("Features", some(features, 4))
    account.role("Labels", some((each for each in frame.select_dtypes("str") if each != "gene_id"), 8))
    if not features and not coordinates and not clusters:
        raise InputError(
            f"{name} has no columns of measurements to build a map from, and no clusters or coordinates. "
            f"Join a table that has them, or name some under {ask('add_features')}."
        )
    added = tuple(frame.columns[1 + len(own) :])
    return GeneTable(frame, features, coordinates, clusters, account.reading(), gene_sets, added, symbols)


def with_pasted_sets(table: GeneTable, text: str, name: str = "Pasted list") -> GeneTable:
    """Add gene sets from text, in any layout that a file of sets may have.

    Parameters
    ----------
    table
        The genes.
    text
        Such as a list of genes, parted by spaces, commas or lines.
    name
        What to call the text, and its set if it is a plain list.

    Returns
    -------
    The table with these sets after its own. The last note of its reading says what matched.
    """
    account, index = Account(table.reading), GeneIndex(table.genes, table.symbols)
    with TemporaryDirectory() as folder:
        path = Path(folder, "pasted")
        path.write_bytes(text.encode(errors="replace"))
        members = read_members(path, name, index, GeneChoices(encoding="utf-8"), account)
    sets = [*table.sets, *matched(members, name, index, account)]
    return replace(table, sets=_named_apart(sets), reading=account.reading())


def _gene_sets(
    given: Sources | Mapping[str, Iterable[str]],
    members: dict[str, pd.DataFrame],
    index: GeneIndex,
    choices: GeneChoices,
    account: Account,
) -> tuple[GeneSet, ...]:
    """The sets that were given, after those whose `members` were found among the joined files."""
    if isinstance(given, Mapping):
        listed = [[genes] if isinstance(genes, str) else list(map(str, genes)) for genes in given.values()]
        members = members | ({"The dictionary": members_of(list(map(str, given)), listed)} if given else {})
    else:
        sources = named_sources(given, "sets")
        members = members | {
            name: read_members(each, name, index, choices, account) for each, name in sources
        }
    return _named_apart([each for name in members for each in matched(members[name], name, index, account)])


def _named_apart(sets: list[GeneSet]) -> tuple[GeneSet, ...]:
    names = distinct(each.name for each in sets)
    return tuple(replace(each, name=name) for each, name in zip(sets, names, strict=True))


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
