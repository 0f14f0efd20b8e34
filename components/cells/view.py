"""What the Cells page is looking at: settings that change no number, and the cells that they pick out."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from screenroom.components.cells.cell_map import PCA, UMAP, CellMap, map_frame, map_task
from screenroom.components.cells.regions import Region
from screenroom.core.engine.run import Run
from screenroom.core.engine.settings import Settings, setting
from screenroom.core.engine.tasks import task
from screenroom.core.guides.calls import calling
from screenroom.core.guides.calls.evidence import Focus
from screenroom.core.guides.screen.wells import well_codes

EVIDENCE_FRAME = "evidence "  # followed by the guide that was in focus
PLATE_VALUES = {
    "score": "Score",
    "cells": "Cells",
    "called": "Call rate",
    "share": "Guide share",
    "dropped_share": "Reads dropped",
}


@dataclass(frozen=True, kw_only=True)
class Colour(Settings):
    colour: str = setting("quadrant", "Colour", "What the colour of a cell shows.")


@dataclass(frozen=True, kw_only=True)
class Overlays(Settings):
    edges: bool = setting(True, "Edges", "Draw the graph that joins look-alike cells.")
    anchors: bool = setting(False, "Anchors", "Ring the cells that evidence spreads from.")


@dataclass(frozen=True, kw_only=True)
class GuideFocus(Settings):
    guide: str = setting("", "Guide or gene", "Show the evidence for this one, in the wells that hold it.")


@dataclass(frozen=True, kw_only=True)
class WellFocus(Settings):
    well: str = setting("", "Well", "Pick out the cells of this well.")


@dataclass(frozen=True, kw_only=True)
class CellFocus(Settings):
    cell: int | None = setting(None, "Cell", "The cell whose evidence is shown, counted from 0.", low=0)


@dataclass(frozen=True, kw_only=True)
class Lasso(Settings):
    lasso: str = setting("", "Lasso", "The outline drawn around some cells.")
    selection: str = setting("", "Saved selection", "Cells that were saved under a name in this review.")


@dataclass(frozen=True, kw_only=True)
class Zoom(Settings):
    zoom: str = setting("", "Zoom", "The part of the map that is in view.")


@dataclass(frozen=True, kw_only=True)
class Level(Settings):
    level: str = setting(
        "guide",
        "By",
        "Test each guide, or a gene's guides together.",
        choices={"guide": "Guide", "gene": "Gene"},
    )


@dataclass(frozen=True, kw_only=True)
class PlateColour(Settings):
    plate_colour: str = setting("score", "Colour", "What the colour of a well shows.", choices=PLATE_VALUES)


CLEARED = dict.fromkeys(["guide", "well", "cell", "lasso", "selection", "zoom"])


def stretched(evidence: Any) -> np.ndarray:
    """Where support or competition is drawn: evenly near 0, and logarithmically in its long tail."""
    return np.log1p(10 * evidence)


def has_morphology(run: Run) -> bool:
    return bool(run.result(run.data).feature_names)


def chosen_guide(run: Run) -> str:
    """Like the two below, this ignores a focus left over from other data."""
    name = run.settings(GuideFocus).guide
    return name if name and calling.guides_of(run, name) else ""


def chosen_well(run: Run) -> str:
    name = run.settings(WellFocus).well
    return name if name and name in run.result(run.data).layout.index else ""


def chosen_cell(run: Run) -> int | None:
    cell = run.settings(CellFocus).cell
    return cell if cell is not None and cell < len(run.result(run.data).cells) else None


def lasso(run: Run) -> Region | None:
    text = run.settings(Lasso).lasso
    return Region.parse(text) if text else None


def zoom(run: Run, frame: str) -> Region | None:
    text = run.settings(Zoom).zoom
    region = Region.parse(text) if text else None
    return region if region and region.frame == frame else None


def cell_wells(run: Run) -> np.ndarray:
    return run.quick(task("Placing cells in wells", well_codes, run.data))


def in_well(run: Run, well: str) -> np.ndarray:
    return cell_wells(run) == run.result(run.data).layout.index.get_loc(well)


def picked_out(run: Run) -> np.ndarray | None:
    """A mask of the cells that every focus agrees on: guide, well, lasso and saved selection. None is all."""
    masks = [_lassoed(run), _saved(run)]
    if guide := chosen_guide(run):
        masks.append(calling.evidence_about(run, guide).possible)
    if well := chosen_well(run):
        masks.append(in_well(run, well))
    given = [mask for mask in masks if mask is not None]
    return np.logical_and.reduce(given) if given else None


def guide_mask(run: Run, names: tuple[str, ...] | pd.Index) -> np.ndarray:
    """Which of the guides `names` are in focus."""
    return pd.Index(names).isin(calling.guides_of(run, chosen_guide(run)))


def _lassoed(run: Run) -> np.ndarray | None:
    """A lasso is resolved where it was drawn, so it holds the same cells when the UMAP replaces the PCA."""
    region, text = lasso(run), run.settings(Lasso).lasso
    if region is None:
        return None
    if region.frame.startswith(EVIDENCE_FRAME):
        about = calling.focus_task(run, region.frame.removeprefix(EVIDENCE_FRAME))
        run.quick(about)  # here, so that it does not go to a worker as the next task's input
        return run.quick(task("Selecting by evidence", _inside_evidence, about, text))
    plane = next((each for each in (PCA, UMAP) if map_frame(run, each) == region.frame), None)
    return run.quick(task("Selecting on the map", _inside_map, map_task(run, plane), text)) if plane else None


def _saved(run: Run) -> np.ndarray | None:
    name = run.settings(Lasso).selection
    return run.result(calling.cell_names(run)).isin(run.selection(name)).to_numpy() if name else None


def _inside_map(layout: CellMap, text: str) -> np.ndarray:
    return Region.parse(text).holds(layout.x, layout.y)


def _inside_evidence(about: Focus, text: str) -> np.ndarray:
    return Region.parse(text).holds(stretched(about.competition), stretched(about.support)) & about.possible
