"""Every correction that a user can make to how files are read. Left empty, each is worked out."""

from dataclasses import asdict, dataclass
from typing import Any

from screenroom.core.engine.settings import Settings, setting

NONE = "none"  # as a column: no column plays this role
ALL_CHAINS = "all"
CHAINS = ("TRA", "TRB", "TRG", "TRD", "IGH", "IGK", "IGL")


def ask(choice: str) -> str:
    """A choice as messages name it, for the page and the command alike."""
    return f"“{_label(choice)}” (--{choice.replace('_', '-')})"


def _label(choice: str) -> str:
    special = {"row_column": "Row of the well", "column_column": "Column of the well"}
    return special.get(choice) or choice.replace("_", " ").capitalize()


def _choice(name: str, help: str, default: Any = None, **limits: Any) -> Any:
    return setting(default, _label(name), help, **limits)


@dataclass(frozen=True, kw_only=True)
class FileChoices(Settings):
    sheet: str | None = _choice("sheet", "The sheet of a workbook, or table of a database, to read.")
    header_row: int | None = _choice(
        "header_row", "The line of the main table that holds its column names, from 1.", low=1, high=1000
    )
    decimal: str | None = _choice(
        "decimal",
        "The decimal mark, for files in which 1,234 could be read either way.",
        choices={"point": "Point: 1.5", "comma": "Comma: 1,5"},
    )
    encoding: str | None = _choice(
        "encoding", "The text encoding, such as mac_roman or shift_jis, if letters look wrong."
    )

    def for_opening(self) -> "FileChoices":
        """Only the choices that decide what a file's columns are."""
        return FileChoices.from_state(asdict(self))


@dataclass(frozen=True, kw_only=True)
class FeatureChoices(FileChoices):
    add_features: tuple[str, ...] = _choice(
        "add_features", "Columns to use as features although they were left out; * matches anything.", ()
    )
    drop_features: tuple[str, ...] = _choice(
        "drop_features", "Columns not to use as features; * matches anything.", ()
    )


@dataclass(frozen=True, kw_only=True)
class ScreenChoices(FeatureChoices):
    plate_column: str | None = _choice("plate_column", "The column that names the plate, or none.")
    well_column: str | None = _choice("well_column", "The column that names the well: A01, plate1_r1_c1…")
    row_column: str | None = _choice("row_column", "The column that holds r1, A or 1.")
    column_column: str | None = _choice("column_column", "The column that holds c1 or 1.")
    identifier_columns: tuple[str, ...] = _choice(
        "identifier_columns", "The columns that together name a cell, or none to number the rows.", ()
    )
    score_column: str | None = _choice("score_column", "Each cell's phenotype score, or none.")
    truth_column: str | None = _choice("truth_column", "Each cell's true guide where it is known, or none.")
    guide_column: str | None = _choice("guide_column", "The column of the count files that names the guide.")
    count_column: str | None = _choice(
        "count_column", "The column with the counts: reads, their fractions, or copies."
    )
    gene_column: str | None = _choice("gene_column", "The column of the library that names a guide's gene.")
    cell_plates: tuple[str, ...] = _choice("cell_plates", "The plate of each cell file, in order.", ())
    count_plates: tuple[str, ...] = _choice("count_plates", "The plate of each count file, in order.", ())


@dataclass(frozen=True, kw_only=True)
class GeneChoices(FeatureChoices):
    gene_column: str | None = _choice("gene_column", "The column that names the gene or protein.")
    join_column: str | None = _choice("join_column", "The column that names the gene in a joined table.")
    join_sheet: str | None = _choice("join_sheet", "The sheet to read of a joined workbook.")
    coordinate_columns: tuple[str, ...] = _choice(
        "coordinate_columns", "The two columns of the table's own map, or none.", ()
    )
    cluster_column: str | None = _choice("cluster_column", "The table's own clusters, or none.")
    repeated_genes: str = _choice(
        "repeated_genes",
        "What to do when a gene has several rows.",
        "refuse",
        choices={"refuse": "Stop and tell me", "first": "Keep its first row"},
    )


@dataclass(frozen=True, kw_only=True)
class RepertoireChoices(FileChoices):
    sequence_column: str | None = _choice("sequence_column", "The column with the CDR3 sequence.")
    count_column: str | None = _choice("count_column", "How often each sequence was seen, or none.")
    sample_column: str | None = _choice("sample_column", "Splits a file into samples, or none.")
    chain: str | None = _choice(
        "chain",
        "The chain to score, where a file says which is which.",
        choices={**{chain: chain for chain in CHAINS}, ALL_CHAINS: "All chains together"},
    )
    alphabet: str | None = _choice(
        "alphabet",
        "Which sequences to score, where the files have both.",
        choices={"aa": "Amino acids", "nt": "Nucleotides"},
    )
    productive_only: bool = _choice(
        "productive_only", "Also set aside the rows that the file marks as not productive.", False
    )
