"""A table in any file format, read a batch at a time as trimmed text and as numbers."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from screenroom.core import limits
from screenroom.core.engine.progress import progress
from screenroom.core.errors import InputError
from screenroom.core.readers.account import Account, counted, shortened, some
from screenroom.core.readers.choices import FileChoices, ask
from screenroom.core.readers.tables.values import (
    Text,
    as_series,
    decimal_mark,
    holds_numbers,
    only_digits,
    tidy_text,
    to_numbers,
    without_gaps,
)

HEAD_ROWS = 1000
BATCH_VALUES = 2_000_000


class Table(ABC):
    """Subclasses set `columns`, `head` and `rows` cheaply, so that a file is judged before it is read."""

    columns: list[str]
    head: pa.Table  # the first rows, as the format stores them
    rows: int  # exact where the format knows it, and otherwise an estimate
    has_header = True
    separator = ""

    def __init__(self, path: Path, name: str, choices: FileChoices, account: Account) -> None:
        self.path, self.name, self.choices, self.account = path, name, choices, account
        self.strays: Counter[str] = Counter()  # column of numbers: values of other text found in it
        self.stray_example = ""

    @abstractmethod
    def stored(self, columns: Sequence[str], numeric: Collection[str]) -> Iterator[tuple[pa.Table, float]]:
        """Batches of these columns, in any types, each with the part of the table that has been read."""

    def batches(self, columns: Sequence[str], numeric: Collection[str] = ()) -> Iterator[pa.Table]:
        """Batches in which `numeric` columns are floats with null gaps, and the rest text with "" gaps."""
        numeric, rows = set(numeric), 0
        self.strays, self.stray_example = Counter(), ""
        limits.check_limit(self.rows, limits.ROWS, "rows", self.name)
        progress(f"Reading {self.name}", 0)
        for batch, done in self.stored(columns, numeric):
            converted = []
            for name, column in zip(columns, batch.columns, strict=True):
                if name not in numeric:
                    column = _as_text(column)
                elif _is_number(column.type):
                    column = column if column.type == pa.float64() else column.cast(pa.float64(), safe=False)
                else:
                    column = self.numbers_or_gaps(_as_text(column), name)
                converted.append(column)
            batch = _without_empty_rows(pa.table(converted, names=list(columns)))
            rows += len(batch)
            limits.check_limit(rows, limits.ROWS, "rows", self.name)
            progress(f"Reading {self.name}", done)
            yield batch
        if not rows:
            raise InputError(f"{self.name} has column names but no rows.")

    def read(self, columns: Sequence[str] | None = None, numeric: Collection[str] = ()) -> pa.Table:
        columns = list(dict.fromkeys(self.columns if columns is None else columns))
        self.check_memory(self.bytes_for(columns))
        return pa.concat_tables(self.batches(columns, numeric))

    def bytes_for(self, columns: Sequence[str]) -> float:
        per_row = sum(self.head[name].nbytes for name in columns) / max(len(self.head), 1)
        return self.rows * (per_row + 4 * len(columns))

    def check_memory(self, needed: float) -> None:
        limits.check_limit(self.rows, limits.ROWS, "rows", self.name)
        limits.check_memory(1.3 * needed, f"Reading {self.name}")

    def first(self, column: str) -> Text:
        """A column's first rows, as text."""
        return _as_text(self.head[column])

    def head_as_text(self) -> pa.Table:
        return pa.table({column: self.first(column) for column in self.columns})

    @cached_property
    def numeric(self) -> list[str]:
        """The columns whose first rows are numbers, or empty."""
        return [
            name
            for name, column in zip(self.columns, self.head.columns, strict=True)
            if _is_number(column.type) or holds_numbers(_as_text(column), self.decimal or ".")
        ]

    @cached_property
    def decimal(self) -> str | None:
        """The decimal mark that the first rows prove, or else the user's, or None."""
        head = self.head[: max(20_000 // max(len(self.columns), 1), 20)]
        text = (column for column in head.columns if not _is_number(column.type))
        proven = decimal_mark(value for column in text for value in _as_text(column).to_pylist())
        return proven or {"point": ".", "comma": ","}.get(self.choices.decimal or "")

    def numbers(self, text: Text, column: str, *, whole: bool = False) -> tuple[Text, Text]:
        """`to_numbers` with this file's decimal mark. `whole` says that 1,234 would be a count."""
        if only_digits(text):
            return text.cast(pa.int64()).cast(pa.float64()), text[:0]
        return to_numbers(
            text,
            self.decimal or self._decimal_of(text, column, whole),
        )

    def _decimal_of(self, text: Text, column: str, whole: bool) -> str:
        marked = text.filter(pc.match_substring_regex(text, r"^[-+−]?[\d.,]*[.,]\d+$"))[:5000].to_pylist()
        if proven := decimal_mark(marked) if marked else ".":
            return proven
        with_comma = [value for value in marked if "," in value]
        if whole:
            return "." if with_comma or self.separator == "," else ","
        if with_comma and self.separator != ",":
            raise InputError(
                f"{self.name}: {with_comma[0]} in column {column} could have a decimal comma or a thousands "
                f"separator. Say which with {ask('decimal')}: comma or point."
            )
        return "."

    def counts(self, text: Text, column: str) -> np.ndarray:
        """A column of counts, with NaN gaps. Anything else in it is refused."""
        numbers, others = self.numbers(text, column, whole=True)
        counts = numbers.to_numpy(zero_copy_only=False)
        if len(others):
            row, problem = pc.index(text, others[0]).as_py(), "is not a number"
        elif (wrong := np.flatnonzero((counts < 0) | np.isinf(counts))).size:
            row, problem = int(wrong[0]), "is negative" if counts[wrong[0]] < 0 else "is infinite"
        else:
            return counts
        raise InputError(
            f"{self.name}: the count “{shortened(text[row].as_py())}” in column {column}, "
            f"data row {row + 1:,}, {problem}."
        )

    def numbers_or_gaps(self, text: Text, column: str) -> Text:
        """Numbers, with a gap at any other text, which `report_strays` then tells of."""
        numbers, others = self.numbers(text, column)
        if len(others):
            self.strays[column] += len(others)
            self.stray_example = self.stray_example or others[0].as_py()
        return numbers

    def report_strays(self) -> None:
        if self.strays:
            self.account.warn(
                f"{self.name}: text among the numbers of {some(self.strays)} was read as a gap "
                f"({counted(self.strays.total(), 'value')}, such as “{shortened(self.stray_example)}”)."
            )

    def missing(self, what: str, choice: str, hint: str = "") -> InputError:
        return InputError(
            f"{self.name} has no column of {what}{hint} among its columns ({some(self.columns, 8)}). "
            f"Check that it is the right file, or choose the {ask(choice)}."
        )


def as_frame(table: pa.Table) -> pd.DataFrame:
    """Text columns get NaN at their gaps."""
    columns = (each if _is_number(each.type) else without_gaps(each) for each in table.columns)
    return pd.DataFrame(
        dict(zip(table.column_names, map(as_series, columns), strict=True)),
        index=pd.RangeIndex(len(table)),
        copy=False,
    )


def _is_number(kind: pa.DataType) -> bool:
    return bool(pa.types.is_floating(kind) or pa.types.is_integer(kind) or pa.types.is_decimal(kind))


def _as_text(column: Text) -> Text:
    if pa.types.is_floating(column.type):
        column = pc.if_else(pc.is_nan(column), None, column)
    if pa.types.is_nested(column.type):
        listed = (";".join(map(str, each)) if each is not None else None for each in column.to_pylist())
        column = pa.chunked_array([pa.array(listed, pa.large_string())])
    column = column.cast(pa.large_string())
    return tidy_text(pc.fill_null(column, "") if column.null_count else column)


def _without_empty_rows(batch: pa.Table) -> pa.Table:
    empty = None
    for column in batch.columns:
        gaps = column.is_null() if _is_number(column.type) else pc.equal(column, "")
        empty = gaps if empty is None else pc.and_(empty, gaps)
        if not pc.any(empty).as_py():
            return batch
    return batch if empty is None else batch.filter(pc.invert(empty))
