"""Opens a file as a `Table`, whatever its format."""

import csv
import functools
import io
import operator
import sqlite3
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa

from screenroom.core import limits
from screenroom.core.errors import InputError
from screenroom.core.readers.account import Account, some
from screenroom.core.readers.choices import FileChoices, ask
from screenroom.core.readers.tables.anndata import AnnDataTable
from screenroom.core.readers.tables.delimited import DelimitedTable
from screenroom.core.readers.tables.headers import Row
from screenroom.core.readers.tables.names import distinct, find, named
from screenroom.core.readers.tables.sources import Paths, as_paths, kind_of, names_of, refusing_damage
from screenroom.core.readers.tables.table import BATCH_VALUES, HEAD_ROWS, Table

Choices = TypeVar("Choices", bound=FileChoices)


def open_table(
    path: Path,
    name: str,
    choices: FileChoices,
    account: Account,
    is_data: Callable[[Row], bool] | None = None,
) -> Table:
    kind = kind_of(path, name)
    if kind in ("text", "workbook"):
        return (DelimitedTable if kind == "text" else SheetTable)(path, name, choices, account, is_data)
    table = {"parquet": ParquetTable, "database": DatabaseTable, "anndata": AnnDataTable}[kind](
        path, name, choices, account
    )
    limits.check_limit(len(table.columns), limits.COLUMNS, "columns", name)
    if not table.columns:
        raise InputError(f"{name} is empty.")
    return table


def open_tables(given: Paths, choices: FileChoices, account: Account, sheets: str = "") -> list[Table]:
    """`sheets` are the usual sheet names of a role other than the main one."""
    paths = as_paths(given)
    return [
        open_table(path, name, beside_main(path, choices, sheets) if sheets else choices, account)
        for path, name in zip(paths, names_of(paths), strict=True)
    ]


def beside_main(path: Path, choices: Choices, sheets: str = "") -> Choices:
    """The choices for a file that is not the main table, whose header row and sheet they give."""
    found = sheets_of(path)
    return replace(choices, header_row=None, sheet=find(found, sheets) or named(found, choices.sheet or ""))


def sheets_of(path: Path) -> list[str]:
    """A workbook's sheets or a database's tables."""
    kind = kind_of(path, path.name)
    if kind == "workbook":
        with _workbook(path, path.name) as book:
            return list(book.sheet_names)
    if kind == "database":
        with _database(path, path.name) as database:
            listed = "SELECT name FROM sqlite_master WHERE type = 'table' AND sql NOT LIKE 'CREATE VIRTUAL%'"
            return [name for (name,) in database.execute(listed) if not name.startswith("sqlite_")]
    return []


def _chosen_sheet(sheets: list[str], chosen: str | None, name: str) -> str | None:
    if len(sheets) == 1:
        return sheets[0]
    if chosen and not named(sheets, chosen):
        raise InputError(f"{name} has no {ask('sheet')} called “{chosen}”. It has: {some(sheets, 8)}")
    return named(sheets, chosen) if chosen else None


@contextmanager
def _workbook(path: Path, name: str) -> Iterator[Any]:
    from python_calamine import CalamineError, CalamineWorkbook, PasswordError

    with refusing_damage(name, CalamineError), open(path, "rb") as file:
        try:
            yield CalamineWorkbook.from_filelike(file)
        except PasswordError:
            raise InputError(f"{name} has a password. Save a copy without one.") from None


class SheetTable(DelimitedTable):
    """A sheet, respelled as tab-separated text so that its titles and headers are found in the same way."""

    separator = "\t"

    def blocks(self, size: int | None) -> Iterator[tuple[bytes, float]]:
        if not hasattr(self, "text"):
            self.text = self._sheet_as_text()
        yield self.text, 1.0

    def _sheet_as_text(self) -> bytes:
        with _workbook(self.path, self.name) as book:
            sheets = list(book.sheet_names)
            chosen = _chosen_sheet(sheets, self.choices.sheet, self.name)
            sheet = max(
                (
                    book.get_sheet_by_name(each, load_merged_cells=False)
                    for each in ([chosen] if chosen else sheets)
                ),
                key=lambda each: each.height * each.width,
            )
            rows = sheet.to_python(skip_empty_area=False)
        self.account.choose("sheet", sheet.name)
        if not chosen:
            self.account.note(f"{self.name}: read “{sheet.name}”, the largest of its {len(sheets)} sheets.")
        if any(isinstance(v, float) and v % 1 for row in rows[:200] for v in row):
            self.decimal = "."
        text = io.StringIO()
        csv.writer(text, delimiter="\t").writerows(
            [int(value) if isinstance(value, float) and value.is_integer() else value for value in row]
            for row in rows
        )
        return text.getvalue().encode()


