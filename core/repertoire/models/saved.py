"""A reference as a file: a Parquet table with AIRR column names, which opens like any other repertoire.

It holds sequences and the model's settings, not its tables, so that every release can read it; the tables
take a fraction of a second to count.
"""

import json
from dataclasses import asdict, dataclass
from typing import Self

import numpy as np
import pyarrow as pa

from screenroom.core.errors import InputError
from screenroom.core.readers.repertoires.vendors import SAVED_MODEL_KEY

FORMAT = 2
COLUMNS = {  # alphabet, and whether the conserved ends are there
    ("amino acids", True): "junction_aa",
    ("amino acids", False): "cdr3_aa",
    ("nucleotides", True): "junction",
    ("nucleotides", False): "cdr3",
}
DAMAGED = "This file is not a reference saved by Screenroom, or it is damaged."


@dataclass(frozen=True)
class SavedModel:
    """The table's metadata. Format 1 lacks the last two."""

    alphabet: str
    smoothing: float
    weighted: bool = True  # whether the model counts abundances, or each row once
    chain: str = ""
    conserved_ends: bool = True
    seed: int = 0
    holds_out: bool = False  # whether a query that is in the reference was first taken out of it

    @classmethod
    def from_bytes(cls, metadata: bytes) -> Self:
        try:
            facts = json.loads(metadata)
            if facts.pop("format") <= FORMAT:
                return cls(
                    **facts | {"smoothing": float(facts["smoothing"]), "seed": abs(int(facts.get("seed", 0)))}
                )
        except (AttributeError, KeyError, TypeError, ValueError):
            raise InputError(DAMAGED) from None
        raise InputError("A newer Screenroom saved this reference: update to open it.")


@dataclass(frozen=True)
class SavedReference:
    sequences: pa.Array
    counts: np.ndarray | None
    model: SavedModel

    def to_bytes(self) -> bytes:
        import pyarrow.parquet as pq

        columns = {COLUMNS[self.model.alphabet, self.model.conserved_ends]: self.sequences}
        if self.counts is not None:
            columns["duplicate_count"] = self.counts
        if self.model.chain:
            columns["locus"] = pa.repeat(self.model.chain, len(self.sequences))
        file = pa.BufferOutputStream()
        table = pa.table(
            columns, metadata={SAVED_MODEL_KEY: json.dumps({"format": FORMAT} | asdict(self.model))}
        )
        pq.write_table(table, file, compression="zstd")
        return file.getvalue().to_pybytes()

    @classmethod
    def from_bytes(cls, contents: bytes) -> Self:
        import pyarrow.parquet as pq

        try:
            table = pq.ParquetFile(pa.BufferReader(contents)).read()
            model = SavedModel.from_bytes(table.schema.metadata[SAVED_MODEL_KEY])
            counts = table["duplicate_count"].to_numpy() if "duplicate_count" in table.column_names else None
            return cls(table[COLUMNS[model.alphabet, model.conserved_ends]], counts, model)
        except (pa.ArrowException, OSError, KeyError, TypeError):
            raise InputError(DAMAGED) from None
