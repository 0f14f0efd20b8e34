"""Claimed against delivered on troubled screens: python benchmarks/guides_troubles.py [CELLS CLASS_COLUMN]

With a table of real cells, those are also dealt into wells, each common class standing for a gene.
"""

import sys
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from screenroom.core.guides import ABSTAIN, assign_screen, simulate_screen
from screenroom.core.guides.simulate import NO_GUIDE, Troubles
from screenroom.core.readers import Screen, read_screen

SEEDS = range(2)
LEAST_CELLS = 1500
DESIGN = {"plates": 4, "cells_per_well": 60, "genes": 60, "guides_per_gene": 1, "guides_per_well": 4}
DESIGN |= {"features": 16, "phenotypes": 30, "effect": 3.0, "controls": False}
TROUBLES = {
    "None": Troubles(),
    "30% of cells carry guides under the cut": Troubles(rare=0.3),
    "40% of reads are background": Troubles(background=0.4),
    "20% are carry-over, and 25% background": Troubles(carry_over=0.2, background=0.25),
    "Reads are off by a factor of about 2": Troubles(read_noise=0.8),
    "20% of cells have no guide, given as `--unguided`": Troubles(unguided=0.2),
    "20% of cells have no features; those cells": Troubles(unmeasured=0.2),
    "20% of cells lack half the features; those cells": Troubles(half_measured=0.2),
    "10% of wells have another's reads": Troubles(swapped=0.1),
    "One plate of four was turned": Troubles(turned_plate=3),
}


def real_classes(path: str, column: str) -> list[np.ndarray]:
    """The features of each common class, the largest first."""
    real = read_screen(path, [])
    sizes = real.cells[column].value_counts()
    return [real.features[real.cells[column] == name] for name in sizes.index[sizes >= LEAST_CELLS]]


def dealt(screen: Screen, classes: list[np.ndarray], seed: int = 0) -> Screen:
    """The screen with real cells in place of its own, and its gaps. No cell is used twice.

    The first class stands for no guide, and each of the next for a gene.
    """
    rng, genes = np.random.default_rng(seed), np.asarray(screen.truth.map(lambda g: screen.genes.get(g, g)))
    features = np.empty(screen.features.shape, np.float32)
    for gene, cells in zip([NO_GUIDE, *sorted(set(genes) - {NO_GUIDE})], classes, strict=False):
        features[genes == gene] = rng.permutation(cells)[: np.count_nonzero(genes == gene)]
    return replace(screen, features=np.where(np.isnan(screen.features), np.nan, features))


def figure(make: Callable[[Troubles, int], Screen], troubles: Troubles) -> str:
    """Claimed and delivered precision over all seeds' calls, and the share of cells called rightly."""
    cells, claimed, right = 0, [], []
    for seed in SEEDS:
        screen = make(troubles, seed)
        result = assign_screen(screen, unguided=troubles.unguided)
        judged = np.isnan(screen.features).mean(axis=1) > (
            0.4 if troubles.unmeasured + troubles.half_measured else -1
        )
        called = judged & (result.guides != ABSTAIN)
        cells += judged.sum()
        claimed += result.probability[called].tolist()
        right += (result.guides == np.asarray(screen.truth))[called].tolist()
    if len(right) < cells / 200:
        return "hardly any calls"
    return f"{np.mean(claimed):.0%}, {np.mean(right):.0%} ({np.sum(right) / cells:.0%})"


def screens(classes: list[np.ndarray]) -> dict[str, Callable[[Troubles, int], Screen]]:
    def simulated(troubles: Troubles, seed: int, **changes: int) -> Screen:
        return simulate_screen(**DESIGN | changes, troubles=troubles, seed=seed)

    def real(troubles: Troubles, seed: int) -> Screen:
        genes = len(classes) - 1
        size = {"cells_per_well": int(0.75 * LEAST_CELLS * genes / 384), "features": classes[0].shape[1]}
        return dealt(
            simulated(troubles, seed, genes=genes, guides_per_gene=60 // genes, **size), classes, seed
        )

    kinds = {
        "Half the guides have a look": simulated,
        "No guide has": lambda *given: simulated(*given, phenotypes=0),
    }
    return kinds | ({"Real cells": real} if classes else {})


if __name__ == "__main__":
    kinds = screens(real_classes(*sys.argv[1:]) if sys.argv[1:] else [])
    print(f"| Trouble | {' | '.join(kinds)} |\n|{'---|' * (1 + len(kinds))}")
    for name, troubles in TROUBLES.items():
        print(f"| {name} | {' | '.join(figure(make, troubles) for make in kinds.values())} |", flush=True)
