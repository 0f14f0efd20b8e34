"""Small files in the layouts that Screenroom reads."""

import sqlite3
from contextlib import closing

import numpy as np
import pandas as pd

BETA = ["CASSLEPSGGTDTQYF", "CASSDTSGGTDTQYF", "CASSLAPGATNEKLFF", "CASSQETQYF"]
ALPHA = ["CAVRDGNKLVF", "CAASYFGNEKLTF", "CALRDYYGNNRLAF"]


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(content, pd.DataFrame):
        content = content.to_csv(index=False, sep="\t" if path.suffix == ".tsv" else ",")
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def write_database(path, **tables):
    path.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(path)) as database:
        database.execute("PRAGMA journal_mode = WAL")
        for name, table in tables.items():
            table.to_sql(name, database, index=False)
    return path


def write_anndata(path, data):
    """AnnData 0.12 cannot write pandas' Arrow-backed text."""
    for frame in (data.obs, data.var):
        frame.index = frame.index.astype(object)
        for name in frame.select_dtypes("str"):
            frame[name] = frame[name].astype("category")
        for name, column in frame.select_dtypes("category").items():
            frame[name] = column.cat.rename_categories(
                pd.Index(
                    column.cat.categories.to_numpy(), object if column.cat.categories.dtype == "str" else None
                )
            )
    with pd.option_context("future.infer_string", False):
        data.write_h5ad(path)
    return path


def cell_table(plate="plate1"):
    """Two cells in each of the wells A01, A02 and B01."""
    return pd.DataFrame(
        {
            "plateID": plate,
            "rowID": ["r1", "r1", "r1", "r1", "r2", "r2"],
            "columnID": ["c1", "c1", "c2", "c2", "c1", "c1"],
            "fieldID": "f1",
            "object_label": [1, 2, 1, 2, 1, 2],
            "cell_area": [1200.5, 980.25, 1500.0, 1111.75, 870.5, 1320.0],
            "cell_solidity": [0.5, -0.25, 0.75, np.nan, 0.125, 1.0],
            "pred": [0.1, 0.9, 0.2, 0.8, 0.3, 0.7],
        }
    )


def count_table():
    return pd.DataFrame(
        {
            "rowID": ["r1", "r1", "r1", "r2", "r2"],
            "columnID": ["c1", "c1", "c2", "c1", "c1"],
            "grna_name": [
                f"TGGT1_{name}" for name in ("000000_1", "239740_3", "239740_3", "000000_1", "269885B_2")
            ],
            "count": [1541, 50, 12345, 7, 930],
        }
    )


def gene_table(genes=30, features=12):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        {
            "Accession": [f"P{number:05d}" for number in range(genes)],
            "Description": [f"β-protein {number}, putative" for number in range(genes)],
            "markers": np.resize(["Nucléole", "Cytosol", "unknown"], genes),
        }
    )
    values = pd.DataFrame(rng.normal(size=(genes, features)).round(4)).add_prefix("fraction")
    return pd.concat([table, values], axis=1)


def varied(sequences, number):
    """Sequences with the ends of these, and random middles."""
    rng = np.random.default_rng(len(sequences))
    middles = ["".join(rng.choice(list("ADEGLNPQRSTVY"), 4)) for _ in range(number)]
    return [
        each[:3] + middle + each[-5:]
        for each, middle in zip(np.resize(sequences, number), middles, strict=True)
    ]
