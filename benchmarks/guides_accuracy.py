"""How right and how honest guide calls are: python benchmarks/guides_accuracy.py [CELLS CLASS_COLUMN]

With a table of real cells, those are also dealt into wells, each common class standing for a guide.
"""

import sys
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from guides import arguments, load_peer
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.model_selection import GroupKFold, cross_val_predict

from screenroom.core.guides import DECISION, assign, cell_points, simulate_screen
from screenroom.core.readers import read_screen
from screenroom.core.readers.data import Screen

LEAST_CELLS = 1500
USUAL = {"plates": 1, "cells_per_well": 100, "genes": 24, "guides_per_gene": 1, "guides_per_well": 4}
USUAL |= {"phenotypes": 24, "effect": 2.5, "penetrance": 1.0, "controls": False}
SIMULATED = {
    "Every guide has a look": {},
    "Half of the cells show it": {"penetrance": 0.5, "effect": 3.0},
    "Eight guides a well": {"guides_per_well": 8},
    "24 wells": {"rows": 2},
    "20 of 200 guides have a look": {"plates": 4, "genes": 200, "phenotypes": 20, "effect": 4.0},
    "No guide has a look": {"phenotypes": 0},
}


def dealt(path: str, column: str) -> Screen:
    """A simulated screen whose cells are replaced by real ones. No cell is used twice."""
    real, rng = read_screen(path, []), np.random.default_rng(0)
    sizes = real.cells[column].value_counts()
    classes = sizes.index[sizes >= LEAST_CELLS]
    screen = simulate_screen(**USUAL | {"genes": len(classes)})
    guide, rows = screen.truth.codes, np.empty(len(screen.cells), int)
    for code, name in enumerate(classes):
        available = np.flatnonzero(real.cells[column] == name)
        rows[guide == code] = rng.choice(available, np.count_nonzero(guide == code), replace=False)
    features = real.features[rows]
    return replace(screen, features=features, scores=np.linalg.norm(cell_points(features), axis=1))


def figures(screen: Screen) -> Iterator[str]:
    features, scores, wells, fractions = given = arguments(screen)
    truth = np.asarray(screen.truth, str)

    def cell(calls: np.ndarray, stated: np.ndarray) -> str:
        called = (stated >= DECISION) & np.isin(calls, list(screen.genes))
        if not called.any():
            return "no calls"
        right = called & (calls == truth)
        return f"{right.mean():.0%} at {right[called].mean():.0%} ({stated[called].mean():.0%})"

    theirs = load_peer().sudoku(*given, list(screen.genes))
    yield cell(np.array(theirs.guides), theirs.posterior.max(axis=1))
    for seen in (None, features):
        ours = assign(seen, scores, wells, fractions)
        yield cell(ours.guides, ours.probability)

    names, sizes = np.unique(truth, return_counts=True)
    model = LinearDiscriminantAnalysis()
    looks = cross_val_predict(
        model, cell_points(features), truth, groups=wells, cv=GroupKFold(), method="predict_proba"
    )
    odds = (looks / sizes + 1e-15) * [[fractions[well].get(name, 0) for name in names] for well in wells]
    yield cell(names[odds.argmax(axis=1)], odds.max(axis=1) / odds.sum(axis=1))


if __name__ == "__main__":
    screens = {name: simulate_screen(**USUAL | changes) for name, changes in SIMULATED.items()}
    if sys.argv[1:]:
        screens["Real cells"] = dealt(*sys.argv[1:])
    print(
        "| Screen | spaCR's sudoku | Reads alone | `assign` | Trained on true guides |\n|---|---|---|---|---|"
    )
    for name, screen in screens.items():
        print(f"| {name} | {' | '.join(figures(screen))} |", flush=True)
