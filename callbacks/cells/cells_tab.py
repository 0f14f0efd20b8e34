"""The Cells page's panels about single cells: the map, the evidence, the curve, one cell and the table."""

from typing import Any

import numpy as np

from screenroom.callbacks.cells import focus, maps, view
from screenroom.callbacks.cells.colouring import colouring
from screenroom.callbacks.framework.page_run import PageRun
from screenroom.callbacks.meeting.review import save_selection
from screenroom.components.cells import cards, sampling
from screenroom.components.cells.curves import threshold_figure
from screenroom.components.cells.scatter import Drawn, Groups, evidence_figure, map_figure
from screenroom.components.shared.page import Captioned, Outcome, Press
from screenroom.components.shared.tables import Table
from screenroom.components.shared.widgets import (
    action_button,
    ask,
    change_button,
    download_button,
    empty,
    row,
)
from screenroom.core.guides import outputs as pipeline
from screenroom.core.guides import stages
from screenroom.core.guides.calls import calling
from screenroom.core.guides.calls.evidence import QUADRANTS, REASONS, guide_labels
from screenroom.core.guides.settings import Cuts, Method
from screenroom.core.results.exports import csv_chunks

MOST_EVIDENCE_POINTS = 8000
FADED_SHARE = 0.4


def draw_map(run: PageRun) -> Captioned | None:
    if not focus.has_morphology(run):
        return None
    colours, overlays = colouring(run), run.settings(view.Overlays)  # first, so that calls come before UMAP
    layout = maps.current_map(run)
    frame = maps.map_frame(run, layout.plane)
    zoom, cell = focus.zoom(run, frame), focus.chosen_cell(run)
    in_view = zoom.within_bounds(layout.x, layout.y) if zoom else None
    groups = colours if isinstance(colours, Groups) else None
    drawn = _sample(run, layout.queue, groups, in_view, sampling.MOST_POINTS)
    anchors = _anchors(run)
    graph = run.result(stages.graph(run))
    edges = sampling.sample_edges(graph, drawn.lit) if overlays.edges else None
    if edges is not None and in_view is not None:  # those that leave the view would only grey it over
        edges = edges[:, np.isin(edges[1], in_view)]
    figure = map_figure(
        layout,
        frame,
        drawn,
        colours,
        edges=edges,
        anchors=drawn.lit[anchors[drawn.lit]] if overlays.anchors else None,
        cell_edges=None if cell is None else sampling.sample_edges(graph, np.array([cell])),
        cell=cell,
        lasso=focus.lasso(run),
        zoom=zoom,
    )
    visible, count = len(layout.x if in_view is None else in_view), len(drawn.lit) + len(drawn.faded)
    nearest = run.result(stages.nearest(run))
    caption = [
        f"{len(layout.x):,} cells, {np.count_nonzero(anchors):,} anchors, {graph.nnz // 2:,} edges"
        + (" (some drawn)." if overlays.edges and graph.nnz // 2 > sampling.MOST_EDGES else "."),
        f"{count:,} of the {visible:,} in view are drawn, rare groups first: zoom for more. Counts and "
        "lassos cover all."
        if count < visible
        else "",
        "" if nearest.exact else f"The search found {nearest.recall:.0%} of true neighbours.",
        "This is a PCA layout, shown until the UMAP is ready." if layout.plane == maps.PCA else "",
    ]
    return Captioned(figure, " ".join(filter(None, caption)), f"Cells on {layout.plane}")


def draw_evidence(run: PageRun) -> Captioned | None:
    if not focus.has_morphology(run):
        return None
    guide = focus.chosen_guide(run)
    about, quadrant = calling.evidence_about(run, guide), calling.quadrants_about(run, guide)
    queue = run.result(maps.map_task(run, maps.PCA)).queue
    possible = np.flatnonzero(about.possible) if guide else None
    drawn = _sample(run, queue, Groups("", quadrant, QUADRANTS), possible, MOST_EVIDENCE_POINTS)
    figure = evidence_figure(
        about,
        quadrant,
        drawn,
        run.settings(Cuts),
        frame=focus.EVIDENCE_FRAME + guide,
        cell=focus.chosen_cell(run),
        lasso=focus.lasso(run),
    )
    subject = f"{guide}, in the wells that hold it" if guide else "each cell's likeliest guide"
    is_full = len(drawn.lit) + len(drawn.faded) == MOST_EVIDENCE_POINTS
    sampled = " A sample is drawn; the counts cover all." if is_full else ""
    return Captioned(figure, f"For {subject}. Dashed lines are the cuts.{sampled}")


def draw_curve(run: PageRun) -> Any:
    curve, calls = calling.curve(run), calling.calls(run)
    if not curve["called"].any():
        return empty("No threshold calls any cell.", "Check the reads, and lower the reach floor.")
    label = pipeline.precision_label(run.settings(Method).method)
    called = int(np.count_nonzero(calls.called))
    return threshold_figure(curve, label, calling.decision(run), called, calls.expected_precision)


def draw_cell(run: PageRun) -> Captioned | None:
    cell = focus.chosen_cell(run)
    if cell is None:
        return None
    screen, evidence, calls = run.result(run.data), run.result(stages.evidence(run)), calling.calls(run)
    near = run.result(stages.nearest(run)).indices[cell, 1:]
    joined = sampling.sample_edges(run.result(stages.graph(run)), np.array([cell]))[1]
    identifiers = screen.cells[list(screen.identifiers)].iloc[[cell, *near]].astype(str).fillna("")
    neighbours = identifiers.iloc[1:, :0].assign(
        cell=near,
        name=[" ".join(parts) for parts in identifiers.iloc[1:].to_numpy()],
        call=np.where(calls.guide[near] < 0, "not called", guide_labels(calls.guide[near], evidence.names)),
        joined=np.isin(near, joined),
    )
    reason = REASONS[calls.reason[cell]]
    about = {
        "Call": f"none: {reason}" if reason else evidence.names[calls.guide[cell]],
        "Cell": ", ".join(f"{name} {value}" for name, value in identifiers.iloc[0].items()),
        "Evidence": f"{QUADRANTS[calling.quadrants_about(run, '')[cell]]}, reach {evidence.reach[cell]:.2f}"
        + (f", an anchor of {evidence.names[evidence.anchor[cell]]}" if evidence.anchor[cell] >= 0 else ""),
    }
    if np.isfinite(screen.scores[cell]):
        about["Score"] = f"{screen.scores[cell]:.3g}"
    if screen.truth is not None and isinstance(screen.truth[cell], str):
        about["True guide"] = screen.truth[cell]
    return Captioned(cards.cell_card(about, evidence.candidates(cell), neighbours))


def draw_table(run: PageRun) -> Captioned:
    picked = focus.picked_out(run)
    screen = run.result(run.data)
    rows = pipeline.cells(run).assign(score=screen.scores)
    rows = rows if "well" in rows else rows.assign(well=screen.wells)
    rows = rows if picked is None else rows.take(np.flatnonzero(picked))
    table = Table(
        rows.assign(position=rows.index),
        select="cell",
        key="position",
        shown=["guide", "probability", "quadrant", "well", "score", *cards.EVIDENCE_HELP, *rows.columns],
        help=cards.EVIDENCE_HELP,
        formats=dict.fromkeys(["probability", "affirm", "eliminate", "reach"], ".2f"),
        empty="No cell is in every focus at once. Clear one of them.",
    )
    return Captioned(table, title="All cells" if picked is None else "Cells in focus")


def draw_focus(run: PageRun) -> Any:
    picked, drawn = focus.picked_out(run), run.settings(view.Lasso)
    if picked is None:
        return None
    words = {
        "guide": focus.chosen_guide(run),
        "well": focus.chosen_well(run),
        "lasso": drawn.lasso and "Lasso",
        "selection": drawn.selection,
    }
    chips = {name: text for name, text in words.items() if text}
    return cards.focus_bar(chips, int(np.count_nonzero(picked)), view.CLEARED)


def draw_saving(run: PageRun) -> Any:
    if not run.settings(view.Lasso).lasso:
        return None
    name = ask("selection", "Name this selection", action_button("Save", "save_selection"))
    return row(name, download_button("Download as CSV", "selection"))


def draw_saved(run: PageRun) -> Any:
    review = run.text("review")
    saved = (
        [each for each in run.workspace.reviews.selections(review) if each.page == run.page] if review else []
    )
    chips = [change_button(each.name, {"selection": each.name, "lasso": None}, look="chip") for each in saved]
    return row("Saved selections:", *chips) if chips else None


def save_picked(run: PageRun, press: Press) -> Outcome:
    picked = focus.picked_out(run)
    names = [] if picked is None else run.result(calling.cell_names(run))[picked].tolist()
    return save_selection(run, press, names)


def download_picked(run: PageRun, _: Press) -> tuple[str, bytes]:
    return "selection.csv", b"".join(csv_chunks(draw_table(run).content.rows))


def _anchors(run: PageRun) -> np.ndarray:
    evidence = run.result(stages.evidence(run))
    if not focus.chosen_guide(run):
        return evidence.anchor >= 0
    return np.r_[focus.guide_mask(run, evidence.names), False][evidence.anchor]


def _sample(
    run: PageRun, queue: np.ndarray, groups: Groups | None, among: np.ndarray | None, most: int
) -> Drawn:
    """The cells in focus get most of the places, and the rest are drawn faded behind them."""
    picked, codes = focus.picked_out(run), None if groups is None else groups.codes.astype(np.intp) + 1

    def draw(cells: np.ndarray | None, codes: np.ndarray | None, most: int) -> np.ndarray:
        if cells is None:
            return sampling.sample_cells(queue, codes, most)
        return cells[sampling.sample_cells(queue[cells], None if codes is None else codes[cells], most)]

    if picked is None:
        lit, faded = draw(among, codes, most), np.empty(0, int)
    else:
        inside, outside = (np.flatnonzero(m) if among is None else among[m[among]] for m in (picked, ~picked))
        lit = draw(inside, codes, most - min(len(outside), int(FADED_SHARE * most)))
        faded = draw(outside, None, most - len(lit))
    if groups is None or codes is None:
        return Drawn(lit, faded)
    return Drawn(
        lit, faded, np.bincount(codes if picked is None else codes[picked], minlength=len(groups.names) + 1)
    )