class ParquetTable(Table):
    def __init__(self, path: Path, name: str, choices: FileChoices, account: Account) -> None:
        super().__init__(path, name, choices, account)
        with self._opened() as file:
            self.rows = file.metadata.num_rows
            schema = file.schema_arrow
            kept = [each.name for each in schema if "binary" not in str(each.type)]
            limits.check_limit(len(kept), limits.COLUMNS, "columns", name)
            if len(set(kept)) < len(kept):
                raise InputError(f"{name} has two columns of the same name. Rename one.")
            self.columns = distinct("index" if each == "__index_level_0__" else each.strip() for each in kept)
            self.stored_as = dict(zip(self.columns, kept, strict=True))
            first = next(file.iter_batches(HEAD_ROWS, columns=kept), None)
        head = pa.table(first) if first else schema.empty_table()
        self.head = head.select(kept).rename_columns(self.columns)

    @contextmanager
    def _opened(self) -> Iterator[Any]:
        from pyarrow.parquet import ParquetFile

        with refusing_damage(self.name, pa.ArrowException), open(self.path, "rb") as file:
            yield ParquetFile(file, pre_buffer=False, buffer_size=65536)

    def stored(self, columns: Sequence[str], numeric: Collection[str]) -> Iterator[tuple[pa.Table, float]]:
        wanted, done = [self.stored_as[name] for name in columns], 0
        with self._opened() as file:
            for batch in file.iter_batches(max(2 * BATCH_VALUES // len(wanted), 1), columns=wanted):
                done += len(batch)
                yield pa.table(batch).select(wanted), done / self.rows


@contextmanager
def _database(path: Path, name: str) -> Iterator[sqlite3.Connection]:
    # Opened merely read-only, SQLite still leaves side files by a database that keeps a write-ahead log.
    in_use = any(path.with_name(path.name + ending).exists() for ending in ("-wal", "-journal"))
    address = f"{path.resolve().as_uri()}?mode=ro{'' if in_use else '&immutable=1'}"
    with refusing_damage(name, sqlite3.Error), closing(sqlite3.connect(address, uri=True)) as database:
        database.execute("PRAGMA trusted_schema = OFF")
        yield database


def _sql(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


class DatabaseTable(Table):
    """One table of an SQLite database: by default, that of the cells."""

    def __init__(
        self, path: Path, name: str, choices: FileChoices, account: Account, table: str = ""
    ) -> None:
        super().__init__(path, name, choices, account)
        self.tables = sheets_of(path)
        self.table = table or _chosen_sheet(self.tables, choices.sheet, name) or self._table_of_cells()
        if table:
            self.name = f"{name} ({table})"
        else:
            account.choose("sheet", self.table)
        with _database(path, name) as database:
            first = database.execute(f"SELECT * FROM {_sql(self.table)} LIMIT {HEAD_ROWS}")
            self.columns = [each[0] for each in first.description]
            self.head = _from_rows(first.fetchall(), self.columns)
            # Counting would read the whole table. Plain `rowid` would be spaCR's column rowID.
            try:
                (last,) = database.execute(f"SELECT max(_rowid_) FROM {_sql(self.table)}").fetchone()
            except sqlite3.OperationalError:
                last = None
        fits = path.stat().st_size // max(len(self.columns), 1)
        self.rows = min(last or fits, fits) if len(self.head) == HEAD_ROWS else len(self.head)

    def _table_of_cells(self) -> str:
        per_object = (each for each in self.tables if each.casefold().endswith(("per_object", "per_cells")))
        found = find(self.tables, "cell cells nucleus nuclei pathogen png_list") or next(per_object, None)
        if not found:
            raise InputError(
                f"{self.name} has no table of cells. Choose one of its tables as the {ask('sheet')}: "
                f"{some(self.tables, 8) or 'it has none.'}"
            )
        return found

    def stored(self, columns: Sequence[str], numeric: Collection[str]) -> Iterator[tuple[pa.Table, float]]:
        numbers = [name for name in columns if name in numeric]
        others = [name for name in columns if name not in numeric]
        done = 0
        with _database(self.path, self.name) as database:
            found = database.execute(
                f"SELECT {','.join(map(_sql, numbers + others))} FROM {_sql(self.table)}"
            )
            while rows := found.fetchmany(max(BATCH_VALUES // 4 // len(columns), 1)):
                text = _from_rows([row[len(numbers) :] for row in rows], others)
                values = _numbers_from_rows([row[: len(numbers)] for row in rows], numbers)
                batch = pa.table([*values.columns, *text.columns], names=numbers + others)
                done += len(rows)
                yield batch.select(columns), min(done / max(self.rows, 1), 1)


def _numbers_from_rows(rows: list[tuple[Any, ...]], columns: list[str]) -> pa.Table:
    try:
        flat = pa.array(functools.reduce(operator.iadd, rows, []), pa.float64())
    except pa.ArrowException:
        return _from_rows(rows, columns)
    values = np.asfortranarray(flat.to_numpy(zero_copy_only=False).reshape(len(rows), len(columns)))
    return pa.table([pa.array(column, from_pandas=True) for column in values.T], names=columns)


def _from_rows(rows: list[tuple[Any, ...]], columns: list[str]) -> pa.Table:
    def column(values: tuple[Any, ...]) -> pa.Array:
        try:
            found = pa.array(values)
        except pa.ArrowException:  # SQLite lets a column mix numbers and text
            return pa.array([None if value is None else str(value) for value in values], pa.string())
        return pa.nulls(len(values), pa.float64()) if found.type in (pa.null(), pa.binary()) else found

    by_column = zip(*rows, strict=True) if rows else [()] * len(columns)
    return pa.table([column(values) for values in by_column], names=columns)
