"""How often the guide table finds a hit where there is none, and how many of its hits are false.

Usage: python benchmarks/guide_table.py [CELLS COUNTS...]. Without files, on the simulated example.
"""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from screenroom.core.guides import find_controls, guide_effects, shares_from_reads, summarise_wells
from screenroom.core.guides.screen.wells import well_codes
from screenroom.core.guides.simulate import example, simulate_screen
from screenroom.core.readers import read_screen
from screenroom.core.readers.data import Screen

RUNS = 200
FDR = 0.05


def shuffled(screen: Screen) -> None:
    shares, rng = shares_from_reads(screen), np.random.default_rng(0)
    controls, wells = find_controls(screen.layout, shares), summarise_wells(screen, shares)
    cells, library = ~controls[well_codes(screen)], np.flatnonzero(~controls & (wells["scored"] > 0))

    def among_cells() -> pd.DataFrame:
        scores = screen.scores.copy()
        scores[cells] = rng.permutation(scores[cells])
        return summarise_wells(replace(screen, scores=scores), shares)

    def among_wells() -> pd.DataFrame:
        order = np.arange(len(wells))
        order[library] = rng.permutation(library)
        return wells.assign(**{name: wells[name].to_numpy()[order] for name in ("score", "scored")})

    print(guide_effects(wells, shares, screen.genes, left_out=controls).guides.head(5).to_string(index=False))
    for name, shuffle in (("cells", among_cells), ("wells", among_wells)):
        tables = (guide_effects(shuffle(), shares, {}, left_out=controls, seed=seed) for seed in range(RUNS))
        noisy = sum((each.guides["q"] <= FDR).any() for each in tables)
        print(f"Scores shuffled among library {name}: a guide at q <= {FDR} in {noisy} of {RUNS} runs")


def planted() -> None:
    false, found = [], []
    for seed in range(RUNS):
        screen = simulate_screen(features=0, seed=seed)
        shares = shares_from_reads(screen)
        controls = find_controls(screen.layout, shares)
        table = guide_effects(summarise_wells(screen, shares), shares, screen.genes, left_out=controls).guides
        real, hit = table["gene"] <= "GENE04", table["q"] <= FDR
        false.append((hit & ~real).sum() / max(hit.sum(), 1))
        found.append(hit[real].mean())
    print(f"Planted hits, {RUNS} screens: {np.mean(found):.1%} found, {np.mean(false):.1%} of hits false")


if __name__ == "__main__":
    paths = [Path(each) for each in sys.argv[1:]]
    shuffled(read_screen(paths[:1], paths[1:]) if paths else example())
    planted()
