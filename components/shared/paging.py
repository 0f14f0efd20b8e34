"""Filtering and sorting of a whole table on the server, as AG Grid's models describe them."""

import operator
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

_COMPARISONS = {
    "equals": operator.eq,
    "notEqual": operator.ne,
    "lessThan": operator.lt,
    "lessThanOrEqual": operator.le,
    "greaterThan": operator.gt,
    "greaterThanOrEqual": operator.ge,
}


def row_order(
    table: pd.DataFrame, filters: Mapping[str, Any], sorts: Sequence[Mapping[str, Any]]
) -> np.ndarray:
    """Positions of the rows that pass, in order. The grid names a column by its position."""
    keep = np.ones(len(table), bool)
    for position, condition in filters.items():
        keep &= _passes(table.iloc[:, int(position)], condition)
    rows = np.flatnonzero(keep)
    for sort in reversed(sorts):
        column = _sortable(table.iloc[rows, int(sort["colId"])].reset_index(drop=True))
        rows = rows[column.sort_values(ascending=sort["sort"] == "asc", kind="stable").index]
    return rows


def as_text(value: Any) -> str:
    """A cell that is not a number, as the table shows it."""
    if isinstance(value, list | tuple | np.ndarray):
        return ", ".join(map(str, value))
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    return "" if pd.isna(value) else str(value)


def is_number(column: pd.Series) -> bool:
    return pd.api.types.is_numeric_dtype(column) and not pd.api.types.is_bool_dtype(column)


def _sortable(column: pd.Series) -> pd.Series:
    if isinstance(column.dtype, pd.CategoricalDtype) and not column.cat.ordered:
        return column.cat.reorder_categories(sorted(column.cat.categories, key=str))
    return column.map(as_text) if column.dtype == object else column


def _passes(column: pd.Series, condition: Mapping[str, Any]) -> np.ndarray:
    if "conditions" in condition:
        combine = np.all if condition["operator"] == "AND" else np.any
        return combine([_passes(column, each) for each in condition["conditions"]], axis=0)
    test, wanted = condition["type"], condition.get("filter")
    if test in ("notBlank", "notContains"):
        return ~_passes(column, {**condition, "type": test[3:].lower()})
    if is_number(column):
        values = column.to_numpy(float, na_value=np.nan)
        if test == "blank":
            return np.isnan(values)
        if test == "inRange":
            return (values >= wanted) & (values <= condition["filterTo"])
        return _COMPARISONS[test](values, condition["filter"]) & ~np.isnan(values)
    if isinstance(column.dtype, pd.CategoricalDtype) or column.dtype == bool:
        codes, distinct = pd.factorize(column, use_na_sentinel=False)
        return _passes(pd.Series([as_text(each) for each in distinct], dtype=str), condition)[codes]
    text = column.fillna("") if isinstance(column.dtype, pd.StringDtype) else column.map(as_text).astype(str)
    text, wanted = text.str.lower(), str(wanted or "").lower()
    if test == "contains":
        return text.str.contains(wanted, regex=False).to_numpy(bool)
    if test in ("startsWith", "endsWith"):
        return getattr(text.str, test.lower())(wanted).to_numpy(bool)
    return _COMPARISONS["equals" if test == "blank" else test](text, wanted).to_numpy(bool)
