"""An AnnData .h5ad file as one table: `obs`, then a column for each variable of `X`."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from screenroom.core import limits
from screenroom.core.errors import InputError
from screenroom.core.readers.account import Account
from screenroom.core.readers.choices import FileChoices
from screenroom.core.readers.tables.names import distinct
from screenroom.core.readers.tables.sources import refusing_damage
from screenroom.core.readers.tables.table import BATCH_VALUES, HEAD_ROWS, Table


class AnnDataTable(Table):
    def __init__(self, path: Path, name: str, choices: FileChoices, account: Account) -> None:
        super().__init__(path, name, choices, account)
        with self._opened() as file:
            obs, var = file["obs"], file["var"]
            index = obs.attrs["_index"]
            self.rows = _length(obs[index])
            limits.check_limit(_length(var[var.attrs["_index"]]), limits.COLUMNS, "columns", name)
            annotations = [index, *(each for each in obs.attrs["column-order"] if each != index)]
            variables = _column(var, var.attrs["_index"], slice(None)).to_pylist() if "X" in file else []
            self.columns = distinct(["index" if index == "_index" else index, *annotations[1:], *variables])
            self.annotations = dict(zip(self.columns, annotations, strict=False))
            self.variables = {each: place for place, each in enumerate(self.columns[len(annotations) :])}
            self.head = self._rows(file, self.columns, slice(0, min(HEAD_ROWS, self.rows)))

    @contextmanager
    def _opened(self) -> Iterator[Any]:
        try:
            import h5py
        except ImportError:
            raise InputError(f"{self.name} needs the anndata extra: uv sync --extra anndata") from None
        errors = (KeyError, ValueError, TypeError, IndexError)
        with refusing_damage(self.name, *errors), h5py.File(self.path, "r", locking=False) as file:

            def elsewhere(name: str, link: Any) -> bool | None:
                if not isinstance(link, h5py.HardLink):
                    return isinstance(link, h5py.ExternalLink) or None
                item = file[name]
                return (isinstance(item, h5py.Dataset) and bool(item.external or item.is_virtual)) or None

            if file.visititems_links(elsewhere):
                raise InputError(f"{self.name} points to data in other files. Save it as one .h5ad file.")
            if not isinstance(file.get("obs"), h5py.Group) or "var" not in file:
                raise InputError(f"{self.name} is an HDF5 file, but not one saved by AnnData 0.7 or later.")
            yield file

    def stored(self, columns: Sequence[str], numeric: Collection[str]) -> Iterator[tuple[pa.Table, float]]:
        step = max(2 * BATCH_VALUES // len(self.columns), 1)
        with self._opened() as file:
            for start in range(0, self.rows, step):
                stop = min(start + step, self.rows)
                yield self._rows(file, columns, slice(start, stop)), stop / self.rows

    def _rows(self, file: Any, columns: Sequence[str], rows: slice) -> pa.Table:
        if any(name in self.variables for name in columns):
            values = np.asfortranarray(self._matrix(file["X"], rows))
        return pa.table(
            {
                name: pa.array(values[:, self.variables[name]], from_pandas=True)
                if name in self.variables
                else _column(file["obs"], self.annotations[name], rows)
                for name in columns
            }
        )

    def _matrix(self, stored: Any, rows: slice) -> np.ndarray:
        if hasattr(stored, "shape"):
            return np.asarray(stored[rows])
        from scipy import sparse

        if stored.attrs["encoding-type"] == "csr_matrix":
            ends = stored["indptr"][rows.start : rows.stop + 1]
            span = slice(ends[0], ends[-1])
            parts = stored["data"][span], stored["indices"][span], ends - ends[0]
            matrix = sparse.csr_array(parts, shape=(len(ends) - 1, len(self.variables)))
            matrix.check_format()
            return np.asarray(matrix.toarray())
        if not hasattr(self, "by_row"):
            self.check_memory(24 * len(stored["data"]))
            parts = stored["data"][:], stored["indices"][:], stored["indptr"][:]
            matrix = sparse.csc_array(parts, shape=(self.rows, len(self.variables)))
            matrix.check_format()
            self.by_row = matrix.tocsr()
        return np.asarray(self.by_row[rows].toarray())


def _length(stored: Any) -> int:
    return len(stored if hasattr(stored, "shape") else stored["values" if "values" in stored else "codes"])


def _column(frame: Any, name: str, rows: slice) -> pa.Array:
    stored = frame[name]
    if hasattr(stored, "shape") and "categories" not in stored.attrs:
        return _values(stored, rows)
    if hasattr(stored, "shape"):  # AnnData 0.7 kept the categories apart
        codes, categories = stored[rows], _column(frame["__categories"], name, slice(None))
    elif "codes" in stored:
        codes, categories = stored["codes"][rows], _column(stored, "categories", slice(None))
    else:
        return _values(stored["values"], rows, stored["mask"][rows])
    return categories.take(pa.array(codes, mask=codes < 0))


def _values(stored: Any, rows: slice, gaps: np.ndarray | None = None) -> pa.Array:
    if stored.dtype.kind in "OS":
        return pa.array(stored.asstr()[rows], pa.large_string(), mask=gaps)
    return pa.array(stored[rows], mask=gaps)
