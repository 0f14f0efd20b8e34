"""Time `assign` beside spaCR's sudoku: python benchmarks/guides.py"""

import importlib.util
import sys
import time
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np
from inputs import screen_of

from screenroom.core.guides import assign, sudoku
from screenroom.core.readers.data import Screen

PEER = Path(__file__).parent / ".peers" / "spacr" / "sudoku.py"
INSTALL = "uv pip install --no-deps --target benchmarks/.peers spacr==1.5.1.5"


def load_peer() -> ModuleType:
    """By path, as importing the package would import all of spaCR's dependencies."""
    spec = importlib.util.spec_from_file_location("spacr_sudoku", PEER)
    if not PEER.exists() or not spec or not spec.loader:
        raise SystemExit(f"spaCR is not installed: {INSTALL}")
    sys.modules[spec.name] = module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def arguments(screen: Screen) -> tuple[np.ndarray, np.ndarray, list[str], dict[str, dict[str, float]]]:
    """Features, scores, wells and fractions. Gaps are filled, as the peer would make outliers of them."""
    features = screen.features
    rows, columns = np.nonzero(np.isnan(features))
    features[rows, columns] = np.nanmedian(features[:5000], axis=0)[columns]
    shares = screen.reads["count"] / screen.reads.groupby("well")["count"].transform("sum")
    fractions: dict[str, dict[str, float]] = {}
    for well, guide, count in screen.reads[shares >= 0.02].itertuples(index=False):
        fractions.setdefault(well, {})[guide] = count
    fractions = {
        well: {g: n / sum(reads.values()) for g, n in reads.items()} for well, reads in fractions.items()
    }
    return features, screen.scores, list(screen.wells), fractions


def seconds(function: Callable[..., Any], *given: Any) -> float:
    began = time.perf_counter()
    function(*given)
    return time.perf_counter() - began


def warm_up() -> None:
    assign(*arguments(screen_of(25_000, 4, 16, 1)))


def measure() -> list[tuple[str, float, float]]:
    """(work, the peer's seconds, ours), warm."""
    peer, small, screen = load_peer(), screen_of(1000, 4, 16, 1), screen_of(100_000, 32, 200, 3)
    warm_up()
    peer.sudoku(*arguments(small), list(small.genes))
    blobs, names = arguments(screen), list(screen.genes)
    # Phenotypes on both sides of the centre need the network, which is the slowest model.
    logs, sides = np.log(blobs[0]), np.random.default_rng(0).choice([-1, 1], (len(blobs[0]), 1))
    two_sided = ((logs - np.median(logs, axis=0)) * sides).astype(np.float32), *blobs[1:]
    theirs = seconds(peer.sudoku, *blobs, names)
    return [
        ("`assign`: 100k cells, 32 features, 200 guides, graph included", theirs, seconds(assign, *blobs)),
        (
            "The same, with looks that are not blobs",
            seconds(peer.sudoku, *two_sided, names),
            seconds(assign, *two_sided),
        ),
        ("Our `sudoku`, on the first screen", theirs, seconds(sudoku, *blobs, names)),
    ]


if __name__ == "__main__":
    for work, theirs, ours in measure():
        print(f"{work}: spaCR {theirs:.1f} s, Screenroom {ours:.1f} s, {theirs / ours:.1f}x", flush=True)
