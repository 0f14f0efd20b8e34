"""A reference as a file: a Parquet table with AIRR column names, which opens like any other repertoire.

It holds sequences, not a model's tables, so that every release can read it; the tables take a fraction of
a second to count.
"""

import json
from dataclasses import dataclass
from typing import Self

import numpy as np
import pyarrow as pa

from screenroom.core.errors import InputError

FORMAT = 1
KEY = b"screenroom"
COLUMNS = {  # alphabet, and whether the conserved ends are there
    ("amino acids", True): "junction_aa",
    ("amino acids", False): "cdr3_aa",
    ("nucleotides", True): "junction",
    ("nucleotides", False): "cdr3",
}


@dataclass(frozen=True)
class SavedReference:
    sequences: pa.Array
    counts: np.ndarray | None
    alphabet: str
    smoothing: float
    weighted: bool = True  # whether the model counts abundances, or each row once
    chain: str = ""
    conserved_ends: bool = True

    def to_bytes(self) -> bytes:
        import pyarrow.parquet as pq

        columns = {COLUMNS[self.alphabet, self.conserved_ends]: self.sequences}
        if self.counts is not None:
            columns["duplicate_count"] = self.counts
        if self.chain:
            columns["locus"] = pa.repeat(self.chain, len(self.sequences))
        facts = {name: value for name, value in vars(self).items() if name not in ("sequences", "counts")}
        file = pa.BufferOutputStream()
        table = pa.table(columns, metadata={KEY: json.dumps({"format": FORMAT} | facts)})
        pq.write_table(table, file, compression="zstd")
        return file.getvalue().to_pybytes()

    @classmethod
    def from_bytes(cls, contents: bytes) -> Self:
        import pyarrow.parquet as pq

        try:
            table = pq.ParquetFile(pa.BufferReader(contents)).read()
            facts = json.loads(table.schema.metadata[KEY])
            if facts.pop("format") <= FORMAT:
                counts = (
                    table["duplicate_count"].to_numpy() if "duplicate_count" in table.column_names else None
                )
                return cls(table[COLUMNS[facts["alphabet"], facts["conserved_ends"]]], counts, **facts)
        except (pa.ArrowException, OSError, KeyError, TypeError, ValueError):
            raise InputError("This file is not a reference saved by Screenroom, or it is damaged.") from None
        raise InputError("A newer Screenroom saved this reference: update to open it.")
