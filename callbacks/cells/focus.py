"""The guide, well, cell and lasso in focus, and the cells that they pick out."""

import numpy as np
import pandas as pd

from screenroom.callbacks.cells.maps import PCA, UMAP, map_frame, map_task
from screenroom.callbacks.cells.view import CellFocus, GuideFocus, Lasso, WellFocus, Zoom
from screenroom.components.cells.regions import Region
from screenroom.components.cells.sampling import CellMap
from screenroom.components.cells.scatter import stretched
from screenroom.core.engine.run import Run
from screenroom.core.engine.tasks import task
from screenroom.core.guides.calls import calling
from screenroom.core.guides.calls.evidence import Focus
from screenroom.core.guides.screen.wells import well_codes

EVIDENCE_FRAME = "evidence "  # followed by the guide that was in focus


def has_morphology(run: Run) -> bool:
    return bool(run.result(run.data).feature_names)


def chosen_guide(run: Run) -> str:
    """The guide or gene in focus; "" if there is none, or if it is left over from other data."""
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
