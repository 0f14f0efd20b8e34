"""How the calls were made, in sentences for a paper."""

from screenroom.core.engine.run import Run
from screenroom.core.guides import stages
from screenroom.core.guides.calls import calling
from screenroom.core.guides.screen.plates import MISFIT
from screenroom.core.guides.settings import Graph, Method, Reads, ScoreAnchors, Unguided


def calling_methods(run: Run) -> str:
    """From the reads to the threshold."""
    by_guide, plates = run.result(stages.shares(run)).by_guide, run.result(stages.plates(run))
    left_out, misfits = by_guide["guide"][by_guide["left_out"]], plates.index[plates["verdict"] == MISFIT]
    sentences = [
        "Each guide's background was estimated from its presence across each plate and from any control and "
        f"empty wells, and subtracted. Guides left with under {run.settings(Reads).min_share * 100:g}% of a "
        "well's reads were not listed for that well.",
        f"Left out as carry-over or by choice: {', '.join(left_out)}." * bool(len(left_out)),
        f"Left out for cells that did not fit their reads: {', '.join(misfits)}." * bool(len(misfits)),
        _default(run) if run.settings(Method).method == "assign" else _sudoku(run),
        f"A cell was called when its likeliest guide reached {calling.decision(run):.3g}.",
    ]
    return " ".join(filter(None, sentences))


def _default(run: Run) -> str:
    fit, unguided = run.result(stages.fit(run)), run.settings(Unguided).unguided
    none = (
        f"Each cell could also carry none of its well's listed guides: {fit.trust.unlisted:.0%} of the "
        "unlisted reads were taken to be in cells"
        + f", and {unguided:.0%} of cells to have no guide"
        * bool(unguided)
    )
    if not any(fit.weights.values()):
        return f"{fit.warnings[0]} {none}."
    return (
        "Phenotypes were learned from all wells, cross-fitted so that no cell was judged by a model that had "
        f"seen its well, with each well's shares to the power {fit.trust.power:.2f} as the prior. {none}. "
        "Probabilities were multiplied by the chance that the well's reads were its own. For the quadrants, "
        f"other wells' anchors were propagated {_graph(run, 'k-means groups of cells')}."
    )


def _sudoku(run: Run) -> str:
    anchors, sequential = run.settings(ScoreAnchors), run.settings(Method).method == "sequential"
    return (
        f"Cells were assigned guides by spaCR's sudoku method, from anchors above the "
        f"{anchors.anchor_quantile:g} quantile of the score in wells where a guide held at least "
        f"{anchors.anchor_min_fraction:.0%} of the reads"
        f"{', one guide at a time in the order of the guide table' * sequential}. "
        f"Evidence was propagated {_graph(run, 'cells')}."
    )


def _graph(run: Run, nodes: str) -> str:
    graph, circular = run.settings(Graph), run.settings(Method).score_as_feature
    return (
        f"(alpha {graph.alpha:g}) over a {'mutual ' * graph.mutual}{graph.neighbours}-nearest-neighbour "
        f"graph of {nodes}, by their features{' and the score, which is circular' * circular}"
    )
