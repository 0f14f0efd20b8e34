"""UMAP with no compiled code, and on a busy machine: python benchmarks/umap_waits.py [GENE_TABLE]"""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator

import numpy as np
from commands import SCREENROOM

from screenroom.core.numerics.embedding import umap_layout


def discover(table: str, folder: str) -> float:
    started = time.perf_counter()
    command = [*SCREENROOM, "discover", table, "--out", f"{folder}/out"]
    subprocess.run(command, check=True, capture_output=True, env=os.environ | {"NUMBA_CACHE_DIR": folder})
    return time.perf_counter() - started


def fit(points: np.ndarray) -> float:
    started = time.perf_counter()
    umap_layout(points)
    return time.perf_counter() - started


def measure(table: str = "--example") -> Iterator[tuple[str, str]]:
    with tempfile.TemporaryDirectory() as folder:
        yield (
            "First `discover`",
            f"{discover(table, folder):.1f} s cold, {discover(table, folder):.1f} s later",
        )
    rng = np.random.default_rng(0)
    points = rng.normal(size=(40, 20))[rng.integers(40, size=5000)] + rng.normal(size=(5000, 20))
    alone = min(fit(points), fit(points))
    busy = [subprocess.Popen([sys.executable, "-c", "while True: pass"]) for _ in range(2)]
    try:
        beside = np.median([fit(points) for _ in range(3)])
    finally:
        for process in busy:
            process.kill()
    yield "A UMAP of 5,000 points", f"{alone:.1f} s alone, {beside:.1f} s beside two busy processes"


if __name__ == "__main__":
    for work, figure in measure(*sys.argv[1:2]):
        print(f"{work}: {figure}", flush=True)
